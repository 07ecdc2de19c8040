/* Every node's end of the controller's link: it sends the node's samples, and passes orders on. */
#pragma once

#include "controller/controller.h"

/* Set the first, and leave the rest zeroed. */
struct gauge {
    const struct controller_config *config;
    struct link *link;
    uint64_t term;
    uint64_t sampled_ms; /* 0 until the first step with a link. */
};

MUST_USE enum status gauge_accept(struct gauge *gauge, struct link *link, const Wire__Watch *watch,
                                  struct error *error);

/* Returns when to call it again. */
uint64_t gauge_step(struct gauge *gauge, uint64_t now_ms);
