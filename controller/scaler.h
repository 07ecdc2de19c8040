/* The planning and executing half of the scaling loop, for both layers: PProvision, the quarantine
 * executor, and the history of their decisions. The controller role hosts it, and so does
 * `seula-bench elastic`, in simulated time.
 *
 *     findings, presences --> PProvision --> executor --> keep the record --> driver
 *                                               `--> a node's duty */
#pragma once

#include <jansson.h>

#include "controller/driver.h"
#include "controller/tuning.h"
#include "proto/link/core.h"

enum duty {
    DUTY_SERVE,
    DUTY_REST,  /* It takes no work, but may be called back. */
    DUTY_DRAIN, /* It takes no work, and is to go. An operator may have asked that. */
};

/* A node that answers, and has a layer's role. */
struct presence {
    const char *name; /* Empty if it has none. Only names in the executor's record are its own. */
    bool layers[LAYER_COUNT];
    enum duty duty;
    bool is_ready; /* It has loaded its first filters, if it was given any. */
    bool has_work; /* Some stream still uses it. */
    double load;   /* Its share of time in per-event work. */
};

struct scaler_config {
    const struct tuning *tuning; /* Finished. It is copied. */
    struct driver driver;

    /* What the last controller kept, or nothing. */
    struct bytes record;

    /* Asks for the record to be stored. No other is asked for before scaler_kept answers. Like the
     * other callbacks, it never calls back. */
    void (*keep)(void *host, struct bytes record);

    /* Repeated at each step until the node's presence shows it. */
    void (*set_duty)(void *host, const char *name, enum duty duty);

    /* For the operator's log. */
    void (*notify)(void *host, enum severity severity, const char *text);
    void *host;
};

struct scaler;

/* Fails if the record cannot be read, as when it is of a later version. */
MUST_USE enum status scaler_new(const struct scaler_config *config, struct scaler **scaler,
                                struct error *error);
void scaler_free(struct scaler *scaler);

/* At every sample. */
void scaler_step(struct scaler *scaler, const struct findings findings[LAYER_COUNT],
                 const struct presence *presences, size_t presence_count, struct moment now);

/* If it was not stored, it is asked for again. A start that waited for it goes out at once. */
void scaler_kept(struct scaler *scaler, bool is_stored);

/* Whether every change so far has been stored. */
bool scaler_is_kept(const struct scaler *scaler);

void scaler_take_answer(struct scaler *scaler, const struct driver_answer *answer);

/* Adds a line to the history, about something that was decided elsewhere. */
void scaler_note(struct scaler *scaler, enum layer layer, const char *text);

/* Whether a node of the layer has been asked for and does not answer yet. */
bool scaler_awaits_nodes(const struct scaler *scaler, enum layer layer);

/* Holds the layer at so many nodes, or with 0 leaves it to the policy. The two calls below are in
 * the record too. A failure changes nothing. */
MUST_USE enum status scaler_pin(struct scaler *scaler, enum layer layer, uint32_t nodes,
                                struct error *error);

/* Each of `changes` is NAME=VALUE, for a row of tuning_parameters or of the policy's. They are
 * taken together, and overrule the config's until scaler_reset_tuning. */
MUST_USE enum status scaler_tune(struct scaler *scaler, const char *const *changes, size_t count,
                                 struct error *error);
void scaler_reset_tuning(struct scaler *scaler);

/* One layer now. The totals count from scaler_new, but for the cost, which is in the record. */
struct scaler_counts {
    uint32_t wanted;
    uint32_t serving; /* Those started by hand too, but none in quarantine. */
    uint32_t starting;
    uint32_t quarantined;
    uint32_t running; /* The driver's nodes that are paid for, from the request to the stop. */
    double cost;      /* Every period that has begun counts in full. */
    double hour_cost;

    uint64_t growths; /* Decisions that raised the wanted size... */
    uint64_t shrinks; /* ...and that lowered it. */
    uint64_t starts;
    uint64_t quarantines;
    uint64_t restores;
    uint64_t stops;
    uint64_t failures;
};

struct scaler_counts scaler_count(const struct scaler *scaler, enum layer layer);

/* Those of the last step, but for their demands. */
const struct findings *scaler_findings(const struct scaler *scaler, enum layer layer);

/* The driver, the policy, every setting, the cost, and each layer's findings, size and nodes. */
json_t *scaler_describe(const struct scaler *scaler);

/* A list of the latest decisions and actions, oldest first, each with its reason and inputs. */
json_t *scaler_describe_history(const struct scaler *scaler);

/* The load and the sizes for each second of the last minutes, and the history, from a Unix time on.
 * Whatever is added later has a time of `next_since` or after, unless the clock is set back. */
json_t *scaler_describe_timeline(const struct scaler *scaler, uint64_t since_ms);
