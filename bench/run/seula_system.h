/* Seula as the system under test, through libseula's public functions alone. */
#pragma once

#include "bench/run/system.h"

/* Text is as libseula's options take it, and NULL leaves the default. */
struct seula_settings {
    const char *server;
    const char *client_key;
    const char *server_key;

    const char *stream; /* It must not exist. The run makes it, and deletes it. */
    const char *storage;
    const char *sync;
    const char *retain;
    const char *replicas;
    const char *matchers;
    const char *sequencers;

    uint64_t connections; /* That the subscribers share. 0 gives each its own. */
};

extern const struct system seula_system;
