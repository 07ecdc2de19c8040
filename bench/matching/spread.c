#include "bench/matching/spread.h"

#include "proto/base/hash.h"
#include "proto/base/must.h"
#include "proto/cubes/hpartition.h"

enum {
    SEED = 1
};

struct deal {
    const struct workload *workload;
    enum scheme scheme;
    uint32_t width;
    struct cubes *cubes; /* For SCHEME_HPARTITION. */
    struct filter **filters;
    struct tape tapes[OWNERS_MAX]; /* Empty for SCHEME_HASH. */
};

/* From samples as large as a leader takes. */
static struct cubes *plan(const struct workload *workload, uint32_t width)
{
    struct hpartition *hpartition = hpartition_new(width, NULL);
    size_t stride = workload->filters.count / HPARTITION_FILTERS_MAX + 1;
    for (size_t i = 0; i < workload->filters.count; i += stride) {
        hpartition_add_filter(hpartition, bytes_from_text(workload->filters.items[i]));
    }
    struct player player = {.tape = &workload->events};
    stride = workload->events.count / HPARTITION_EVENTS_MAX + 1;
    for (size_t i = 0; i < workload->events.count; i++) {
        struct event event = player_next(&player);
        if (i % stride == 0) {
            hpartition_add_event(hpartition, &event);
        }
    }
    player_release(&player);
    struct cubes *cubes = NULL;
    while (cubes == NULL) {
        cubes = hpartition_step(hpartition);
    }
    hpartition_free(hpartition);
    return cubes;
}

static void deal_events(struct deal *deal)
{
    struct player player = {.tape = &deal->workload->events};
    for (size_t i = 0; i < deal->workload->events.count; i++) {
        struct event event = player_next(&player);
        size_t owner = i % deal->width;
        if (deal->scheme == SCHEME_HPARTITION) {
            cubes_use_names(deal->cubes, event.names);
            owner = cubes_route(deal->cubes, &event, i).owner;
        }
        tape_add(&deal->tapes[owner], &event);
    }
    player_release(&player);
    for (uint32_t owner = 0; owner < deal->width; owner++) {
        tape_finish(&deal->tapes[owner]);
    }
}

static bool holds(const struct deal *deal, uint32_t owner, size_t number)
{
    if (deal->scheme == SCHEME_HASH) {
        struct bytes text = bytes_from_text(deal->workload->filters.items[number]);
        return hash_bytes(text, SEED) % deal->width == owner;
    }
    return deal->scheme == SCHEME_COPY || cubes_need(deal->cubes, owner, deal->filters[number]);
}

static struct index *build_index(const struct deal *deal, uint32_t owner, uint32_t *count)
{
    struct index *index = index_new(INDEX_KERNEL_BEST, SEED);
    *count = 0;
    for (size_t i = 0; i < deal->workload->filters.count; i++) {
        if (holds(deal, owner, i)) {
            index_insert(index, (*count)++, deal->filters[i]);
        }
    }
    return index;
}

static struct spread time_each(const struct deal *deal)
{
    struct spread spread = {.width = deal->width};
    struct index *index = NULL;
    uint32_t filters = 0;
    for (uint32_t owner = 0; owner < deal->width; owner++) {
        if (index == NULL || deal->scheme != SCHEME_COPY) {
            index_free(index);
            index = build_index(deal, owner, &filters);
        }
        const struct tape *tape =
            deal->scheme == SCHEME_HASH ? &deal->workload->events : &deal->tapes[owner];
        uint64_t matches;
        spread.portions[owner] =
            (struct portion){filters, tape->count, tape_time(tape, index, &matches)};
        spread.matches += matches;
    }
    index_free(index);
    return spread;
}

struct spread spread_in_process(const struct workload *workload, enum scheme scheme, uint32_t width)
{
    struct deal deal = {.workload = workload,
                        .scheme = scheme,
                        .width = width,
                        .cubes = scheme == SCHEME_HPARTITION ? plan(workload, width) : NULL,
                        .filters = must_allocate(workload->filters.count * sizeof(void *))};
    for (size_t i = 0; i < workload->filters.count; i++) {
        MUST(filter_parse(bytes_from_text(workload->filters.items[i]), &LIMITS_DEFAULT,
                          &deal.filters[i], NULL) == STATUS_OK);
    }
    if (scheme != SCHEME_HASH) {
        deal_events(&deal);
    }
    struct spread spread = time_each(&deal);
    for (size_t i = 0; i < workload->filters.count; i++) {
        filter_free(deal.filters[i]);
    }
    for (uint32_t owner = 0; owner < width; owner++) {
        tape_release(&deal.tapes[owner]);
    }
    free(deal.filters);
    cubes_free(deal.cubes);
    return spread;
}
