/* The broker role: it keeps each stream's log, takes publishes and subscription changes at the
 * door, and passes committed records on to the matcher. */
#pragma once

#include "broker/disk.h"
#include "broker/log/recovery.h"
#include "proto/base/limits.h"
#include "proto/link/address.h"
#include "proto/link/core.h"

struct broker_settings {
    Wire__Storage storage; /* Of a stream that is made by its first use. */
    uint64_t memory_retain_bytes;
    uint64_t segment_bytes;
    struct limits limits;
    uint64_t subscriptions_max;
    uint64_t streams_max;
    uint64_t connections_max;
    struct address_text address; /* Of this node, for reports. */
};

struct broker_config {
    struct core_config core;
    struct broker_settings settings;
    struct disk disk;
    void (*notify)(void *host, const char *text); /* For the operator. `host` is the disk's. */
};

struct broker;

struct broker *broker_new(const struct broker_config *config);

/* Every disk job must have been handed back, or freed. */
void broker_free(struct broker *broker);

struct core broker_core(struct broker *broker);

/* Takes back a job that is done, and frees it. */
void broker_finish_job(struct broker *broker, struct disk_job *job);

/* From now on it takes no new clients or events, so that it can become idle. */
void broker_drain(struct broker *broker);

/* Brings back a stream from its folder, before the first step: begin, then the settings file if
 * there is one, then each segment in order, then end. After a failure, skip to the end and pass it
 * as `problem`: the stream is then stopped, and tells its clients why. */
struct stream *broker_restore_begin(struct broker *broker, const char *name);
MUST_USE enum status broker_restore_settings(struct stream *stream, struct bytes file,
                                             struct error *error);
MUST_USE enum status broker_restore_segment(struct stream *stream, const struct segment_file *file,
                                            size_t *kept_bytes, struct error *error);
void broker_restore_end(struct stream *stream, const struct error *problem);
