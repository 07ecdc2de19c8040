/* Guesses what a filter meant by a name that events do not have. Offer it each path that they do
 * have, then write the best guess. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/filter/filter.h"

/* Longer names are not compared, so an offer takes bounded time. */
enum {
    SUGGESTION_NAME_BYTES = 200
};

/* The caller sets the first three, and zeroes the rest. */
struct suggestion {
    struct bytes path;
    struct bytes compound; /* From compound_around. */
    bool may_be_text;      /* It stands where a text could, as `us` does in net = us. */
    unsigned rank;         /* Of the best path so far. */
    size_t best_size;
    uint8_t best[SUGGESTION_NAME_BYTES];
};

/* If `attribute` is part of what looks like one word but parses as arithmetic, such as
 * content-type or km/h, that word. Otherwise it is empty. */
struct bytes compound_around(const struct filter *filter, const struct expression *attribute);

void suggestion_offer(struct suggestion *suggestion, struct bytes path);

/* Appends a space and a remark in parentheses, or nothing if there is no guess. */
void suggestion_write(const struct suggestion *suggestion, struct buffer *out);

/* Says that `compound` needs quotes to name the attribute `path`. */
void suggestion_write_compound(struct buffer *out, struct bytes compound, struct bytes path);

/* Whether they differ only in letter case, spaces and the signs that join words. */
bool have_same_letters(struct bytes left, struct bytes right);

/* Whether `path` is that of something in the object or list at `parent`. */
bool path_is_inside(struct bytes path, struct bytes parent);
