#include "bench/matching/widths.h"

#include <inttypes.h>
#include <math.h>

#include "proto/base/must.h"

const struct row_name row_names[ROW_COUNT] = {
    [ROW_MATCHING] = {"cluster", "The cluster, by its matchers' time in matching"},
    [ROW_PROCESSES] = {"cluster_processes", "The cluster, by all of its matchers' time"},
    [ROW_SCHEMES + SCHEME_HPARTITION] = {"hpartition", "The index in this process: HPartition"},
    [ROW_SCHEMES + SCHEME_COPY] = {"copy", "The index in this process: all filters everywhere"},
    [ROW_SCHEMES +
        SCHEME_HASH] = {"hash", "The index in this process: filters hashed, events broadcast"},
};

static double rate_of(const struct workload *workload, double pass_s)
{
    return (double)workload->events.count / fmax(pass_s, 1e-9);
}

static struct summary summarize(const struct workload *workload, const struct spread *spread)
{
    struct portion most = {0};
    struct portion all = {0};
    for (uint32_t i = 0; i < spread->width; i++) {
        const struct portion *portion = &spread->portions[i];
        most =
            (struct portion){MAX(most.filters, portion->filters), MAX(most.events, portion->events),
                             fmax(most.seconds, portion->seconds)};
        all.events += portion->events;
        all.seconds += portion->seconds;
    }
    return (struct summary){
        .events_per_s = rate_of(workload, most.seconds),
        .busiest_over_mean = most.seconds * spread->width / fmax(all.seconds, 1e-9),
        .most_events_over_mean = (double)most.events * spread->width / fmax((double)all.events, 1),
        .most_filters_share = (double)most.filters / (double)workload->filters.count};
}

enum status widths_add(struct widths *widths, struct drive *drive, uint32_t width,
                       struct error *error)
{
    const struct workload *workload = widths->workload;
    struct cost cost = drive_measure(drive, width);
    widths->matches = widths->count == 0 ? cost.matching.matches : widths->matches;
    struct column *column = &widths->columns[widths->count++];
    *column = (struct column){.width = width,
                              .leader_events_per_s = rate_of(workload, cost.leader_s),
                              .sequencer_events_per_s = rate_of(workload, cost.sequencer_s)};
    struct spread spread;
    for (int row = 0; row < ROW_COUNT; row++) {
        if (row < ROW_SCHEMES) {
            spread = row == ROW_MATCHING ? cost.matching : cost.processes;
        } else if (row == ROW_SCHEMES || width > 1) { /* On one matcher the schemes are alike. */
            spread = spread_in_process(workload, (enum scheme)(row - ROW_SCHEMES), width);
        }
        if (spread.matches != widths->matches) {
            return FAIL(error, STATUS_SYSTEM,
                        "%s has %" PRIu64 " matches on %" PRIu32
                        " matchers, but the cluster had %" PRIu64 " on one",
                        row_names[row].key, spread.matches, width, widths->matches);
        }
        column->summaries[row] = summarize(workload, &spread);
    }
    return STATUS_OK;
}

double widths_gain(const struct widths *widths, const struct column *column, int row)
{
    return column->summaries[row].events_per_s / widths->columns[0].summaries[row].events_per_s;
}

json_t *widths_describe(const struct widths *widths, const struct column *column)
{
    json_t *json = json_pack("{si sf sf}", "matchers", (int)column->width, "leader_events_per_s",
                             column->leader_events_per_s, "sequencer_events_per_s",
                             column->sequencer_events_per_s);
    for (int row = 0; row < ROW_COUNT; row++) {
        const struct summary *summary = &column->summaries[row];
        json_t *figures = json_pack("{sf sf sf sf sf}", "events_per_s", summary->events_per_s,
                                    "gain", widths_gain(widths, column, row), "busiest_over_mean",
                                    summary->busiest_over_mean, "most_events_over_mean",
                                    summary->most_events_over_mean, "most_filters_share",
                                    summary->most_filters_share);
        MUST(json_object_set_new(json, row_names[row].key, figures) == 0);
    }
    return json;
}
