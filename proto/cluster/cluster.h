/* One node's view of its cluster, which its roles share: the other nodes and whether they answer
 * (mesh.c), and a mirror of what etcd holds (registry.c). Like the roles it does no I/O.
 *
 * Without etcd the node is *alone*, and streams have no charters. Matchers and sequencers may still
 * join it as its *children*, and it then knows those. */
#pragma once

#include "proto/base/array.h"
#include "proto/base/map.h"
#include "proto/base/random.h"
#include "proto/cluster/charter.h"
#include "proto/cluster/store.h"
#include "proto/link/address.h"
#include "proto/link/core.h"
#include "proto/link/rights.h"

#define ROLE_BIT(role) (1U << (role))
#define ROLES_ALL (ROLE_BIT(ROLE_BROKER) | ROLE_BIT(ROLE_MATCHER) | ROLE_BIT(ROLE_SEQUENCER))

/* One run of one node. */
struct site {
    struct cluster *cluster;
    uint64_t id;
    uint64_t disk;
    struct address_text address;
    unsigned roles;
    struct name name;

    bool is_registered;
    bool is_alive;   /* It answers. Only brokers keep asking every node. */
    bool is_settled; /* It has done so for a while, so it is worth moving work to. */
    Wire__State state;

    /* The mesh's own. */
    uint64_t peer;
    bool is_dialled;
    struct link *pulse;
    uint64_t due_ms; /* To dial it again, or for it to settle. */
};

struct cluster_config {
    uint64_t seed;
    uint64_t disk; /* The id of the data folder. */
    struct address_text address;
    unsigned roles;
    const char *name;    /* What a driver calls it. May be NULL. */
    const char *parent;  /* The address of a node without etcd to work for, or NULL. */
    uint64_t timeout_ms; /* A node that is silent for this long is taken to be gone. */

    /* Unix time, for metrics alone: nothing is decided by it. May be NULL. */
    uint64_t (*read_clock_ns)(void);

    struct outlet outlet;
    struct dialler dialler;
    struct guard guard;
    struct store store; /* Its `submit` is NULL for a node that is alone. */

    /* Ends a peer's links in every role. Its `host` is the outlet's. */
    void (*end_peer)(void *host, uint64_t peer, const struct error *reason);

    /* For the operator. */
    void (*notify)(void *host, enum severity severity, const char *text);
    void *host;
};

/* The broker, which is told of changes at once, and must act on them only at its next step. */
struct cluster_observer {
    void (*charter_changed)(void *owner, const char *stream);
    void (*answer)(void *owner, uint64_t ticket, enum store_outcome outcome);
    void *owner;
};

struct cluster {
    struct cluster_config config;
    struct cluster_observer observer;
    struct random random;
    uint64_t now_ms;
    uint64_t generation; /* Rises when any site changes, or the store's reach. */

    struct site *self;
    struct site *parent; /* NULL unless it is a child. */
    uint64_t parent_heard_ms;
    ARRAY(struct site *) sites;
    struct links *links;
    struct map callers; /* By peer: the pulses of nodes that have dialled us. */
    ARRAY(uint64_t) lost_peers;
    bool has_stopped; /* So the end of a pulse says nothing about the other node. */

    bool has_read; /* Until then, nothing in the mirror is to be trusted, nor its absence. */
    bool is_reachable;
    struct map charters; /* By the hash of the name. */
    struct map unread;   /* Those that a new reading has not yet given. */
    uint64_t controller; /* A site's id, or 0. */
    uint64_t term;       /* The revision of its election. */
    struct buffer fleet; /* The executor's record. */
    uint64_t fleet_revision;
    uint64_t enrol_ms;
};

struct cluster *cluster_new(const struct cluster_config *config);
void cluster_free(struct cluster *cluster);
struct core cluster_core(struct cluster *cluster);
struct store_listener cluster_listener(struct cluster *cluster);

