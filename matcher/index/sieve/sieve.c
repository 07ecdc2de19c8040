#include "matcher/index/sieve/sieve.h"

#include "matcher/index/index.h"
#include "matcher/index/prefetch.h"
#include "matcher/index/sieve/hits.h"
#include "proto/base/must.h"
#include "proto/event/batch.h"

/* At worst every filter is evaluated, and matches, for every event. Bounding the pairs in a batch
 * bounds the time and the memory of one step. */
#define PAIRS_AT_ONCE ((size_t)1 << 25)

/* A step with few filters takes several batches, within these. */
#define STEP_BYTES (64 * KIB)

enum {
    STEP_EVENTS = 512,
    FEW_FILTERS = 4096,
    SUBSCRIPTIONS_AHEAD = 32
};

struct sieve {
    const struct cubes *cubes;
    uint32_t owner;
    struct index *index;
    struct subscriptions *subscriptions;
    struct names names;
    uint64_t names_serial;
    struct index_matches matches;
    ARRAY(struct hit) hits;
    struct buffer groups;
};

struct gathered {
    struct event events[INDEX_BATCH_MAX];
    uint64_t positions[INDEX_BATCH_MAX];
    size_t count;
};

static bool insert_filter(void *owner, uint32_t slot, struct bytes text)
{
    struct sieve *sieve = owner;
    struct filter *filter;
    MUST(filter_parse(text, &LIMITS_CEILING, &filter, NULL) == STATUS_OK);
    bool is_needed = sieve->cubes == NULL || cubes_need(sieve->cubes, sieve->owner, filter);
    if (is_needed) {
        index_stage(sieve->index, slot, filter);
    }
    filter_free(filter);
    return is_needed;
}

static void remove_filter(void *owner, uint32_t slot)
{
    struct sieve *sieve = owner;
    index_remove(sieve->index, slot);
}

struct sieve *sieve_new(uint64_t seed, const struct cubes *cubes, uint32_t owner)
{
    struct sieve *sieve = must_allocate(sizeof *sieve);
    sieve->cubes = cubes;
    sieve->owner = owner;
    sieve->index = index_new(INDEX_KERNEL_BEST, seed);
    sieve->subscriptions = subscriptions_new(&(struct subscriptions_config){
        .added = insert_filter, .dropped = remove_filter, .owner = sieve});
    return sieve;
}

void sieve_free(struct sieve *sieve)
{
    if (sieve == NULL) {
        return;
    }
    index_free(sieve->index);
    subscriptions_free(sieve->subscriptions);
    names_release(&sieve->names);
    ARRAY_RELEASE(&sieve->matches.ids);
    ARRAY_RELEASE(&sieve->hits);
    buffer_release(&sieve->groups);
    free(sieve);
}

struct subscriptions *sieve_subscriptions(struct sieve *sieve)
{
    return sieve->subscriptions;
}

bool sieve_is_loading(const struct sieve *sieve)
{
    return index_is_loading(sieve->index);
}

void sieve_load(struct sieve *sieve)
{
    index_load(sieve->index);
}

/* Asks for the subscription of the batch's match at `place`, if it has so many. */
PREFETCHER void prefetch_subscription(const struct subscription *slots,
                                      const struct index_matches *matches, size_t place)
{
    if (place < matches->ids.count) {
        prefetch(&slots[matches->ids.items[place]]);
    }
}

/* Fills `groups` with those of the index's matches for one event that are valid at its position.
 * Below the position that it returns, the same matches give the same groups. */
static uint64_t group_valid_hits(struct sieve *sieve, size_t event, uint64_t position)
{
    const struct subscription *slots = subscriptions_slots(sieve->subscriptions);
    const struct index_matches *matches = &sieve->matches;
    MUST(ARRAY_RESERVE(&sieve->hits, 2 * (matches->starts[event + 1] - matches->starts[event])));
    size_t count = 0;
    uint64_t change = POSITION_NEVER;
    for (size_t i = matches->starts[event]; i < matches->starts[event + 1]; i++) {
        prefetch_subscription(slots, matches, i + SUBSCRIPTIONS_AHEAD);
        const struct subscription *subscription = &slots[matches->ids.items[i]];
        sieve->hits.items[count] = (struct hit){subscription->subscriber, subscription->id};
        count += subscription->from <= position && position < subscription->until;
        change =
            MIN(change, position < subscription->from ? subscription->from : subscription->until);
    }
    const struct hit *hits = hits_sort(sieve->hits.items, count);
    buffer_clear(&sieve->groups);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && hits[end].subscriber == hits[first].subscriber) {
            end++;
        }
        run_write_group(&sieve->groups, hits[first].subscriber, &hits[first].id, end - first,
                        sizeof *hits);
    }
    MUST(!sieve->groups.failed);
    return change;
}

static bool matches_as_the_last(const struct index_matches *matches, size_t event)
{
    size_t first = matches->starts[event];
    size_t count = matches->starts[event + 1] - first;
    bool is_same = count == first - matches->starts[event - 1];
    for (size_t i = first; is_same && i < first + count; i++) {
        is_same = matches->ids.items[i] == matches->ids.items[i - count];
    }
    return is_same;
}

