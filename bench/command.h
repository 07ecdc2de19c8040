/* The subcommands of seula-bench. To add one, declare it here and list it in main.c. */
#pragma once

#include "proto/base/buffer.h"

struct command {
    const char *name;
    const char *usage; /* What follows the name. */
    const char *help;
    /* `arguments[0]` is the name. STATUS_INVALID and STATUS_LIMIT mean a wrong call or bad input.
     */
    enum status (*run)(int count, char **arguments, struct error *error);
    void (*describe_options)(struct buffer *out); /* For what `help` leaves out. May be NULL. */
};

extern const struct command match_command, flood_command, group_command, lockstep_command,
    crowd_command, steady_command, cluster_command, elastic_command, run_command, peers_command,
    papers_command, workload_command;
