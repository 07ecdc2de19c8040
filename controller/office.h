/* One term of a controller: the scaling loop, from its election until it loses that. All that must
 * outlast it is in the executor's record. */
#pragma once

#include "controller/controller.h"
#include "controller/watch.h"
#include "proto/base/roster.h"

struct office {
    const struct controller_config *config;
    uint64_t term;
    struct watch watch;
    uint64_t due_ms;

    struct scaler *scaler; /* NULL if the record cannot be read... */
    struct error problem;  /* ...for this reason. */

    bool is_keeping;
    struct buffer kept;  /* What etcd is to hold. */
    uint64_t propose_ms; /* When to ask it again. */

    struct roster petitions;
};

struct office *office_new(const struct controller_config *config, struct links *links,
                          struct bytes record);

/* Its petitions must have gone. */
void office_free(struct office *office);

/* Returns when to call it again. */
uint64_t office_step(struct office *office, struct moment now);
