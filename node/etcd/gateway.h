/* Calls to one member's JSON gateway, over connections that are kept open. */
#pragma once

#include "node/etcd/fields.h"
#include "node/etcd/members.h"
#include "node/etcd/transfers.h"

/* Each has one call out at most. */
enum lane {
    LANE_SESSION,
    LANE_CHANGES,
    LANE_WATCH, /* Its call has many replies, and no time limit. */
    LANE_COUNT,
};

enum trouble {
    TROUBLE_SLOW,
    TROUBLE_ABSENT,  /* The member is not there, or has no leader. */
    TROUBLE_STALE,   /* A token, a lease or a revision is too old. */
    TROUBLE_REFUSED, /* It is likely to last until the operator acts. */
};

typedef void reply_handler(void *owner, const json_t *reply);

struct call {
    CURL *easy; /* NULL while there is none. */
    struct curl_slist *headers;
    reply_handler *handle;
    struct buffer received;
    bool is_sent;
    char problem[CURL_ERROR_SIZE];
};

struct gateway {
    const struct etcd_settings *settings;
    const char *url;
    char *token; /* NULL for none. */
    void (*failed)(void *owner, enum trouble trouble, const char *cause);
    void *owner;

    struct transfers transfers;
    struct call calls[LANE_COUNT];
};

/* `settings`, `failed` and `owner` must be set. */
void gateway_open(struct gateway *gateway, struct ev_loop *loop);
void gateway_close(struct gateway *gateway);

/* Takes `request`. Later it calls `handle` or `failed`, either of which may post and cancel. */
void gateway_post(struct gateway *gateway, enum lane lane, const char *path, json_t *request,
                  long timeout_ms, reply_handler *handle);

/* Cancels every call, and then blocks on this one, whose result it ignores. */
void gateway_post_last(struct gateway *gateway, const char *path, json_t *request, long timeout_ms);

void gateway_cancel(struct gateway *gateway);
