/* Matching rate and balance, against the number of matchers and against skew. The nodes share a
 * machine, so a rate is that at which the busiest would fill a core, by its own CPU time. */
#include <sched.h>

#include "bench/common/progress.h"
#include "bench/matching/widths.h"
#include "bench/papers/experiment.h"
#include "bench/papers/fleet.h"
#include "bench/workload/generator.h"
#include "proto/base/must.h"

/* So many nodes loading filters on a few cores can keep each other silent for long. */
#define NODE_TIMEOUT "20s"

typedef enum status trial(const struct setup *setup, const char *server, struct sheet *sheet,
                          struct error *error);

/* Matchers with machines of their own would not interrupt each other, and lose their caches. */
static enum status on_a_fleet(trial *try, const struct setup *setup, struct sheet *sheet,
                              struct error *error)
{
    int usual = sched_getscheduler(0);
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    struct fleet fleet;
    enum status status =
        fleet_start(&fleet, setup->matchers, NODE_TIMEOUT, setup->shows_log, error);
    sched_setscheduler(0, usual, &(struct sched_param){0});
    if (status == STATUS_OK) {
        status = try(setup, fleet.nodes[0].address, sheet, error);
        fleet_stop(&fleet);
    }
    return status;
}

/* On 1 matcher, and then on `step` times as many each time. */
static enum status measure(const struct setup *setup, const char *server, const char *label,
                           uint32_t step, struct widths *widths, struct error *error)
{
    struct drive *drive = drive_new(server, widths->workload, setup->events);
    enum status status = STATUS_OK;
    for (uint32_t width = 0; status == STATUS_OK && width < setup->matchers;) {
        width = MIN(MAX(width * step, 1), (uint32_t)setup->matchers);
        progress_show("%s, on %u of %u matchers", label, width, (uint32_t)setup->matchers);
        status = widths_add(widths, drive, width, error);
    }
    drive_free(drive);
    return status;
}

static json_t *describe(const char *label, const struct widths *widths, const struct column *column)
{
    const struct summary *cluster = &column->summaries[ROW_MATCHING];
    json_t *row = widths_describe(widths, column);
    json_t *more = json_pack(
        "{so? sf sf sf sf sf sf sf sf sf}", "workload", json_string(label), "matches_per_event",
        (double)widths->matches / (double)widths->workload->events.count, "events_per_s",
        cluster->events_per_s, "gain", widths_gain(widths, column, ROW_MATCHING), "process_gain",
        widths_gain(widths, column, ROW_PROCESSES), "busiest_over_mean", cluster->busiest_over_mean,
        "most_events_over_mean", cluster->most_events_over_mean, "most_filters_percent",
        100 * cluster->most_filters_share, "copy_gain",
        widths_gain(widths, column, ROW_SCHEMES + SCHEME_COPY), "hash_gain",
        widths_gain(widths, column, ROW_SCHEMES + SCHEME_HASH));
    MUST(json_object_update_new(row, more) == 0);
    return row;
}

static const struct heading headings[] = {{"workload", "Workload", 0},
                                          {"matchers", "Matchers", 0},
                                          {"events_per_s", "Events/s", 0},
                                          {"gain", "Gain", 1},
                                          {"process_gain", "Process", 1},
                                          {"copy_gain", "Copied", 1},
                                          {"hash_gain", "Hashed", 1},
                                          {"busiest_over_mean", "Busiest/mean", 2},
                                          {"most_filters_percent", "Filters %", 1},
                                          {"leader_events_per_s", "Leader/s", 0},
                                          {"sequencer_events_per_s", "Sequencer/s", 0},
                                          {0}};

enum panel {
    PANEL_RATE,
    PANEL_GAIN,
    PANEL_BALANCE,
    PANEL_FILTERS
};

#define PANELS_AGAINST(x_label)                                                                    \
    (const struct axes[])                                                                          \
    {                                                                                              \
        {"rate", x_label, "Millions of events a second, by CPU time", PLOT_JOINED_DOTS},           \
            {"gain", x_label, "Gain over one matcher", PLOT_JOINED_DOTS},                          \
            {"balance", x_label, "The busiest matcher's time, over the mean", PLOT_JOINED_DOTS},   \
            {"filters", x_label, "The most filters on one matcher, in %", PLOT_JOINED_DOTS},       \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }

