#include "controller/scaler/pprovision.h"

#include <math.h>
#include <stdio.h>

#include "controller/scaler/billing.h"
#include "controller/scaler/bounds.h"
#include "proto/base/must.h"

enum {
    SILENCE_WARNING_AFTER_MS = 5 * 1000,
    SILENCE_WARNING_EVERY_MS = 2 * 60 * 1000,

    /* A limit that has refused nothing for so long is news again. */
    BOUND_FORGOTTEN_MS = 10 * 60 * 1000
};

void pprovision_release(struct pprovision *pprovision)
{
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        free(pprovision->layers[layer].memory);
    }
}

void pprovision_reset(struct pprovision *pprovision, const struct policy *policy)
{
    pprovision_release(pprovision);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        pprovision->layers[layer].memory = must_allocate(MAX(policy->memory_bytes, 1));
        pprovision->layers[layer].told_bounds = 0;
    }
}

/* With no record to go by, whatever is found running is what is wanted. */
static void take_stock(const struct fleet *fleet, enum layer id, const struct tally *tally,
                       uint32_t held[NODE_TYPES_MAX])
{
    const struct fleet_layer *layer = &fleet->layers[id];
    bool is_new = layer->is_fresh && fleet->now_ms < layer->listed_first_ms + TAKEOVER_GRACE_MS;
    for (size_t type = 0; type < NODE_TYPES_MAX; type++) {
        uint32_t found = is_new ? tally->serving[type] + tally->starting[type] : 0;
        held[type] = MAX(layer->wanted[type], found);
    }
    held[0] = MAX(held[0], layer->by_hand);
}

/* Nodes started by hand are free, but the policy prices them as the first type. */
static double layer_budget(const struct fleet *fleet, enum layer layer)
{
    if (fleet->tuning.hour_budget == 0) {
        return INFINITY;
    }
    enum layer other = layer_other(layer);
    double taken = billing_hour_cost(fleet, other, fleet->layers[other].wanted);
    return fmax(fleet->tuning.hour_budget - taken, 0) +
           fleet->layers[layer].by_hand * fleet->tuning.types[0].hour_price;
}

/* `situation` comes with its times and findings. */
static void consult(void *memory, const struct fleet *fleet, enum layer layer,
                    struct situation *situation, struct wish *wish)
{
    const struct tuning *tuning = &fleet->tuning;
    struct tally tally = fleet_tally(fleet, layer);
    take_stock(fleet, layer, &tally, wish->held);
    for (size_t type = 0; type < NODE_TYPES_MAX; type++) {
        situation->counts[type] = wish->plan.counts[type] = wish->held[type];
        situation->serving += MIN(tally.serving[type], wish->held[type]);
    }
    situation->starting = counts_sum(wish->held) - situation->serving;
    situation->quarantined_serving =
        tally.quarantined_serving + counts_sum(tally.serving) - situation->serving;
    situation->types = tuning->types;
    situation->type_count = tuning->type_count;
    situation->hour_budget = layer_budget(fleet, layer);
    situation->nodes_min = tuning->nodes_min;
    situation->nodes_max = tuning->nodes_max;
    tuning->policy->decide(tuning->policy_settings, memory, situation, &wish->plan);

    uint32_t pin = fleet->layers[layer].pin;
    if (pin > 0) {
        memcpy(wish->plan.counts, wish->held, sizeof wish->held);
        plan_size(&wish->plan, pin - MIN(pin, fleet->layers[layer].by_hand), "it is pinned");
        wish->plan.counts[0] += MIN(pin, fleet->layers[layer].by_hand);
    }
    for (size_t type = 0; type < NODE_TYPES_MAX; type++) {
        uint32_t most = type < tuning->type_count ? NODES_MAX : 0;
        wish->plan.counts[type] = MIN(wish->plan.counts[type], most);
    }
    wish->asked = counts_sum(wish->plan.counts);
}

