/* A seulad of our own, with the process driver, on a free loopback port and in a temporary folder.
 * However this process ends, the server is stopped and the folder removed. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <sys/types.h>

#include "bench/elastic/options.h"

struct scratch_server {
    char address[64];
    pid_t keeper;
    int leash; /* The keeper cleans up when this closes. */
    FILE *log;
    pthread_t reader;
    bool shows_log;
};

/* No other thread may be running. After a failure there is nothing to stop. */
MUST_USE enum status scratch_server_start(struct scratch_server *server,
                                          const struct options *options,
                                          const struct tuning *tuning, struct error *error);
MUST_USE enum status scratch_server_stop(struct scratch_server *server, struct error *error);
