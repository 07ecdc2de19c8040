/* The broker role: it keeps each stream's log, takes publishes and subscription changes at the
 * door, and passes committed records on to matchers. In a cluster it leads some streams, follows
 * others, and tells clients where to go for the rest. */
#pragma once

#include "broker/disk.h"
#include "proto/base/limits.h"
#include "proto/cluster/cluster.h"
#include "proto/cluster/sample.h"
#include "proto/metrics/exposition.h"

struct broker_settings {
    Wire__Storage storage; /* Of a stream that is made by its first use. */
    uint64_t retain_ms;    /* These three are for a stream that has no such setting of its own. */
    uint64_t retain_bytes;
    uint64_t memory_retain_bytes;
    uint64_t segment_bytes;
    uint64_t absence_ms; /* How long a publisher or an unnamed subscriber outlasts its link. */
    uint64_t ids_max;    /* How many of its events' ids a stream remembers. */
    struct limits limits;
    uint64_t subscriptions_max;
    uint64_t subscribers_max;
    uint64_t streams_max;
    uint64_t connections_max;
    uint64_t replicas;   /* For a stream that has no such setting of its own. */
    uint64_t replace_ms; /* How long a broker may be away before its copies are made elsewhere. */
};

/* What the node's other roles are doing. */
struct node_facts {
    uint64_t filters;
    uint64_t events;
    uint64_t matching_ns;    /* Processor time, less that for loading filters. */
    uint64_t cpu_ns;         /* The whole process's. */
    uint64_t resident_bytes; /* The whole process's. 0 for a node that is a thread. */
    uint64_t units;
    bool has_guests;
};

struct broker_config {
    struct cluster *cluster;
    struct broker_settings settings;
    struct disk disk;
    struct node_facts (*read_facts)(void *host);

    /* Gives this node's controller a request about scaling, and its link. */
    enum status (*ask_controller)(void *host, struct link *link, const Wire__Request *request,
                                  struct error *error);

    /* Adds the controller's metrics to a scrape. */
    void (*expose_scaling)(void *host, struct exposition *out);
    void *host;
};

struct broker;

struct broker *broker_new(const struct broker_config *config);

/* Every disk job must have been handed back, or freed. */
void broker_free(struct broker *broker);

struct core broker_core(struct broker *broker);

/* Takes back a job that is done, and frees it. */
void broker_finish_job(struct broker *broker, struct disk_job *job);

void broker_sample(struct broker *broker, struct sample *sample);

/* Takes a Recut or a Widen from the controller. */
void broker_obey(struct broker *broker, const Wire__Message *order);

/* It hands its streams over where it can, and then takes no new clients or events. Only then is it
 * ever idle. */
void broker_leave(struct broker *broker);

struct stored_file {
    struct file_name name;
    struct bytes contents; /* Only some are read, so a host does well to map them. */

    /* The answer. The host must sync such a file, after cutting it to `kept_bytes`, or remove it if
     * that is 0, before the first step, and the file "copy" before any other. */
    bool must_settle;
    size_t kept_bytes;
};

/* Brings back a stream from the files in its folder, in order of name, before the first step. One
 * that they do not make whole is stopped, and tells its clients why. */
void broker_restore(struct broker *broker, const char *stream, struct stored_file *files,
                    size_t count);

/* Stops a stream whose files the host could not read or settle. It need not have been restored. */
void broker_stop_stream(struct broker *broker, const char *stream, const struct error *problem);
