/* What the parts of the client share. A session with a member goes:
 *
 *     rest -> log in -> read -> open the watch -> renew the lease, again and again
 *     etcd.c            mirror.c                  etcd.c, while changes.c sends
 */
#pragma once

#include "node/etcd/etcd.h"
#include "node/etcd/gateway.h"
#include "proto/base/fifo.h"

#define CLUSTER_KEY "cluster"

enum phase {
    PHASE_RESTING,
    PHASE_LOGGING_IN,
    PHASE_READING, /* Until the watch is open. */
    PHASE_WATCHING,
    PHASE_LIVE, /* It has a lease too. */
    PHASE_STOPPED,
};

struct queued_change {
    enum store_action action;
    uint64_t revision;
    uint64_t ticket;
    json_t *key;
    json_t *value;
    json_t *fence_key; /* May be NULL. */
    uint64_t fence_revision;
};

struct etcd {
    struct etcd_config config;
    struct store_listener listener;
    struct members members;
    struct gateway gateway;
    struct buffer prefix; /* It ends with a slash. */

    enum phase phase;
    size_t member;
    size_t failures; /* Since a lease was last renewed. */
    size_t timeouts; /* Since the timeout last grew. */
    long timeout_ms;
    uint64_t lease;
    ev_timer pace;  /* Ends a rest, the wait for a watch to open, or that between renewals. */
    ev_timer grace; /* From a failure until etcd counts as out of reach. */
    bool is_reachable;
    bool has_said_absent;
    struct error said_refusal; /* Since a change last went through. */
    struct error problem;

    json_t *reading;   /* The keys of the pages so far. */
    uint64_t revision; /* Of the reading. */
    uint64_t newest_revision;

    FIFO(struct queued_change) changes;
    size_t sent_count;        /* The oldest are out. */
    ARRAY(uint64_t) overflow; /* Tickets that found the queue full in this turn of the loop. */
    uint64_t overflow_count;
    ev_timer flush;
};

/* etcd.c */
void session_give_up(void *self, enum trouble trouble, const char *cause);
void session_stop(struct etcd *etcd);
void session_await_watch(struct etcd *etcd);
void session_watch_opened(struct etcd *etcd);
json_t *session_key(const struct etcd *etcd, const char *key);

/* mirror.c */
void mirror_read(struct etcd *etcd);
json_t *mirror_id_value(uint64_t cluster);

/* changes.c */
void changes_open(struct etcd *etcd);
void changes_close(struct etcd *etcd);
void changes_send(struct etcd *etcd);

/* Answers the oldest with STORE_UNKNOWN. None may be left out. */
void changes_give_up(struct etcd *etcd, size_t count);
