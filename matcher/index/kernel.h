/* The inner loop of matching, for each kind of processor. */
#pragma once

#include "matcher/index/index.h"

enum {
    KERNEL_WORDS_MAX = 8,
    KERNEL_WORDS_AT_ONCE = 4,
    KERNEL_BYTES_AT_ONCE = KERNEL_WORDS_AT_ONCE * sizeof(uint64_t)
};

/* ANDs `count` 64-bit words of one or more rows, starting at word `first`, into `words`. Bit i of
 * the result says whether word i is not zero. It may read and write on to the next multiple of
 * KERNEL_WORDS_AT_ONCE words. */
typedef uint64_t kernel_function(const uint8_t *const *rows, size_t row_count, size_t first,
                                 size_t count, uint64_t words[KERNEL_WORDS_MAX]);

/* NULL if this processor cannot run it. */
kernel_function *kernel_choose(enum index_kernel kernel);
