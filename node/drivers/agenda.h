/* The calls that a driver has been given. It begins each outside the switchboard's turn, as soon as
 * driver.h's order allows: a call waits for earlier ones about its node, and one that is no start
 * waits for the layer's earlier ones that are no starts. The executor bounds their number. */
#pragma once

#include <ev.h>

#include "controller/driver.h"

struct agenda;

struct errand {
    struct driver_call call;
    struct agenda *agenda;
    bool has_begun;
};

/* What carries errands out. */
struct backend {
    /* It must finish the errand, at once or later. */
    void (*begin)(void *self, struct errand *errand);

    /* Ends what must not outlive the process, and frees itself. It finishes no more errands. It may
     * run the loop, until `*is_hurried`. */
    void (*close)(void *self, const bool *is_hurried);

    void *self;
    bool is_local;
};

struct agenda *agenda_new(struct ev_loop *loop, struct backend backend);

/* Closes the backend too. The listener is not called again. */
void agenda_free(struct agenda *agenda, const bool *is_hurried);

struct driver agenda_driver(struct agenda *agenda, const char *name);

/* Before the loop runs. */
void agenda_listen(struct agenda *agenda, struct driver_listener listener);

/* Each answers the call and frees the errand. `failure` is NULL if all is well. */
void errand_finish(struct errand *errand, const struct error *failure);
void errand_finish_list(struct errand *errand, const struct listed_node *nodes, size_t count);
