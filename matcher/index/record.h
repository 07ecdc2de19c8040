/* A conjunction as it is stored, and its exact test.
 *
 *     filter = record+
 *     record = header test* [pointer to the filter's residual]
 *     test   = header interval*        as two floats each if that loses nothing, else two doubles
 *
 * A filter's records share one block. Tests come rarest dimension first. */
#pragma once

#include "matcher/index/residual.h"

struct test {
    uint32_t dimension;
    uint32_t count : 29;
    uint32_t is_wide : 1;
    uint32_t is_whole : 1;
    uint32_t admits_absent : 1;
};

struct record {
    uint32_t id;
    uint32_t test_bytes : 29;
    uint32_t has_residual : 1;
    uint32_t is_last : 1;   /* Of its filter. */
    uint32_t is_marked : 1; /* Scratch, for a walk that may meet it twice. */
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
    return (const struct test *)((const char *)(record + 1) + record->test_bytes);
}

static inline struct residual *record_residual(const struct record *record)
{
    void *residual = NULL;
    if (record->has_residual) {
        memcpy(&residual, record_tests_end(record), sizeof residual);
    }
    return residual;
}

/* A header is the size of a narrow interval. */
static inline const struct test *test_next(const struct test *test)
{
    return test + 1 + ((size_t)test->count << test->is_wide);
}

static inline struct interval test_interval(const struct test *test, size_t place)
{
    if (test->is_wide) {
        return ((const struct interval *)(test + 1))[place];
    }
    const float *ends = (const float *)(test + 1) + 2 * place;
    return (struct interval){ends[0], ends[1]};
}

/* The place of the first interval that does not end below `key`, or the count. */
static inline uint32_t test_seek(const struct test *test, double key)
{
    uint32_t first = 0;
    for (uint32_t count = test->count; count > 0;) {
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
    if (test->count > 0) {
        uint32_t place = test->count == 1 ? 0 : test_seek(test, key);
        struct interval interval = test_interval(test, MIN(place, test->count - 1U));
        passes |= (interval.low <= key) & (key <= interval.high);
    }
    return passes;
}

/* It leaves the residual to the caller. */
static inline bool record_holds(const struct record *record, struct point point)
{
    bool holds = true;
    const struct test *end = record_tests_end(record);
    for (const struct test *test = record_tests(record); test < end; test = test_next(test)) {
        holds &= test_passes(test, point_key(point, test->dimension));
    }
    return holds;
}
