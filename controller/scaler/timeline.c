#include "controller/scaler/timeline.h"

#include <math.h>

#include "proto/base/must.h"

void timeline_release(struct timeline *timeline)
{
    FIFO_RELEASE(&timeline->points);
}

static void count_nodes(const struct fleet *fleet, enum layer layer, struct timeline_layer *into)
{
    struct tally tally = fleet_tally(fleet, layer);
    bool quarantined_serve = fleet->tuning.quarantined == QUARANTINED_SERVE;
    into->working =
        counts_sum(tally.serving) + (quarantined_serve ? counts_sum(tally.quarantined) : 0);
    into->starting = counts_sum(tally.starting);
    into->capacity = into->working * fleet->layers[layer].findings.service_rate;
}

static void close_point(struct timeline *timeline, const struct fleet *fleet)
{
    struct timeline_point *point = &timeline->open;
    point->unix_ms = fleet->unix_ms;
    point->arrival_rate /= timeline->open_samples;
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        count_nodes(fleet, layer, &point->layers[layer]);
    }
    if (timeline->points.count == TIMELINE_POINTS_MAX) {
        FIFO_DROP(&timeline->points);
    }
    MUST(FIFO_PUSH(&timeline->points, *point));
    *point = (struct timeline_point){0};
    timeline->open_samples = 0;
}

void timeline_take(struct timeline *timeline, const struct fleet *fleet)
{
    double arrival_rate = 0;
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        const struct findings *findings = &fleet->layers[layer].findings;
        double *waiting_s = &timeline->open.layers[layer].waiting_s;
        *waiting_s = fmax(*waiting_s, findings->waiting_s);
        arrival_rate = fmax(arrival_rate, findings->arrival_rate);
    }
    timeline->open.arrival_rate += arrival_rate;
    if (++timeline->open_samples == TIMELINE_POINT_MS / SAMPLE_EVERY_MS) {
        close_point(timeline, fleet);
    }
}
