#include "bench/run/report.h"

#include <inttypes.h>
#include <stdio.h>

#include "bench/common/plot.h"
#include "bench/common/progress.h"
#include "proto/base/must.h"
#include "proto/base/units.h"

static void print_latency(const char *name, const struct latency *latency)
{
    if (latency->samples > 0) {
        printf("%-16s %10.3f %10.3f %10.3f %10.3f %10.3f %10" PRIu64 "\n", name,
               1e-3 * latency->p50_us, 1e-3 * latency->p90_us, 1e-3 * latency->p99_us,
               1e-3 * latency->p999_us, 1e-3 * latency->max_us, latency->samples);
    }
}

static void print_usage(const char *name, const struct result *result, const struct usage *usage)
{
    if (usage->cpu_s <= 0 || result->published == 0) {
        printf("%-16s %10s\n", name, "unknown");
        return;
    }
    printf("%-16s %10.2f %21.0f %21s\n", name, usage->cpu_s / result->seconds,
           1e9 * usage->cpu_s / (double)result->published,
           usage->resident_bytes == 0 ? "unknown" : units_size(usage->resident_bytes).text);
}

void result_print(const struct plan *plan, const struct result *result)
{
    printf("Filters %zu, distinct events %zu, payload %s, publishers %" PRIu64
           ", subscribers %" PRIu64 "\n",
           plan->workload->filters.count, plan->workload->events.count,
           units_size(plan->payload_bytes).text, plan->publishers, plan->subscribers);
    printf(plan->rate == 0 ? "Flat out for %.2f s\n" : "Paced for %.2f s\n", result->seconds);
    printf("\n%-16s %10s %21s\n", "", "Events", "A second");
    printf("%-16s %10" PRIu64 " %21.0f\n", "Published", result->published, result->events_per_s);
    printf("%-16s %10" PRIu64 " %21.0f\n", "Delivered", result->delivered,
           result->deliveries_per_s);

    printf("\n%-16s %10s %10s %10s %10s %10s %10s\n", "From due, in ms", "p50", "p90", "p99",
           "p99.9", "Most", "Timed");
    print_latency("Sent", &result->sending);
    print_latency("Acknowledged", &result->acknowledgement);
    print_latency("Delivered", &result->delivery);

    printf("\n%-16s %10s %21s %21s\n", "", "Cores", "CPU an event, in ns", "Most memory");
    print_usage("Server", result, &result->server);
    print_usage("Generator", result, &result->generator);

    const struct faults *faults = &result->faults;
    printf("\nLost %" PRIu64 ", repeated %" PRIu64 ", out of order %" PRIu64 ", wrong %" PRIu64
           "\n",
           faults->lost, faults->repeated, faults->reordered, faults->wrong);
}

void result_warn_of_unsent(const struct plan *plan, const struct result *result)
{
    if (result->unsent > 0) {
        progress_clear();
        fprintf(stderr,
                "seula-bench: %s: %" PRIu64
                " events were never sent, so the true latency is higher\n",
                plan->label, result->unsent);
    }
}

void result_warn(const struct plan *plan, const struct result *result)
{
    if (result->is_rate_missed) {
        fprintf(stderr,
                "seula-bench: the rate was not reached: %.0f events a second, of %" PRIu64
                " asked for\n",
                result->events_per_s, plan->rate);
    }
    result_warn_of_unsent(plan, result);
    if (plan->subscribers > 0 && result->published > 0 && result->delivered == 0 &&
        result->faults.lost == 0) {
        fputs("seula-bench: no event matched a filter; `seula explain` says why\n", stderr);
    }
}

enum line {
    LINE_PUBLISHED,
    LINE_DELIVERED,
    LINE_P50,
    LINE_P99,
    LINE_MOST,
    LINE_COUNT
};

void result_plot(const struct result *result, const char *title, struct buffer *out)
{
    static const char *const names[] = {"Published", "Delivered", "p50", "p99", "Most"};
    struct plot_point *points =
        must_allocate((LINE_COUNT * result->ticks.count + 1) * sizeof *points);
    struct plot_series series[LINE_COUNT];
    for (size_t line = 0; line < LINE_COUNT; line++) {
        struct plot_point *own = points + line * result->ticks.count;
        size_t count = 0;
        for (size_t i = 0; i < result->ticks.count; i++) {
            const struct tick *tick = &result->ticks.items[i];
            double values[] = {1e-3 * tick->published_per_s, 1e-3 * tick->delivered_per_s,
                               1e-3 * tick->latency.p50_us, 1e-3 * tick->latency.p99_us,
                               1e-3 * tick->latency.max_us};
            if (line < LINE_P50 || tick->latency.samples > 0) {
                own[count++] = (struct plot_point){tick->at_s, values[line]};
            }
        }
        bool is_dashed = line == LINE_DELIVERED || line == LINE_MOST;
        series[line] = (struct plot_series){.name = names[line],
                                            .points = own,
                                            .point_count = count,
                                            .style = count == 1  ? PLOT_DOTS
                                                     : is_dashed ? PLOT_DASHES
                                                                 : PLOT_LINE,
                                            .colour = line == LINE_MOST ? 0 : 1 + line % 2};
    }
    const struct plot_panel panels[] = {{.x_label = "Seconds",
                                         .y_label = "Thousands of events a second",
                                         .series = series,
                                         .series_count = LINE_P50},
                                        {.x_label = "Seconds",
                                         .y_label = "From due to delivered, in ms",
                                         .series = series + LINE_P50,
                                         .series_count = LINE_COUNT - LINE_P50}};
    plot_write(out, title, panels, COUNT_OF(panels));
    free(points);
}
