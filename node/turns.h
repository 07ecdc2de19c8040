/* Hosts a switchboard on a libev loop: before each wait its roles get a turn. The loop ends once
 * the node has drained. The process's own node and each thread's are run so. */
#pragma once

#include <ev.h>

#include "node/alarm.h"
#include "node/core/switchboard.h"
#include "node/settings.h"

struct turns {
    struct ev_loop *loop;
    bool (*must_stop)(void *owner); /* Asked before each turn. May be NULL. */
    void (*receive)(void *owner);   /* Hands the switchboard what has come. */
    bool (*has_more)(void *owner);  /* Whether that is due again without a wait. May be NULL. */
    void *owner;

    struct switchboard *board;
    ev_prepare before_wait;
    struct alarm alarm;
    uint64_t drained_by_ms; /* DEADLINE_NEVER while it serves. */
};

/* The part of a switchboard's config that every node of this process has alike, with a new seed. */
struct switchboard_config turns_usual_config(const struct settings *settings);

/* The first five fields must be set. The switchboard is borrowed. */
void turns_start(struct turns *turns, struct switchboard *board);

/* A zeroed one can be stopped too. */
void turns_stop(struct turns *turns);

/* Has the node hand over its work, and ends the loop after that or after so long. */
void turns_drain(struct turns *turns, uint64_t limit_ms);
