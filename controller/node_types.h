/* The kinds of node that a driver can start, as an operator writes them:
 *
 *     small:price=0.02:watts=40,large:speed=4:price=0.07:billing=1h */
#pragma once

#include "controller/policy.h"

#define STARTUP_S_MAX (24 * 3600)
#define BILLING_S_MAX (31 * 24 * 3600)

/* Each type takes from `usual` what its text leaves out. Empty text gives one type, "default". */
MUST_USE enum status node_types_parse(const char *text, const struct node_type *usual,
                                      struct node_type types[NODE_TYPES_MAX], size_t *count,
                                      struct error *error);

/* Its place, or `count` if there is none. */
size_t node_types_find(const struct node_type *types, size_t count, const char *name);

/* Whether a name is safe as a program's argument: a letter or digit, and then also `marks`. */
bool name_is_plain(const char *name, const char *marks, size_t bytes_max);
