/* One run of a program on the default loop, with its output collected and a limit on its time. It
 * is over when the program exits, whatever that has left holding its output. */
#pragma once

#include <ev.h>

#include "node/drivers/spawn.h"

enum {
    COMMAND_OUTPUT_BYTES_MAX = 64 * 1024
};

struct command_result {
    const struct error *failure; /* NULL if it exited with 0. It ends with the last of stderr. */
    struct bytes output;
    bool is_cut; /* It wrote more than that. */
};

struct command_config {
    struct ev_loop *loop;
    const char *const *words; /* The first is the program's path. */
    const struct environment *environment;
    uint64_t limit_ms;
    void (*finish)(void *owner, const struct command_result *result);
    void *owner;
};

struct running_command;

MUST_USE enum status command_start(const struct command_config *config,
                                   struct running_command **command, struct error *error);

/* Kills the process group of a program that still runs. `finish` must call it. */
void command_free(struct running_command *command);