static void add_points(struct sheet *sheet, const char *curve, double x,
                       const struct widths *widths, const struct column *column, int row)
{
    const struct summary *summary = &column->summaries[row];
    sheet_add_point(sheet, PANEL_RATE, curve, x, 1e-6 * summary->events_per_s);
    sheet_add_point(sheet, PANEL_GAIN, curve, x, widths_gain(widths, column, row));
    sheet_add_point(sheet, PANEL_BALANCE, curve, x, summary->busiest_over_mean);
    sheet_add_point(sheet, PANEL_FILTERS, curve, x, 100 * summary->most_filters_share);
}

static struct recipe recipe_of(const struct setup *setup, const char *name, double spread)
{
    return (struct recipe){name, setup->filters, setup->events, RECIPE_DEFAULT.seed, spread};
}

static enum status vary_matchers(const struct setup *setup, const char *server, struct sheet *sheet,
                                 struct error *error)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < setup->workloads.count; i++) {
        const char *name = setup->workloads.items[i];
        struct recipe recipe = recipe_of(setup, name, 0);
        struct workload workload = {0};
        struct widths widths = {.workload = &workload};
        status = generator_knows(name) ? workload_generate(&workload, &recipe, error)
                                       : workload_read(&workload, name, error);
        status = status == STATUS_OK ? measure(setup, server, name, 2, &widths, error) : status;
        for (size_t k = 0; status == STATUS_OK && k < widths.count; k++) {
            const struct column *column = &widths.columns[k];
            sheet_add_row(sheet, describe(name, &widths, column));
            add_points(sheet, name, column->width, &widths, column, ROW_MATCHING);
        }
        workload_release(&workload);
    }
    return status;
}

static enum status vary_skew(const struct setup *setup, const char *server, struct sheet *sheet,
                             struct error *error)
{
    static const struct {
        const char *label;
        double spread;
    } levels[] = {{"uniform", 0}, {"sigma 20%", 0.2}, {"sigma 15%", 0.15}, {"sigma 10%", 0.1}};
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < COUNT_OF(levels); i++) {
        double spread = levels[i].spread;
        struct recipe recipe = recipe_of(setup, spread == 0 ? "ranges" : "skewed", spread);
        struct workload workload = {0};
        struct widths widths = {.workload = &workload};
        if ((status = workload_generate(&workload, &recipe, error)) == STATUS_OK &&
            (status = measure(setup, server, levels[i].label, OWNERS_MAX, &widths, error)) ==
                STATUS_OK) {
            const struct column *widest = &widths.columns[widths.count - 1];
            double skew = spread == 0 ? 0 : 1 / spread;
            sheet_add_row(sheet, describe(levels[i].label, &widths, widest));
            add_points(sheet, "The cluster", skew, &widths, widest, ROW_MATCHING);
            add_points(sheet, "HPartition, in process", skew, &widths, widest,
                       ROW_SCHEMES + SCHEME_HPARTITION);
            add_points(sheet, "Copied, in process", skew, &widths, widest,
                       ROW_SCHEMES + SCHEME_COPY);
            add_points(sheet, "Hashed, in process", skew, &widths, widest,
                       ROW_SCHEMES + SCHEME_HASH);
        }
        workload_release(&workload);
    }
    return status;
}

static enum status run_matchers(const struct setup *setup, struct sheet *sheet, struct error *error)
{
    return on_a_fleet(vary_matchers, setup, sheet, error);
}

static enum status run_skew(const struct setup *setup, struct sheet *sheet, struct error *error)
{
    return on_a_fleet(vary_skew, setup, sheet, error);
}

const struct experiment matchers_experiment = {
    "matchers",
    &(const struct layout){"Matching rate and balance against the number of matchers", headings,
                           PANELS_AGAINST("Matchers")},
    run_matchers};

const struct experiment skew_experiment = {
    "skew",
    &(const struct layout){
        "Matching rate and balance against skew", headings,
        PANELS_AGAINST("Skew: the domain over the hot spot's sigma (0 is uniform)")},
    run_skew};
