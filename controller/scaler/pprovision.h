/* PProvision: asks the policy how many nodes each layer should have, binds the answer, and records
 * each change with its reason.
 *
 * The policy is always shown the wanted size. A node that is wanted but not there, as after a
 * failure, counts as starting, so no policy needs to know how to replace one. */
#pragma once

#include "controller/scaler/fleet.h"

/* A zeroed one needs pprovision_reset. */
struct pprovision {
    int64_t decided_ms;
    bool has_decided;
    struct pprovision_layer {
        void *memory;
        uint32_t told_bounds; /* A bit for each limit that the history shows at this size. */
        int64_t bound_ms;
        int64_t heard_ms; /* When no samples were missing. */
        int64_t warn_after_ms;
    } layers[LAYER_COUNT];
};

/* Gives the policy a clean memory. */
void pprovision_reset(struct pprovision *pprovision, const struct policy *policy);
void pprovision_release(struct pprovision *pprovision);

void pprovision_decide(struct pprovision *pprovision, struct fleet *fleet,
                       const struct findings findings[LAYER_COUNT], struct moment now);
