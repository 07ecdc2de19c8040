/* The nodes that are this process's own, whether threads or children: who they are, and how they
 * are stopped. A node that has not gone a moment after its drain-timeout is ended by force. */
#pragma once

#include "node/drivers/agenda.h"

struct brood;

struct offspring {
    struct driver_call call; /* That started it. */
    void *body;              /* The breed's. */
    bool is_stopping;

    struct brood *brood;
    struct errand *stop; /* Waits for it to end, or is NULL. */
    ev_timer patience;
};

/* None of these calls back. */
struct breed {
    enum status (*launch)(void *self, struct offspring *offspring, struct error *error);
    void (*stop)(struct offspring *offspring, bool is_forced);
    void (*free)(void *self); /* Once all have ended. */
    void *self;
};

struct backend brood_new(struct ev_loop *loop, struct breed breed, uint64_t drain_ms);

/* The breed's report, on the loop, when it has freed the body. It frees the rest. */
void offspring_ended(struct offspring *offspring);
