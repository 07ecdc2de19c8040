/* The settings that an operator has changed while running, which lie over those of the flags. */
#pragma once

#include "controller/tuning.h"
#include "proto/base/array.h"

/* A zeroed one is empty. */
struct overrides {
    ARRAY(char *) changes; /* Each is NAME=VALUE, and no name comes twice. */
};

void overrides_release(struct overrides *overrides);

/* Takes the place of any with that name. */
void overrides_put(struct overrides *overrides, const char *change);

/* Fills `merged` with `changes` and those of `earlier` that they leave in force. A change of policy
 * ends the last one's settings. */
MUST_USE enum status overrides_merge(const struct overrides *earlier, const struct policy *policy,
                                     const char *const *changes, size_t count,
                                     struct overrides *merged, struct error *error);

MUST_USE enum status overrides_apply(const struct overrides *overrides, const struct tuning *flags,
                                     struct tuning *tuning, struct error *error);
