/* A conjunction as it is stored, and its exact test.
 *
 *     filter = record+
 *     record = header test* [pointer to the filter's residual]
 *     test   = header [count] (key* | interval*)     in floats if that loses nothing, else doubles
 *
 * A filter's records share one block. Tests come rarest dimension first. */
#pragma once

#include "matcher/index/prefetch.h"
#include "matcher/index/residual.h"

struct test {
    uint32_t dimension : 27;
    uint32_t is_whole : 1;
    uint32_t admits_absent : 1;
    uint32_t is_wide : 1;
    uint32_t has_ranges : 1; /* Otherwise each interval is one key, which is stored once. */
    uint32_t has_count : 1;  /* Otherwise it has one interval. */
};

struct record {
    uint32_t id;
    uint32_t test_units : 27; /* Each is the size of a test's header. */
    uint32_t has_residual : 1;
    uint32_t is_last : 1;   /* Of its filter. */
    uint32_t is_marked : 1; /* Scratch, for a walk that may meet it twice. */
    uint32_t is_staged : 1; /* The index's. */
};

/* Stores the form, whose cover is not empty, and holds what it names. Returns the first record. */
struct record *records_new(struct heap *heap, const struct normal_form *form, uint32_t id);
void records_free(struct record *first, struct heap *heap, struct space *space);

/* The filter's next record, or NULL. */
struct record *record_next(struct record *record);

static inline const struct test *record_tests(const struct record *record)
{
    return (const struct test *)(record + 1);
}

static inline const struct test *record_tests_end(const struct record *record)
{
    return record_tests(record) + record->test_units;
}

static inline struct residual *record_residual(const struct record *record)
{
    void *residual = NULL;
    if (record->has_residual) {
        memcpy(&residual, record_tests_end(record), sizeof residual);
    }
    return residual;
}

/* For a loop over a list, which is at `place`. */
PREFETCHER void records_prefetch(struct record *const *records, size_t place, size_t count)
{
    if (place + 12 < count) {
        uintptr_t record = (uintptr_t)records[place + 12];
        prefetch((const void *)record);
        prefetch((const void *)(record + CACHE_LINE_BYTES - 1));
    }
}

static inline uint32_t test_count(const struct test *test)
{
    uint32_t count = 1;
    if (test->has_count) {
        memcpy(&count, test + 1, sizeof count);
    }
    return count;
}

/* A header, a count and a float are of one size. */
static inline const struct test *test_next(const struct test *test)
{
    return test + 1 + test->has_count +
           ((size_t)test_count(test) << (test->is_wide + test->has_ranges));
}

static inline struct interval test_interval(const struct test *test, size_t place)
{
    const struct test *low =
        test + 1 + test->has_count + (place << (test->is_wide + test->has_ranges));
    if (test->is_wide) {
        struct interval interval;
        memcpy(&interval.low, low, sizeof(double));
        memcpy(&interval.high, low + 2 * test->has_ranges, sizeof(double));
        return interval;
    }
    return (struct interval){((const float *)low)[0], ((const float *)low)[test->has_ranges]};
}

/* The place of the first interval that does not end below `key`, or the count. */
static inline uint32_t test_seek(const struct test *test, double key)
{
    uint32_t first = 0;
    for (uint32_t count = test_count(test); count > 0;) {
        uint32_t half = count / 2;
        first += test_interval(test, first + half).high < key ? count - half : 0;
        count = half;
    }
    return first;
}

/* A filter's tests are as likely to pass as to fail, so no branch here depends on the key. */
static inline bool test_passes(const struct test *test, double key)
{
    bool passes = test->admits_absent & (isnan(key) != 0);
    uint32_t place = 0;
    if (test->has_count) {
        uint32_t count = test_count(test);
        if (count == 0) {
            return passes;
        }
        place = test_seek(test, key);
        place -= place == count;
    }
    struct interval interval = test_interval(test, place);
    return passes | ((interval.low <= key) & (key <= interval.high));
}

/* The commonest kind, and the quickest to try. */
static inline bool test_is_one_range(const struct test *test)
{
    return test->has_ranges && !test->has_count && !test->admits_absent;
}

/* It leaves the residual to the caller. */
static inline bool record_holds(const struct record *record, struct point point)
{
    typedef double pair __attribute__((vector_size(2 * sizeof(double))));
    const struct test *test = record_tests(record);
    const struct test *end = record_tests_end(record);
    int64_t both
        __attribute__((vector_size(sizeof(pair)))) = {-1, -1}; /* Pairs spare the wait for flags. */
    while (test < end && test_is_one_range(test)) {
        double key = point_key(point, test->dimension);
        struct interval range = test_interval(test, 0);
        both &= (pair){range.low, key} <= (pair){key, range.high};
        test = test_next(test);
    }
    bool holds = (both[0] & both[1]) != 0;
    for (; test < end; test = test_next(test)) {
        holds &= test_passes(test, point_key(point, test->dimension));
    }
    return holds;
}
