/* The access file, which says what each client's key may do:
 *
 *     # KEY                                     RIGHTS             STREAMS
 *     rq:rM>}U?@Lns47E1%kR.o@n%FcmmsL/@{H8]yf7  publish,subscribe  orders.* alerts  # The shop
 *
 * An HTTP token is listed in the same way, by its hash. A key may have several lines, which add up.
 * Z85 has # among its characters, but never first, so a comment begins only where a word does. */
#pragma once

#include "proto/base/status.h"
#include "proto/link/rights.h"
#include "proto/link/token.h"

enum {
    KEY_CHARACTERS = 40
};

/* All that one key may do. */
struct holder;

/* A zeroed one admits nobody. */
struct rules {
    void *tree;
    size_t key_count;
};

/* A failure's message begins with the line's number, and it leaves nothing to release. */
MUST_USE enum status rules_parse(struct bytes text, struct rules *rules, struct error *error);

/* The same, from a file, whose name then comes first. */
MUST_USE enum status rules_read(const char *path, struct rules *rules, struct error *error);
void rules_release(struct rules *rules);

/* For another thread. NULL gives rules that admit nobody. */
struct rules rules_copy(const struct rules *rules);

/* NULL if the key, or the token's hash, is not listed. */
const struct holder *rules_find(const struct rules *rules, const char *key);

/* An empty `stream` stands for the whole cluster, which only the pattern * covers. */
bool holder_may(const struct holder *holder, enum right right, struct bytes stream);

/* Whether they were given the same rights over the same patterns, in whatever order. */
bool holder_equals(const struct holder *left, const struct holder *right);
