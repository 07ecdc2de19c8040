/* Scaling's settings: those that bind every policy, and the chosen policy's own. */
#pragma once

#include "controller/policy.h"

enum {
    POLICY_SETTINGS_BYTES_MAX = 8192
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
    uint32_t nodes_max; /* 0 until tuning_finish, unless it was given. */

    /* From tuning_finish. */
    const struct policy *policy;
    _Alignas(max_align_t) char policy_settings[POLICY_SETTINGS_BYTES_MAX];
    struct node_type types[NODE_TYPES_MAX];
    size_t type_count;
};

/* Call it after parameters_reset and any parameter_set. It refuses settings that contradict each
 * other. `usual_nodes_max` stands in for a max-nodes that was not given. */
MUST_USE enum status tuning_finish(struct tuning *tuning, uint32_t usual_nodes_max,
                                   struct error *error);
