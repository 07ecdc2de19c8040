#include "bench/peers/figures.h"

#include <string.h>

#include "proto/base/must.h"

static const struct {
    const char *name;
    const char *title;
} measures[MEASURE_COUNT] = {
    [MEASURE_RATE] = {"events_per_s", "Events a second"},
    [MEASURE_SERVER_CPU] = {"server_ns_per_event", "Server CPU an event, ns"},
    [MEASURE_CLIENT_CPU] = {"client_ns_per_event", "Client CPU an event, ns"},
    [MEASURE_P50] = {"p50_us", "Latency p50, us"},
    [MEASURE_P99] = {"p99_us", "Latency p99, us"},
    [MEASURE_P999] = {"p999_us", "Latency p99.9, us"},
    [MEASURE_IDLE_CPU] = {"idle_cpu_percent", "Server CPU, % of a core"},
    [MEASURE_MEMORY] = {"resident_mib", "Server memory, MiB"},
};

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

struct range range_of(const double *values, size_t count)
{
    double sorted[RUNS_MAX];
    MUST(count > 0 && count <= RUNS_MAX);
    memcpy(sorted, values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare);
    return (struct range){(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0],
                          sorted[count - 1]};
}

static json_t *describe_values(const double *values, size_t count)
{
    struct range range = range_of(values, count);
    json_t *runs = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(runs, json_real(values[i]));
    }
    return must_have(json_pack("{sf sf sf so}", "median", range.median, "low", range.low, "high",
                               range.high, "runs", runs));
}

/* NULL if a round has no ratio. */
static json_t *describe_lead(const double *larger, const double *smaller, size_t runs)
{
    double ratios[RUNS_MAX];
    for (size_t i = 0; i < runs; i++) {
        if (smaller[i] <= 0) {
            return NULL;
        }
        ratios[i] = larger[i] / smaller[i];
    }
    return describe_values(ratios, runs);
}

json_t *figures_describe(enum measure measure, const struct figures *const *all, size_t count,
                         const struct figures *ours, size_t runs)
{
    json_t *systems = json_object();
    for (size_t i = 0; i < count; i++) {
        const double *values = all[i]->values[measure];
        json_t *system = describe_values(values, runs);
        if (ours != NULL && all[i] != ours) {
            json_object_set_new(system, "lead",
                                measure == MEASURE_RATE
                                    ? describe_lead(ours->values[measure], values, runs)
                                    : describe_lead(values, ours->values[measure], runs));
        }
        json_object_set_new(systems, all[i]->name, system);
    }
    return must_have(json_pack("{ss ss sb so}", "name", measures[measure].name, "title",
                               measures[measure].title, "more_is_better", measure == MEASURE_RATE,
                               "systems", systems));
}
