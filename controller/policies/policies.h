/* Every policy, by name. */
#pragma once

#include "controller/policy.h"

/* It ends with NULL, and the first is the default. */
extern const struct policy *const policies[];

/* The message lists those that there are. */
MUST_USE enum status policies_find(const char *name, const struct policy **policy,
                                   struct error *error);
