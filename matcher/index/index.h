/* Finds which of millions of filters match an event. For any valid filter the answer is exactly
 * that of filter_matches.
 *
 * One thread at a time may use an index. It ends the process when memory runs out. */
#pragma once

#include "proto/base/array.h"
#include "proto/event/event.h"
#include "proto/filter/filter.h"

struct index;

enum index_kernel {
    INDEX_KERNEL_BEST, /* The fastest that this processor has. */
    INDEX_KERNEL_PORTABLE,
    INDEX_KERNEL_AVX2,
};

bool index_kernel_is_available(enum index_kernel kernel);

/* `seed` keys its hash tables and its sampling: the same seed and calls give the same results, in
 * the same order. An empty index is a few kilobytes, so each stream may have its own. */
struct index *index_new(enum index_kernel kernel, uint64_t seed);
void index_free(struct index *index);

/* `id` must not be in the index. Memory follows the highest id, so keep ids dense and reuse them.
 * `filter` is borrowed. */
void index_insert(struct index *index, uint32_t id, const struct filter *filter);

/* `id` must be in the index, or staged. It may be inserted again at once. */
void index_remove(struct index *index, uint32_t id);

/* The quick way to insert many: stage each, and call index_load until it is not loading. Staging
 * takes what index_insert does. */
void index_stage(struct index *index, uint32_t id, const struct filter *filter);
bool index_is_loading(const struct index *index);

/* Does a few milliseconds of the work of putting in what is staged. A caller that has begun should
 * finish before it inserts, removes or matches, since those would do all the rest at once. So would
 * matching with anything staged. */
void index_load(struct index *index);

enum {
    INDEX_BATCH_MAX = 64
};

/* Event i matched ids.items[starts[i]] up to ids.items[starts[i + 1]], each once, in no set order.
 * Zero it before its first use, reuse it, and end with ARRAY_RELEASE on `ids`. */
struct index_matches {
    ARRAY(uint32_t) ids;
    size_t starts[INDEX_BATCH_MAX + 1];
};

/* Matches 1 to INDEX_BATCH_MAX valid events that share one names table. More at once is faster,
 * and so is a table with the same contents as the last call's. */
void index_match(struct index *index, const struct event *events, size_t count,
                 struct index_matches *matches);

/* All the memory that it holds. */
size_t index_bytes(const struct index *index);
