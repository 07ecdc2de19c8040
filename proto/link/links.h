/* All the links of one core, and the calls that its host makes on them. */
#pragma once

#include "proto/link/link.h"

#define DEADLINE_NEVER UINT64_MAX

struct links;

/* Takes a new link's first message. It adopts the link, closes it, or fails, which closes it. */
typedef enum status link_acceptor(void *core, struct link *link, const struct message *message,
                                  struct error *error);

struct links_config {
    enum role role;
    struct outlet outlet;
    uint64_t seed;
    uint64_t tick_ms;      /* How often a quiet link is pinged. 0 is every 2 s. */
    uint64_t silence_ms;   /* A link to another process ends after about this long unheard. */
    size_t peers_max;      /* Other processes that may open links. */
    link_acceptor *accept; /* NULL accepts no links. */
    void *core;

    /* May be NULL. Whether a peer is a node of this cluster. Its pulse then stands for its links,
     * which are seldom pinged and never end for silence. */
    bool (*is_node)(const void *cluster, uint64_t peer);
    const void *cluster;
};

/* NULL when out of memory. */
struct links *links_new(const struct links_config *config);

/* Sends nothing and calls nobody. */
void links_free(struct links *links);

/* From now on it sends nothing, so that an owner can be taken apart after its host. */
void links_mute(struct links *links);

/* Opens a link with its first message. The caller adopts it. NULL when out of memory. */
struct link *links_open(struct links *links, uint64_t peer, enum role to,
                        const Wire__Message *envelope);

void links_receive(struct links *links, uint64_t peer, const struct frame *sent);

/* The peer has been heard in some other way, so its links are not silent. */
void links_hear(struct links *links, uint64_t peer);

/* Ends every link to `peer`, and tells it so in case it can still hear. */
void links_end_peer(struct links *links, uint64_t peer, const struct error *reason);

/* Ends every link to another process. */
void links_end_remote(struct links *links, const struct error *reason);

/* Pings, and ends silent links. Returns when to call it next. */
uint64_t links_step(struct links *links, uint64_t now_ms);

/* Makes room beyond `peers_max` for a client inside the same program. */
void links_admit_own_peer(struct links *links);

/* The other processes that have links, nodes included. */
size_t links_peer_count(const struct links *links);

/* How often clients have been given this failure. */
uint64_t links_refusal_count(const struct links *links, enum status status);
