#include "bench/run/oracle.h"

#include "bench/common/progress.h"
#include "bench/run/finder.h"
#include "proto/base/must.h"

enum {
    MATCHES_MAX = 1 << 27, /* A GiB of them. */
    FILTERS_BETWEEN_NEWS = 256
};

struct oracle {
    size_t share_count;
    struct share shares[];
};

struct survey {
    const struct plan *plan;
    struct finder *finder;
    uint32_t *places; /* By event: its place in the share's matches, plus one. */
    size_t matches;
};

static void add_match(struct survey *survey, struct share *share, uint32_t event, uint32_t digest)
{
    if (survey->places[event] == 0) {
        MUST(ARRAY_PUSH(&share->matches, (struct match){.event = event}));
        survey->places[event] = (uint32_t)share->matches.count;
    }
    share->matches.items[survey->places[event] - 1].digest += digest;
}

static enum status add_filter(struct survey *survey, struct share *share, size_t number,
                              struct error *error)
{
    const struct workload *workload = survey->plan->workload;
    struct filter *filter;
    enum status status = filter_parse(bytes_from_text(workload->filters.items[number]),
                                      &LIMITS_DEFAULT, &filter, error);
    if (status != STATUS_OK) {
        return status;
    }
    size_t count;
    const uint32_t *events = finder_find(survey->finder, filter, &count);
    for (size_t i = 0; i < count; i++) {
        add_match(survey, share, events[i], digest_of(number - share->first_filter));
    }
    filter_free(filter);
    if (number % FILTERS_BETWEEN_NEWS == 0) {
        progress_show("%s: finding the matches of filter %zu of %zu", survey->plan->label,
                      number + 1, workload->filters.count);
    }
    return load_check_signals(error);
}

static int compare_matches(const void *left, const void *right)
{
    uint32_t events[] = {((const struct match *)left)->event, ((const struct match *)right)->event};
    return (events[0] > events[1]) - (events[0] < events[1]);
}

static enum status fill_share(struct survey *survey, struct share *share, struct error *error)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < share->filter_count; i++) {
        status = add_filter(survey, share, share->first_filter + i, error);
    }
    for (uint32_t i = 0; share->filter_count == 0 && i < survey->plan->workload->events.count;
         i++) {
        add_match(survey, share, i, 0);
    }
    for (size_t i = 0; i < share->matches.count; i++) {
        survey->places[share->matches.items[i].event] = 0;
    }
    if (share->matches.count > 0) {
        qsort(share->matches.items, share->matches.count, sizeof(struct match), compare_matches);
    }
    survey->matches += share->matches.count;
    return survey->matches <= MATCHES_MAX
               ? status
               : FAIL(error, STATUS_LIMIT,
                      "one pass over the events makes over %d deliveries, which is more than can "
                      "be checked; use fewer distinct events, or fewer subscribers",
                      MATCHES_MAX);
}

enum status oracle_new(const struct plan *plan, struct oracle **oracle, struct error *error)
{
    const struct workload *workload = plan->workload;
    size_t count = MIN(plan->subscribers, MAX(workload->filters.count, 1));
    struct oracle *made = must_allocate(sizeof *made + count * sizeof(struct share));
    made->share_count = count;
    struct deck deck = deck_of(&workload->events);
    struct survey survey = {.plan = plan,
                            .finder = finder_new(&deck),
                            .places = must_allocate(deck.events.count * sizeof(uint32_t))};
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        struct share *share = &made->shares[i];
        share->first_filter = workload_share(workload, i, count);
        share->filter_count = workload_share(workload, i + 1, count) - share->first_filter;
        status = fill_share(&survey, share, error);
    }
    progress_clear();
    free(survey.places);
    finder_free(survey.finder);
    deck_release(&deck);
    *oracle = status == STATUS_OK ? made : NULL;
    if (status != STATUS_OK) {
        oracle_free(made);
    }
    return status;
}

void oracle_free(struct oracle *oracle)
{
    for (size_t i = 0; oracle != NULL && i < oracle->share_count; i++) {
        ARRAY_RELEASE(&oracle->shares[i].matches);
    }
    free(oracle);
}

const struct share *oracle_share(const struct oracle *oracle, size_t subscriber)
{
    return &oracle->shares[subscriber % oracle->share_count];
}
