/* The state that the scaler's parts share: the driver's nodes, and what is wanted of each layer.
 *
 *     starting --> serving <--> quarantined --> draining --> stopping --> gone
 *         `----------`--------------`--- on any failure -------^
 *
 * A starting node can be quarantined too. Times are on the fleet's own clock, which is steady, and
 * read 0 when the last controller wrote the record. */
#pragma once

#include "controller/scaler.h"
#include "controller/scaler/history.h"
#include "proto/base/array.h"

enum {
    FLEET_NODES_MAX = 4 * NODES_MAX,

    /* How long a new controller gives the nodes that it has heard of to answer. */
    TAKEOVER_GRACE_MS = 10 * 1000
};

/* The numbers are in the record. */
enum node_state {
    NODE_STARTING,
    NODE_SERVING,
    NODE_QUARANTINED,
    NODE_DRAINING,
    NODE_STOPPING,
    NODE_STATE_COUNT,
};

struct fleet_node {
    char name[NODE_NAME_BYTES];
    enum layer layer;
    size_t type;
    enum node_state state;
    bool has_served;
    bool is_dismissed; /* An operator drained it. */
    int64_t born_ms;   /* Billing runs from here. */
    int64_t state_since_ms;
    int64_t paid_ms;  /* How much of its life is in the cost. */
    uint64_t version; /* The first of the record that shows it as it is. */

    /* From its presence, which is as it was last seen. */
    struct presence presence;
    bool is_present;
    bool is_missing;       /* It has served, but does not answer, so it does not count. */
    int64_t trusted_to_ms; /* Until then it counts without answering. */

    /* Dealings with the driver. The call is a stop if it is stopping, and else a start. */
    bool is_requested; /* Some controller may have called the driver. */
    bool is_timed;     /* This one made the first call, so its start-up can be learned from. */
    bool owes_call;
    bool awaits_answer;
    enum driver_verb awaited;
    bool is_release_timed; /* This one drained it, and nothing but the drain held it up. */
    bool is_due_in_list;
    int64_t called_ms;
    int64_t retry_ms;
    uint32_t failed_stops;
    bool has_order;
    uint64_t order;
};

struct fleet_layer {
    uint32_t wanted[NODE_TYPES_MAX]; /* Those started by hand are in the first. */
    uint32_t pin;
    uint32_t by_hand;
    uint32_t recorded_by_hand;
    bool is_fresh;            /* No record said what is wanted. */
    struct findings findings; /* The latest, without the demands. */
    struct scaler_counts totals;
    int64_t release_ms; /* What a drain and a stop take. */

    uint32_t failed_starts; /* In a row. */
    int64_t start_after_ms;

    bool is_listed;         /* Until then none of its nodes is touched. */
    bool has_listed_a_node; /* Until then it may or may not be ordered. */
    bool is_ordered;
    bool awaits_list;
    bool may_have_stray; /* Until the next list. */
    int64_t listed_first_ms;
    int64_t list_at_ms;
    uint32_t failed_lists; /* In a row. */
};

struct fleet {
    struct scaler_config config; /* Without its tuning and record. */
    struct tuning tuning;        /* With the live changes, and the start-up times learned. */
    bool has_learned[NODE_TYPES_MAX];

    int64_t now_ms;
    uint64_t unix_ms;
    bool has_clock;
    uint64_t version; /* Counts the changes that the record must show. */
    uint64_t stored_version;

    ARRAY(struct fleet_node) nodes; /* Oldest first. */
    struct fleet_layer layers[LAYER_COUNT];
    struct history history;
};

/* One layer's nodes. A missing one is only in `running` and `hour_cost`. */
struct tally {
    uint32_t serving[NODE_TYPES_MAX]; /* With those started by hand. */
    uint32_t starting[NODE_TYPES_MAX];
    uint32_t quarantined[NODE_TYPES_MAX];
    uint32_t quarantined_serving;
    uint32_t running;
    double hour_cost;
};

struct tally fleet_tally(const struct fleet *fleet, enum layer layer);
uint32_t counts_sum(const uint32_t counts[NODE_TYPES_MAX]);

#define FLEET_FOREACH(node, fleet)                                                                 \
    for (struct fleet_node *node = (fleet)->nodes.items; /* NOLINT: it is a name */                \
         (node) != NULL && (node) < (fleet)->nodes.items + (fleet)->nodes.count; (node)++)

static inline bool node_is_leaving(const struct fleet_node *node)
{
    return node->state >= NODE_DRAINING;
}

/* Doubles from a second with each failure, up to `most_ms`. */
static inline int64_t back_off_ms(uint32_t failures, int64_t most_ms)
{
    return MIN((int64_t)500 << MIN(failures, 20), most_ms);
}

/* NULL if there is none. Pointers to nodes last until one is added or removed. */
struct fleet_node *fleet_find(const struct fleet *fleet, const char *name);

/* The node is starting, and the driver knows nothing of it yet. */
struct fleet_node *fleet_add(struct fleet *fleet, enum layer layer, size_t type, const char *name);
void fleet_remove(struct fleet *fleet, struct fleet_node *node);
void fleet_move(struct fleet *fleet, struct fleet_node *node, enum node_state state);

/* The call goes out once the record has been stored again. */
void fleet_owe_call(struct fleet *fleet, struct fleet_node *node);

/* Stops the node with no drain, and puts off the layer's next start. */
void fleet_fail(struct fleet *fleet, struct fleet_node *node, const char *reason);

/* Whether the driver would retire `node` before `other`. For ordered layers. */
bool node_is_above(const struct fleet_node *node, const struct fleet_node *other);

/* Whether a node in a state before `state` must go before this one can. */
bool fleet_has_above(const struct fleet *fleet, const struct fleet_node *node,
                     enum node_state state);

void fleet_write_name(const struct fleet *fleet, enum layer layer, uint32_t number,
                      char name[NODE_NAME_BYTES]);
bool fleet_owns_name(const struct fleet *fleet, enum layer layer, const char *name);

/* Takes other settings. Types are matched by name, and one that has gone becomes the first. */
void fleet_retune(struct fleet *fleet, const struct tuning *tuning);

/* These write to the history and to the operator's log. */
PRINTF_LIKE(4)
void fleet_tell(struct fleet *fleet, enum layer layer, const char *action, const char *format, ...);
PRINTF_LIKE(4)
void fleet_tell_of(struct fleet *fleet, const struct fleet_node *node, const char *action,
                   const char *format, ...);
void fleet_tell_decision(struct fleet *fleet, enum layer layer, uint32_t from, const char *reason);
