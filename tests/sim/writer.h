/* An application that publishes what it is asked to, and notes what it is told. */
#pragma once

#include "client/core/outbox.h"
#include "tests/sim/process.h"
#include "tests/sim/specimen.h"

struct request {
    struct specimen specimen;
    uint64_t rest_ms; /* After it. */
};

struct writer {
    struct process process;
    struct outbox outbox;
    struct event_builder *builder;
    FIFO(struct request) requests;
    uint64_t resting_until_ms;
    bool is_open;
    uint64_t acknowledged; /* As noted. */
    uint64_t repeats;
};

/* `id_attribute` is "" for none. */
struct process *writer_new(const struct berth *berth, const char *id_attribute);

/* NULL if the process is no publisher. */
struct writer *writer_of(struct process *process);

void writer_ask(struct writer *writer, struct request request);
