#include "matcher/index/sieve/hits.h"

#include <stdbool.h>

enum {
    INSERTION_SORT_MAX = 24,
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS
};

static bool is_before(struct hit left, struct hit right)
{
    return left.subscriber != right.subscriber ? left.subscriber < right.subscriber
                                               : left.id < right.id;
}

static void sort_by_insertion(struct hit *hits, size_t count)
{
    for (size_t sorted = 1; sorted < count; sorted++) {
        struct hit hit = hits[sorted];
        size_t at = sorted;
        for (; at > 0 && is_before(hit, hits[at - 1]); at--) {
            hits[at] = hits[at - 1];
        }
        hits[at] = hit;
    }
}

struct digit {
    bool is_of_id;
    int shift;
};

static inline size_t digit_of(const struct hit *hit, struct digit digit)
{
    return ((digit.is_of_id ? hit->id : hit->subscriber) >> digit.shift) % DIGITS;
}

/* Those with the same digit keep their order. */
static void sort_on_digit(const struct hit *from, struct hit *to, size_t count, struct digit digit)
{
    uint32_t places[DIGITS] = {0};
    for (size_t i = 0; i < count; i++) {
        places[digit_of(&from[i], digit)]++;
    }
    for (uint32_t value = 0, place = 0; value < DIGITS; value++) {
        uint32_t like = places[value];
        places[value] = place;
        place += like;
    }
    for (size_t i = 0; i < count; i++) {
        to[places[digit_of(&from[i], digit)]++] = from[i];
    }
}

/* A radix sort, over only the bits in which they differ. Both numbers are counters, so those are
 * few, and comparisons of hits in no order would be mispredicted. */
const struct hit *hits_sort(struct hit *hits, size_t count)
{
    if (count <= INSERTION_SORT_MAX) {
        sort_by_insertion(hits, count);
        return hits;
    }
    struct hit differences = {0};
    for (size_t i = 1; i < count; i++) {
        differences.subscriber |= hits[i].subscriber ^ hits[0].subscriber;
        differences.id |= hits[i].id ^ hits[0].id;
    }
    struct hit *spare = hits + count;
    while ((differences.id | differences.subscriber) != 0) {
        bool is_of_id = differences.id != 0;
        uint64_t *left = is_of_id ? &differences.id : &differences.subscriber;
        struct digit digit = {is_of_id, __builtin_ctzll(*left)};
        *left &= ~((uint64_t)(DIGITS - 1) << digit.shift);
        sort_on_digit(hits, spare, count, digit);
        struct hit *sorted = spare;
        spare = hits;
        hits = sorted;
    }
    return hits;
}
