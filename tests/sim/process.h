/* A client's process: the real client core, hosted as libseula hosts it, under one application.
 *
 * The application runs only when the core's watcher wakes it, as a blocked caller would, so a
 * wake-up that the core forgets shows as a lack of progress. */
#pragma once

#include <inttypes.h>

#include "client/core/session.h"
#include "proto/base/stream_name.h"
#include "tests/sim/network.h"

struct process;

struct application {
    void (*run)(struct process *process);
    bool (*is_waiting)(const struct process *process); /* For a call to return. */
    void (*close)(struct process *process);
    void (*observe)(struct process *process); /* Follows each frame. May be NULL. */
    void (*free)(struct process *process);
};

/* An application's struct begins with this. */
struct process {
    const struct application *application;
    struct name label;
    struct stage *stage;
    struct network *network;
    struct endpoint endpoint;
    struct session session;
    struct alarm step;
    struct alarm run;

    bool is_alive;
    bool lingers; /* It is closing, and what it has sent will go. */
    enum status failure;
    uint64_t events_received; /* Over the network, read or not. */
    uint64_t last_batch;      /* The highest number that it has sent. */
};

/* Where a new process is to run. */
struct berth {
    const char *label;
    struct network *network;
    const char *const *seeds; /* Addresses. */
    size_t seed_count;
    uint64_t reconnect_ms;
};

void process_begin(struct process *process, const struct application *application,
                   const struct berth *berth);

/* Ends it without a word. Its application can then be freed. */
void process_halt(struct process *process);

struct watcher process_watcher(struct process *process);

/* Has the application run, now or later. */
void process_wake(struct process *process, uint64_t due_ms);

/* Each ends it, and notes why. */
void process_close(struct process *process);
void process_kill(struct process *process);
void process_fail(struct process *process, const struct error *reason);

static inline bool process_is_waiting(const struct process *process)
{
    return process->is_alive && process->application->is_waiting(process);
}

#define PROCESS_NOTE(process, ...) stage_note((process)->stage, (process)->label.text, __VA_ARGS__)