static inline bool cluster_is_alone(const struct cluster *cluster)
{
    return cluster->config.store.submit == NULL;
}

/* For timing what is over within a step. Without a clock it is the time of the step. */
static inline uint64_t cluster_clock_ns(const struct cluster *cluster)
{
    return cluster->config.read_clock_ns != NULL ? cluster->config.read_clock_ns()
                                                 : cluster->now_ms * 1000000;
}

/* Whether the peer is a node that we have dialled, or that has joined us. */
bool cluster_is_node(const void *self, uint64_t peer);

/* A role's table of links. */
struct links *cluster_links_new(struct cluster *cluster, enum role role, size_t peers_max,
                                link_acceptor *accept, void *core);

/* Each gives NULL if there is none. A site lasts until the cluster's next step. */
struct site *cluster_find(const struct cluster *cluster, uint64_t id);
struct site *cluster_find_alive(const struct cluster *cluster, uint64_t id);
struct site *cluster_find_disk(const struct cluster *cluster, uint64_t disk); /* Alive if any is. */
struct site *cluster_controller(const struct cluster *cluster);

/* Whether a broker has come back without its disk: another has the address with this hash. */
bool cluster_has_lost_disk(const struct cluster *cluster, uint64_t disk, uint64_t address);

/* Whether it has a copy of our data folder, so that both would pass for one copy of each stream. */
static inline bool site_is_twin(const struct site *site)
{
    const struct site *self = site->cluster->self;
    return (site->roles & self->roles & ROLE_BIT(ROLE_BROKER)) != 0 && site->disk == self->disk &&
           strcmp(site->address.text, self->address.text) != 0;
}

bool cluster_has_twin(const struct cluster *cluster);

static inline uint64_t address_hash(const struct address_text *address)
{
    return hash_bytes(bytes_from_text(address->text), 0);
}

/* Finds a node, or adds one that the mirror may not have yet. */
struct site *cluster_meet(struct cluster *cluster, const Wire__Node *node);
Wire__Node site_describe(const struct site *site);

static inline bool site_has_role(const struct site *site, enum role role)
{
    return (site->roles & ROLE_BIT(role)) != 0;
}

static inline bool site_serves(const struct site *site, enum role role)
{
    return site->is_alive && site->state == WIRE__STATE__STATE_SERVING && site_has_role(site, role);
}

/* Whether it is a broker to send clients to. A node that is no broker goes by etcd alone. */
static inline bool cluster_lists_broker(const struct cluster *cluster, const struct site *site)
{
    if (site_has_role(cluster->self, ROLE_BROKER)) {
        return site_serves(site, ROLE_BROKER);
    }
    return site->is_registered && site_has_role(site, ROLE_BROKER);
}

/* Opens and adopts a link to a role of any node, this one included. It ends if that one is gone. */
struct link *site_open(struct site *site, struct links *links, enum role to,
                       const Wire__Message *envelope, const struct link_handler *handler,
                       void *owner, size_t window_bytes);

/* Tells the other nodes. */
void cluster_set_state(struct cluster *cluster, Wire__State state);

/* Has a node that is alive serve, rest or drain. One that has begun to go stays on its way. */
void site_become(struct site *site, Wire__State state);

/* Whether it is a child whose parent has been gone for too long to wait for. */
bool cluster_is_orphan(const struct cluster *cluster);

/* NULL if there is none. It lasts until the store next tells of a change. */
const struct charter *cluster_charter(const struct cluster *cluster, struct bytes stream);

/* Asks for a stream's charter to be put, deleted or checked, if its revision is `charter`'s. The
 * mirror shows the result, sooner or later. */
void cluster_propose(struct cluster *cluster, enum store_action action,
                     const struct charter *charter, uint64_t ticket);

/* Asks for the executor's record to be put, if neither it nor the controller has changed since the
 * mirror last did. */
void cluster_propose_fleet(struct cluster *cluster, struct bytes record);
