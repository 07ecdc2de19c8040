#include "sequencer/feed.h"

#include <inttypes.h>

#include "proto/base/must.h"
#include "sequencer/unit.h"

static void tell_broker(const struct feed *feed)
{
    link_send(feed->sequencer->broker,
              ENVELOPE(PROGRESS, Progress, progress, .stream = feed->stream, .pass = feed->pass,
                       .next = feed->next));
}

void feed_begin_pass(struct sequencer *sequencer, const Wire__Pass *pass)
{
    struct feed *feed = map_get(&sequencer->feeds, pass->stream);
    if (feed == NULL) {
        feed = must_allocate(sizeof *feed);
        *feed = (struct feed){.sequencer = sequencer, .stream = pass->stream, .next = pass->first};
        feed->sets.seed = random_next(&sequencer->random);
        MUST(map_put(&sequencer->feeds, feed->stream, feed));
    }
    feed->pass = pass->pass;
    tell_broker(feed);
}

void feed_free(struct feed *feed, const struct error *reason)
{
    size_t place = 0;
    for (struct unit *unit; (unit = map_next(&feed->units, &place)) != NULL;) {
        unit_free(unit, reason);
    }
    map_release(&feed->units);
    map_release(&feed->sets);
    roster_leave(&feed->sequencer->advanced, &feed->advanced_place);
    free(feed);
}

static void deal(struct feed *feed, struct run_entry entry, uint64_t part_end)
{
    struct bytes groups = entry.groups;
    for (struct run_group group; run_read_group(&groups, &group);) {
        struct unit *unit = map_get(&feed->units, group.subscriber);
        if (unit != NULL) {
            entry.groups = group.encoded;
            unit_queue(unit, &entry, part_end);
        }
    }
}

enum status feed_take_part(struct feed *feed, const Wire__Part *part, struct bytes run,
                           struct error *error)
{
    if (part->pass != feed->pass || part->end <= feed->next) {
        return STATUS_OK;
    }
    if (part->first > feed->next) {
        return FAIL(error, STATUS_PROTOCOL, "a part begins at %" PRIu64 ", beyond %" PRIu64,
                    part->first, feed->next);
    }
    struct run_reader *reader = &feed->sequencer->reader;
    run_reader_start(reader, run);
    for (struct run_entry entry; run_read(reader, &entry);) {
        if (entry.position >= feed->next) {
            deal(feed, entry, part->end);
        }
    }
    feed->next = part->end;
    roster_join(&feed->sequencer->advanced, &feed->advanced_place, feed);
    tell_broker(feed);
    return STATUS_OK;
}

void feed_report_progress(struct feed *feed)
{
    size_t place = 0;
    for (struct unit *unit; (unit = map_next(&feed->units, &place)) != NULL;) {
        unit_wake(unit);
    }
}
