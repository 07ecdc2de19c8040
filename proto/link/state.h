/* What link.c and links.c share. Nothing else includes this. */
#pragma once

#include "proto/base/map.h"
#include "proto/base/random.h"
#include "proto/base/roster.h"
#include "proto/link/links.h"

struct peer {
    uint64_t id;
    bool is_node;
    struct map by_id;
    struct roster links;
};

struct link {
    struct links *table;
    struct peer *peer; /* NULL once closed. */
    struct roster_place peer_place;
    struct roster_place table_place; /* Among the remote links, or the closed ones. */
    uint64_t id;
    enum role other_role;
    const struct link_handler *handler;
    void *owner;

    uint64_t frames_sent;
    uint64_t frames_received;
    uint64_t quiet_ticks; /* Since it last sent more than a ping. */
    uint64_t silent_ticks;

    uint64_t sent_bytes;
    uint64_t send_limit_bytes;
    uint64_t received_bytes;
    uint64_t released_bytes;
    uint64_t granted_bytes; /* The highest credit that we have sent. */
    size_t window_bytes;
};

struct links {
    struct links_config config;
    bool has_own_peer;
    struct random random;
    struct map peers;
    struct roster remote;
    struct roster closed; /* Freed at the next step, since a callback may close its own link. */
    struct buffer packed;
    uint64_t next_tick_ms;
    uint64_t refusals[STATUS_COUNT];
};

/* `envelope` may be NULL. */
void link_emit(struct link *link, enum frame_kind kind, const Wire__Message *envelope,
               struct slice bulk);

/* Takes the link out of its table. */
void links_forget(struct link *link);