static void match(struct sieve *sieve, const struct gathered *gathered, struct run_writer *run)
{
    index_match(sieve->index, gathered->events, gathered->count, &sieve->matches);
    const struct subscription *slots = subscriptions_slots(sieve->subscriptions);
    for (size_t i = 0; i < SUBSCRIPTIONS_AHEAD; i++) {
        prefetch_subscription(slots, &sieve->matches, i);
    }
    uint64_t change = 0;
    for (size_t i = 0; i < gathered->count; i++) {
        if (gathered->positions[i] >= change || !matches_as_the_last(&sieve->matches, i)) {
            change = group_valid_hits(sieve, i, gathered->positions[i]);
        }
        if (sieve->groups.size > 0) {
            run_write(run, &(struct run_entry){.position = gathered->positions[i],
                                               .names = names_encoded(&sieve->names),
                                               .names_serial = sieve->names_serial,
                                               .event = gathered->events[i].encoded,
                                               .groups = buffer_bytes(&sieve->groups)});
        }
    }
    MUST(!run->out.failed);
}

static bool use_names(struct sieve *sieve, struct bytes names, bool may_change)
{
    bool is_same = bytes_equal(names, names_encoded(&sieve->names));
    if (!is_same && may_change) {
        MUST(names_load(&sieve->names, names, NULL) == STATUS_OK);
        sieve->names_serial++;
    }
    return is_same || may_change;
}

/* Takes the next record in hand if it is events that can join those gathered so far. */
static bool open_batch(struct sieve *sieve, struct sifting *sifting, bool may_change_names)
{
    struct bytes rest = sifting->records;
    struct record record;
    if (!record_take(&rest, &record) || record.kind != RECORD_EVENTS) {
        return false;
    }
    struct batch batch = batch_open(record.body);
    if (!use_names(sieve, batch.names, may_change_names)) {
        return false;
    }
    sifting->records = rest;
    sifting->events = batch.events;
    for (uint64_t position = record.position; position < sifting->position; position++) {
        event_take(&sifting->events, &sieve->names);
    }
    return true;
}

static void gather_records(struct sieve *sieve, struct sifting *sifting, uint64_t end,
                           size_t count_max, struct gathered *gathered)
{
    while (gathered->count < count_max && sifting->position < end &&
           (sifting->events.size > 0 || open_batch(sieve, sifting, gathered->count == 0))) {
        gathered->events[gathered->count] = event_take(&sifting->events, &sieve->names);
        gathered->positions[gathered->count++] = sifting->position++;
    }
}

static void gather_picked(struct sieve *sieve, struct sifting *sifting, size_t count_max,
                          struct gathered *gathered)
{
    struct run_reader reader = sifting->picked;
    for (struct run_entry entry; gathered->count < count_max && run_read(&reader, &entry);) {
        bool is_known = gathered->count > 0 && entry.names_serial == sifting->picked.names_serial;
        if (!is_known && !use_names(sieve, entry.names, gathered->count == 0)) {
            return;
        }
        gathered->events[gathered->count] = event_take(&entry.event, &sieve->names);
        gathered->positions[gathered->count++] = entry.position;
        sifting->position = entry.position + 1;
        sifting->picked = reader;
    }
    sifting->picked = reader;
}

/* Drops the records that are below the position, or are not events. */
static void reach_events(struct sifting *sifting, uint64_t end)
{
    struct record record;
    for (struct bytes rest = sifting->records;
         sifting->events.size == 0 && sifting->position < end && record_take(&rest, &record) &&
         (record.kind != RECORD_EVENTS || record_end(&record) <= sifting->position);) {
        sifting->records = rest;
        sifting->position = MAX(sifting->position, record_end(&record));
    }
}

bool sifting_has_events(struct sifting *sifting, uint64_t end)
{
    reach_events(sifting, end);
    return sifting->position < end && !sifting_is_done(sifting);
}

void sieve_sift(struct sieve *sieve, struct sifting *sifting, uint64_t end, struct run_writer *run)
{
    size_t held = subscriptions_held(sieve->subscriptions);
    size_t left = MAX(MIN(PAIRS_AT_ONCE / (held + 1) + 1, (size_t)INDEX_BATCH_MAX),
                      STEP_EVENTS / (held / FEW_FILTERS + 1));
    left = sifting->events_max == 0 ? left : MIN(left, sifting->events_max);
    size_t bytes_max = run->out.size + STEP_BYTES;
    struct gathered gathered;
    do {
        size_t count_max = MIN(left, (size_t)INDEX_BATCH_MAX);
        gathered.count = 0;
        reach_events(sifting, end);
        gather_records(sieve, sifting, end, count_max, &gathered);
        gather_picked(sieve, sifting, count_max, &gathered);
        sifting->examined += gathered.count;
        left -= gathered.count;
        if (gathered.count > 0 && held > 0) {
            match(sieve, &gathered, run);
        }
    } while (gathered.count > 0 && left > 0 && run->out.size < bytes_max);
}
