/* The servers of one contender, on loopback and in temporary folders. */
#pragma once

#include "bench/common/scratch.h"
#include "bench/run/load.h"
#include "proto/base/stream_name.h"

enum {
    COPIES_MAX = 3
};

/* What is measured, and so what the servers are tuned for. */
enum aim {
    AIM_RATE,
    AIM_LATENCY,
    AIM_REST
};

struct site {
    const struct contender *contender;
    uint32_t replicas; /* Of a stream on disk. 0 keeps events in memory alone. */
    enum aim aim;
    bool shows_logs;

    struct scratch servers[COPIES_MAX + 1];
    size_t server_count;
    uint16_t ports[COPIES_MAX];
    uint64_t streams; /* How many have been named. */
    void *context;    /* The contender's own, during a run. */
};

/* For a server's working folder. A list of them ends with one that has no name. */
struct file {
    const char *name;
    const char *text;
};

/* Starts one more server, as scratch_start does. `files` may be NULL. */
MUST_USE enum status site_add(struct site *site, const struct file *files,
                              const char *const *command, const char *ready, struct error *error);
void site_stop(struct site *site);

/* One that the site has not had before. */
struct name site_name_stream(struct site *site);

/* Of all of its servers. */
MUST_USE enum status site_usage(const struct site *site, struct usage *usage, struct error *error);

/* Waits, for a few seconds at most, until they have done with what came before. */
MUST_USE enum status site_wait_for_quiet(const struct site *site, struct error *error);
