/* Scaling's settings: those that bind every policy, and the chosen policy's own. */
#pragma once

#include "controller/policy.h"

enum {
    POLICY_SETTINGS_BYTES_MAX = 8192,
    NODE_PREFIX_BYTES_MAX = 40
};

/* These are in the order of their settings' words. */
enum quarantine_mode {
    QUARANTINE_ON,
    QUARANTINE_OFF,
};

enum quarantined_mode {
    QUARANTINED_SERVE,
    QUARANTINED_IDLE,
};

enum surplus_choice {
    SURPLUS_COST_AWARE,
    SURPLUS_LOAD_AWARE,
    SURPLUS_FIRST_UP,
    SURPLUS_LAST_UP,
};

/* The rows of tuning_parameters are also seulad's flags, and options of `seula-bench elastic`. Two
 * are texts that tuning_finish reads: `policy`, and `policy-settings`, which is NAME=VALUE pairs
 * with spaces between them. */
extern const struct parameter tuning_parameters[];

/* It holds no memory of its own, so it can be copied. */
struct tuning {
    char policy_name[PARAMETER_TEXT_BYTES];
    char policy_settings_text[PARAMETER_TEXT_BYTES];
    uint32_t nodes_min;
    uint32_t nodes_max;          /* 0 until tuning_finish, unless it was given. */
    double hour_budget;          /* 0 is no limit. */
    struct node_type usual_type; /* What each of `types` starts from. */
    char types_text[PARAMETER_TEXT_BYTES];
    uint32_t quarantine;  /* enum quarantine_mode */
    uint32_t quarantined; /* enum quarantined_mode */
    uint32_t surplus;     /* enum surplus_choice */
    double startup_timeout_s;
    char node_prefix[PARAMETER_TEXT_BYTES];

    /* From tuning_finish. */
    uint32_t usual_nodes_max;
    bool is_nodes_max_usual;
    const struct policy *policy;
    _Alignas(max_align_t) char policy_settings[POLICY_SETTINGS_BYTES_MAX];
    struct node_type types[NODE_TYPES_MAX];
    size_t type_count;
};

/* Call it after parameters_reset and any parameter_set. It refuses settings that contradict each
 * other. `usual_nodes_max` stands in for a max-nodes that was not given. */
MUST_USE enum status tuning_finish(struct tuning *tuning, uint32_t usual_nodes_max,
                                   struct error *error);

/* Puts `changes` over a finished tuning, and finishes it again. Each is NAME=VALUE, for a row of
 * tuning_parameters or else of the policy's. Another policy starts from its own initial settings.
 * After a failure the tuning is of no use. */
MUST_USE enum status tuning_change(struct tuning *tuning, const char *const *changes, size_t count,
                                   struct error *error);

/* The table of a finished tuning's policy, which is empty if it has none. */
const struct parameter *tuning_policy_parameters(const struct tuning *tuning);
