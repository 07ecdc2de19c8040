#include "matcher/index/sieve/sieve.h"

#include "matcher/index/index.h"
#include "proto/base/must.h"
#include "proto/event/batch.h"

/* At worst every filter is evaluated, and matches, for every event. Bounding the pairs in a batch
 * bounds the time and the memory of one step. */
#define PAIRS_AT_ONCE ((size_t)1 << 25)

enum {
    INSERTION_SORT_MAX = 24
};

struct hit {
    uint64_t subscriber;
    uint64_t id;
};

struct sieve {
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

static void insert_filter(void *owner, uint32_t slot, struct bytes text)
{
    struct sieve *sieve = owner;
    struct filter *filter;
    MUST(filter_parse(text, &LIMITS_CEILING, &filter, NULL) == STATUS_OK);
    index_insert(sieve->index, slot, filter);
    filter_free(filter);
}

static void remove_filter(void *owner, uint32_t slot)
{
    struct sieve *sieve = owner;
    index_remove(sieve->index, slot);
}

struct sieve *sieve_new(uint64_t seed)
{
    struct sieve *sieve = must_allocate(sizeof *sieve);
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

static int compare_hits(const void *left_hit, const void *right_hit)
{
    const struct hit *left = left_hit;
    const struct hit *right = right_hit;
    if (left->subscriber != right->subscriber) {
        return left->subscriber < right->subscriber ? -1 : 1;
    }
    return (left->id > right->id) - (left->id < right->id);
}

static void sort_hits(struct hit *hits, size_t count)
{
    if (count > INSERTION_SORT_MAX) {
        qsort(hits, count, sizeof *hits, compare_hits);
        return;
    }
    for (size_t sorted = 1; sorted < count; sorted++) {
        struct hit hit = hits[sorted];
        size_t at = sorted;
        for (; at > 0 && compare_hits(&hit, &hits[at - 1]) < 0; at--) {
            hits[at] = hits[at - 1];
        }
        hits[at] = hit;
    }
}

/* Fills `groups` with those of the index's matches for one event that are valid at its position. */
static void group_valid_hits(struct sieve *sieve, size_t event, uint64_t position)
{
    const struct subscription *slots = subscriptions_slots(sieve->subscriptions);
    const struct index_matches *matches = &sieve->matches;
    MUST(ARRAY_RESERVE(&sieve->hits, matches->starts[event + 1] - matches->starts[event]));
    struct hit *hits = sieve->hits.items;
    size_t count = 0;
    for (size_t i = matches->starts[event]; i < matches->starts[event + 1]; i++) {
        const struct subscription *subscription = &slots[matches->ids.items[i]];
        hits[count] = (struct hit){subscription->subscriber, subscription->id};
        count += subscription->from <= position && position < subscription->until;
    }
    sort_hits(hits, count);
    buffer_clear(&sieve->groups);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && hits[end].subscriber == hits[first].subscriber) {
            end++;
        }
        run_write_group(&sieve->groups, hits[first].subscriber, &hits[first].id, end - first,
                        sizeof *hits);
    }
    MUST(!sieve->groups.failed);
}

static void match(struct sieve *sieve, const struct gathered *gathered, struct run_writer *run)
{
    index_match(sieve->index, gathered->events, gathered->count, &sieve->matches);
    const struct subscription *slots = subscriptions_slots(sieve->subscriptions);
    for (size_t i = 0; i < sieve->matches.starts[gathered->count]; i++) {
        __builtin_prefetch(&slots[sieve->matches.ids.items[i]]);
    }
    for (size_t i = 0; i < gathered->count; i++) {
        group_valid_hits(sieve, i, gathered->positions[i]);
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

/* Takes the next record in hand if it is events that can join those gathered so far. */
static bool open_batch(struct sieve *sieve, struct sifting *sifting, bool may_change_names)
{
    struct bytes rest = sifting->records;
    struct record record;
    if (!record_take(&rest, &record) || record.kind != RECORD_EVENTS) {
        return false;
    }
    struct batch batch = batch_open(record.body);
    if (!bytes_equal(batch.names, names_encoded(&sieve->names))) {
        if (!may_change_names) {
            return false;
        }
        MUST(names_load(&sieve->names, batch.names, NULL) == STATUS_OK);
        sieve->names_serial++;
    }
    sifting->records = rest;
    sifting->events = batch.events;
    for (uint64_t position = record.position; position < sifting->position; position++) {
        event_take(&sifting->events, &sieve->names);
    }
    return true;
}

static void gather(struct sieve *sieve, struct sifting *sifting, uint64_t end,
                   struct gathered *gathered)
{
    size_t held = subscriptions_held(sieve->subscriptions);
    size_t count_max = MIN(PAIRS_AT_ONCE / (held + 1) + 1, (size_t)INDEX_BATCH_MAX);
    gathered->count = 0;
    while (gathered->count < count_max && sifting->position < end &&
           (sifting->events.size > 0 || open_batch(sieve, sifting, gathered->count == 0))) {
        gathered->events[gathered->count] = event_take(&sifting->events, &sieve->names);
        gathered->positions[gathered->count++] = sifting->position++;
    }
}

/* Drops the records below the position, and peeks at the next. */
static bool peek_record(struct sifting *sifting, struct record *record)
{
    for (struct bytes rest = sifting->records; record_take(&rest, record);) {
        if (record_end(record) > sifting->position) {
            return true;
        }
        sifting->records = rest;
    }
    return false;
}

bool sieve_sift(struct sieve *sieve, struct sifting *sifting, uint64_t end, struct run_writer *run,
                struct record *control)
{
    if (sifting->events.size == 0 && peek_record(sifting, control) &&
        control->kind != RECORD_EVENTS) {
        sifting->records = bytes_after(sifting->records, record_size(control));
        sifting->position = record_end(control);
        return true;
    }
    struct gathered gathered;
    gather(sieve, sifting, end, &gathered);
    sifting->examined += gathered.count;
    if (gathered.count > 0 && subscriptions_held(sieve->subscriptions) > 0) {
        match(sieve, &gathered, run);
    }
    return false;
}
