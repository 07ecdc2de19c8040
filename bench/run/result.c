#include <inttypes.h>

#include "bench/run/load.h"
#include "proto/base/must.h"

enum status result_check(const struct result *result, struct error *error)
{
    const struct faults *faults = &result->faults;
    if (faults->lost + faults->repeated + faults->reordered + faults->wrong == 0) {
        return STATUS_OK;
    }
    return FAIL(error, STATUS_SYSTEM,
                "the deliveries failed their checks: %" PRIu64 " lost, %" PRIu64
                " repeated, %" PRIu64 " out of order, %" PRIu64 " wrong",
                faults->lost, faults->repeated, faults->reordered, faults->wrong);
}

static json_t *describe_latency(const struct latency *latency)
{
    return latency->samples == 0
               ? json_null()
               : json_pack("{sI sf sf sf sf sf}", "samples", (json_int_t)latency->samples, "p50",
                           latency->p50_us, "p90", latency->p90_us, "p99", latency->p99_us, "p99.9",
                           latency->p999_us, "max", latency->max_us);
}

static json_t *describe_usage(const struct result *result, const struct usage *usage)
{
    if (usage->cpu_s <= 0 || result->published == 0) {
        return json_null();
    }
    return json_pack(
        "{sf sf sf so}", "cpu_seconds", usage->cpu_s, "cores", usage->cpu_s / result->seconds,
        "cpu_ns_per_event", 1e9 * usage->cpu_s / (double)result->published, "resident_bytes",
        usage->resident_bytes == 0 ? json_null() : json_integer((json_int_t)usage->resident_bytes));
}

static json_t *describe_ticks(const struct result *result)
{
    json_t *ticks = json_array();
    for (size_t i = 0; i < result->ticks.count; i++) {
        const struct tick *tick = &result->ticks.items[i];
        json_t *json = json_pack("{sf sf sf so}", "seconds", tick->at_s, "events_per_s",
                                 tick->published_per_s, "deliveries_per_s", tick->delivered_per_s,
                                 "latency_us", describe_latency(&tick->latency));
        MUST(json_array_append_new(ticks, json) == 0);
    }
    return ticks;
}

json_t *result_describe(const struct result *result)
{
    const struct faults *faults = &result->faults;
    return must_have(json_pack(
        "{sf sI sI sI sf sf sb s{so so so} so so s{sI sI sI sI} so}", "seconds", result->seconds,
        "published", (json_int_t)result->published, "delivered", (json_int_t)result->delivered,
        "unsent", (json_int_t)result->unsent, "events_per_s", result->events_per_s,
        "deliveries_per_s", result->deliveries_per_s, "rate_missed", result->is_rate_missed,
        "latency_us", "delivery", describe_latency(&result->delivery), "acknowledgement",
        describe_latency(&result->acknowledgement), "sending", describe_latency(&result->sending),
        "server", describe_usage(result, &result->server), "generator",
        describe_usage(result, &result->generator), "faults", "lost", (json_int_t)faults->lost,
        "repeated", (json_int_t)faults->repeated, "reordered", (json_int_t)faults->reordered,
        "wrong", (json_int_t)faults->wrong, "timeline", describe_ticks(result)));
}

void result_release(struct result *result)
{
    ARRAY_RELEASE(&result->ticks);
}