static void explain(const struct wish *wish, char reason[HISTORY_REASON_BYTES])
{
    const char *why = wish->plan.reason;
    if (wish->bound == BOUND_NONE) {
        snprintf(reason, HISTORY_REASON_BYTES, "%s",
                 why[0] != '\0' ? why : "more nodes were found running");
    } else if (why[0] == '\0') {
        snprintf(reason, HISTORY_REASON_BYTES, "set by %s", bound_name(wish->bound));
    } else {
        snprintf(reason, HISTORY_REASON_BYTES, "%s; that is %u nodes, held at %u by %s", why,
                 wish->asked, counts_sum(wish->plan.counts), bound_name(wish->bound));
    }
}

static void change_size(struct fleet *fleet, enum layer id, const struct wish *wish)
{
    struct fleet_layer *layer = &fleet->layers[id];
    uint32_t from = counts_sum(layer->wanted);
    uint32_t to = counts_sum(wish->plan.counts);
    memcpy(layer->wanted, wish->plan.counts, sizeof layer->wanted);

    /* What a first controller finds is no decision. */
    if (from == 0 && memcmp(wish->held, layer->wanted, sizeof wish->held) == 0) {
        return;
    }
    from = from == 0 ? counts_sum(wish->held) : from;
    layer->totals.growths += to > from;
    layer->totals.shrinks += to < from;
    fleet->version++;
    char reason[HISTORY_REASON_BYTES];
    explain(wish, reason);
    fleet_tell_decision(fleet, id, from, reason);
}

static void commit(struct pprovision_layer *own, struct fleet *fleet, enum layer layer,
                   const struct wish *wish)
{
    /* An idle layer's wish for no nodes at all is not worth a line. */
    bool is_refused =
        wish->bound != BOUND_NONE && MAX(wish->asked, 1) != counts_sum(wish->plan.counts);
    uint32_t bit = is_refused ? 1U << wish->bound : 0;
    if (fleet->now_ms >= own->bound_ms + BOUND_FORGOTTEN_MS) {
        own->told_bounds = 0;
    }
    own->bound_ms = is_refused ? fleet->now_ms : own->bound_ms;

    if (memcmp(wish->plan.counts, fleet->layers[layer].wanted, sizeof wish->held) != 0) {
        change_size(fleet, layer, wish);
        own->told_bounds = bit;
    } else if ((bit & ~own->told_bounds) != 0) {
        char reason[HISTORY_REASON_BYTES];
        explain(wish, reason);
        fleet_tell(fleet, layer, "limit", "%s", reason);
        own->told_bounds |= bit;
    }
}

static void watch_silence(struct pprovision_layer *own, struct fleet *fleet, enum layer layer)
{
    uint32_t silent = fleet->layers[layer].findings.silent_nodes;
    if (silent == 0) {
        own->heard_ms = fleet->now_ms;
    } else if (fleet->now_ms >= MAX(own->heard_ms + SILENCE_WARNING_AFTER_MS, own->warn_after_ms)) {
        own->warn_after_ms = fleet->now_ms + SILENCE_WARNING_EVERY_MS;
        fleet_tell(fleet, layer, "warning",
                   "samples from %u node%s have been missing for %.0f s, so it will not shrink",
                   silent, silent == 1 ? "" : "s", (double)(fleet->now_ms - own->heard_ms) / 1000);
    }
}

void pprovision_decide(struct pprovision *pprovision, struct fleet *fleet,
                       const struct findings findings[LAYER_COUNT], struct moment now)
{
    int64_t interval_ms =
        pprovision->has_decided ? MAX(fleet->now_ms - pprovision->decided_ms, 1) : SAMPLE_EVERY_MS;
    struct wish wishes[LAYER_COUNT] = {0};
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        struct pprovision_layer *own = &pprovision->layers[layer];
        own->heard_ms = pprovision->has_decided ? own->heard_ms : fleet->now_ms;
        watch_silence(own, fleet, layer);
        struct situation situation = {.now_s = (double)now.steady_ms / 1000,
                                      .unix_s = (double)now.unix_ms / 1000,
                                      .interval_s = (double)interval_ms / 1000,
                                      .findings = findings[layer]};
        consult(own->memory, fleet, layer, &situation, &wishes[layer]);
    }
    bounds_apply(fleet, wishes);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        commit(&pprovision->layers[layer], fleet, layer, &wishes[layer]);
    }
    pprovision->decided_ms = fleet->now_ms;
    pprovision->has_decided = true;
}
