#include "sequencer/assembly.h"

#include "proto/base/must.h"
#include "proto/cubes/cubes.h"
#include "sequencer/scoring.h"
#include "sequencer/unit.h"

#define CREDIT_BYTES (2 * MIB)

struct part {
    struct slice run;
    size_t cost;
};

struct source {
    struct feed *feed;
    struct link *link;
    bool was_opened;
    uint64_t end; /* Of its last part. */
    FIFO(struct part) parts;
    struct run_reader reader; /* In the first of them. */
    struct run_entry entry;   /* The next match, while there is any part. */
};

void assembly_end(struct feed *feed)
{
    for (size_t i = 0; i < feed->source_count; i++) {
        struct source *source = &feed->sources[i];
        link_close(source->link, NULL);
        for (; source->parts.count > 0; FIFO_DROP(&source->parts)) {
            slice_release(&FIFO_FIRST(&source->parts).run);
        }
        FIFO_RELEASE(&source->parts);
    }
    free(feed->sources);
}

enum status assembly_begin(struct feed *feed, const Wire__Pass *pass, struct error *error)
{
    if (pass->source_count > OWNERS_MAX || pass->first > feed->next) {
        return FAIL(error, STATUS_PROTOCOL, "a pass is too wide, or begins too late");
    }
    assembly_end(feed);
    feed->pass = pass->pass;
    feed->source_count = pass->source_count;
    feed->sources = must_allocate(feed->source_count * sizeof *feed->sources);
    for (size_t i = 0; i < feed->source_count; i++) {
        feed->sources[i] = (struct source){.feed = feed, .end = pass->first};
    }
    scoring_tell_broker(feed);
    return STATUS_OK;
}

/* Tables of names from different parts must never share a serial. */
static void start_reading(struct source *source)
{
    source->reader.names_serial = ++source->feed->sequencer->part_count << 24;
    run_reader_start(&source->reader, FIFO_FIRST(&source->parts).run.bytes);
}

static void read_next(struct source *source)
{
    while (source->parts.count > 0 && !run_read(&source->reader, &source->entry)) {
        if (source->link != NULL) {
            link_release(source->link, FIFO_FIRST(&source->parts).cost);
        }
        slice_release(&FIFO_FIRST(&source->parts).run);
        FIFO_DROP(&source->parts);
        if (source->parts.count > 0) {
            start_reading(source);
        }
    }
}

/* Uses up the entry's groups. */
static void deal(struct feed *feed, struct run_entry *entry, uint64_t end)
{
    struct bytes groups = entry->groups;
    uint64_t matches = 0;
    for (struct run_group group; run_read_group(&groups, &group);) {
        struct unit *unit = map_get(&feed->units, group.subscriber);
        if (unit != NULL) {
            entry->groups = group.encoded;
            unit_queue(unit, entry, end);
            matches++;
        }
    }
    feed->score.counts[SCORE_MATCHED] += matches;
    feed->score.counts[SCORE_MATCHED_BYTES] += matches * entry->event.size;
}

static struct source *find_lowest(const struct feed *feed, uint64_t end)
{
    struct source *lowest = NULL;
    for (size_t i = 0; i < feed->source_count; i++) {
        struct source *source = &feed->sources[i];
        if (source->parts.count > 0 && source->entry.position < end) {
            lowest = source;
            end = source->entry.position;
        }
    }
    return lowest;
}

static void merge(struct feed *feed)
{
    struct sequencer *sequencer = feed->sequencer;
    uint64_t end = UINT64_MAX;
    for (size_t i = 0; i < feed->source_count; i++) {
        end = MIN(end, feed->sources[i].end);
    }
    end = feed->source_count == 0 ? feed->next : MAX(end, feed->next);
    uint64_t allowance = meter_allowance(&sequencer->meter, sequencer->now_ms);
    uint64_t dealt = 0;
    struct source *source = find_lowest(feed, end);
    if (source != NULL) {
        meter_begin(&sequencer->meter);
    }
    for (; source != NULL && dealt < allowance; source = find_lowest(feed, end)) {
        if (source->entry.position >= feed->next) {
            deal(feed, &source->entry, end);
            dealt++;
        }
        read_next(source);
    }
    if (source != NULL) {
        end = MAX(source->entry.position, feed->next);
        roster_join(&sequencer->held_back, &feed->held_place, feed);
    }
    meter_end(&sequencer->meter, &feed->effort, dealt, end - feed->next, sequencer->now_ms);
    if (end > feed->next) {
        feed->next = end;
        roster_join(&sequencer->advanced, &feed->advanced_place, feed);
        scoring_tell_broker(feed);
    }
}

uint64_t assembly_step(struct sequencer *sequencer)
{
    if (sequencer->held_back.count > 0 &&
        meter_allowance(&sequencer->meter, sequencer->now_ms) > 0) {
        merge(roster_take(&sequencer->held_back));
    }
    return sequencer->held_back.count > 0 ? meter_free_ms(&sequencer->meter) : DEADLINE_NEVER;
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct source *source = owner;
    const Wire__Part *part = message->envelope->part;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_PART || part->first != source->end ||
        part->end < part->first) {
        return link_refuse(message, error);
    }
    source->end = part->end;
    source->feed->matching_ns = part->matching_ns;
    chronicle_note(&source->feed->commits, part->end, part->committed_ns);
    struct part held = {.cost = message->cost};
    MUST(slice_keep(&held.run, message->bulk) && FIFO_PUSH(&source->parts, held));
    if (source->parts.count == 1) {
        start_reading(source);
        read_next(source);
    }
    merge(source->feed);
    return STATUS_OK;
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct source *source = owner;
    source->link = NULL;
    link_send(source->feed->broker, ENVELOPE(BROKEN, Broken, broken, .pass = source->feed->pass));
}

enum status assembly_accept(struct sequencer *sequencer, struct link *link,
                            const Wire__OpenSource *open, struct error *error)
{
    static const struct link_handler handler = {receive, NULL, ended};
    struct feed *feed = map_get(&sequencer->feeds, open->feed);
    if (feed == NULL || feed->pass != open->pass || open->source >= feed->source_count ||
        feed->sources[open->source].was_opened) {
        return FAIL(error, STATUS_UNAVAILABLE, "the pass is over");
    }
    struct source *source = &feed->sources[open->source];
    source->link = link;
    source->was_opened = true;
    link_adopt(link, &handler, source, CREDIT_BYTES);
    return STATUS_OK;
}
