/* A server of our own, whose working folder is a temporary one. However this process ends, the
 * server is stopped and the folder removed. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "proto/base/status.h"

struct scratch {
    pid_t pid;
    char address[64]; /* The digits, dots and colons that follow `ready` in its log. */

    pid_t keeper;
    int leash; /* The keeper cleans up when this closes. */
    FILE *log;
    pthread_t reader;
    bool shows_log;
};

/* Runs `command`, which ends with NULL, and waits until a line of its output has `ready` in it. If
 * that is NULL it does not wait. After a failure there is nothing to stop. */
MUST_USE enum status scratch_start(struct scratch *scratch, const char *const *command,
                                   const char *ready, bool shows_log, struct error *error);

/* The path of the program of that name beside this one, to be freed. */
char *scratch_program(const char *name);

/* As scratch_start, of the seulad beside this program, on a free loopback port and with no HTTP. */
MUST_USE enum status scratch_start_seulad(struct scratch *scratch, const char *const *flags,
                                          bool shows_log, struct error *error);

/* Sends it SIGTERM, and waits. False unless it exited with 0. */
bool scratch_stop(struct scratch *scratch);

/* Different loopback ports that are free just now, for a server that cannot be given port 0. */
void scratch_find_ports(uint16_t *ports, size_t count);
