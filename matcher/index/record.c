#include "matcher/index/record.h"

#include <float.h>

#include "proto/base/must.h"

enum {
    FIELD_MAX = (1 << 27) - 1,
    /* The rest of a long conjunction stays in its order, so that sorting it stays linear. */
    SORTED_MAX = 32,
    POINT_ADVANTAGE = 16,
};

static bool fits_float(double key)
{
    return isinf(key) || (fabs(key) <= FLT_MAX && (float)key == key);
}

static struct test header_of(const struct predicate *predicate)
{
    bool fits = true;
    bool has_ranges = false;
    for (uint32_t i = 0; i < predicate->count; i++) {
        struct interval interval = predicate->intervals[i];
        fits = fits && fits_float(interval.low) && fits_float(interval.high);
        has_ranges |= interval.low < interval.high;
    }
    MUST(predicate->dimension <= FIELD_MAX);
    return (struct test){.dimension = predicate->dimension & FIELD_MAX,
                         .is_whole = predicate->is_whole,
                         .admits_absent = predicate->admits_absent,
                         .is_wide = !fits,
                         .has_ranges = has_ranges,
                         .has_count = predicate->count != 1};
}

static size_t test_bytes(struct conjunction conjunction)
{
    size_t units = conjunction.count;
    for (size_t i = 0; i < conjunction.count; i++) {
        struct test header = header_of(&conjunction.predicates[i]);
        units += header.has_count +
                 ((size_t)conjunction.predicates[i].count << (header.is_wide + header.has_ranges));
    }
    MUST(units <= FIELD_MAX);
    return units * sizeof(struct test);
}

static void change_hold(struct space *space, struct dimension *dimension, size_t text, bool holds)
{
    struct word *word = shelf_get(&dimension->texts.words, text);
    if (holds) {
        word->holds++;
    } else {
        dictionary_drop(&dimension->texts, &space->heap, word);
    }
}

/* Takes or drops the holds on a test's dimension and strings. A set of strings either lists them,
 * or is unbounded and has a gap for each that it leaves out. */
static void change_holds(struct space *space, const struct test *test, bool holds)
{
    struct dimension *dimension = space_dimension(space, test->dimension);
    for (uint32_t i = 0; facet_numbers_text(dimension->facet) && i < test_count(test); i++) {
        struct interval named = test_interval(test, i);
        if (isinf(test_interval(test, 0).low)) {
            if (i == 0) {
                continue;
            }
            named = (struct interval){test_interval(test, i - 1).high + 1, named.low - 1};
        }
        for (int64_t text = (int64_t)named.low; text <= (int64_t)named.high; text++) {
            change_hold(space, dimension, (size_t)text, holds);
        }
    }
    if (holds) {
        dimension->word->holds++;
    } else {
        space_drop_dimension(space, dimension);
    }
}

static struct test *write_key(struct test *at, double key, bool is_wide)
{
    if (is_wide) {
        memcpy(at, &key, sizeof key);
    } else {
        *(float *)at = (float)key;
    }
    return at + 1 + is_wide;
}

static struct test *write_test(struct test *at, const struct predicate *predicate)
{
    struct test header = *at++ = header_of(predicate);
    if (header.has_count) {
        memcpy(at++, &predicate->count, sizeof predicate->count);
    }
    for (size_t i = 0; i < predicate->count; i++) {
        at = write_key(at, predicate->intervals[i].low, header.is_wide);
        at = header.has_ranges ? write_key(at, predicate->intervals[i].high, header.is_wide) : at;
    }
    return at;
}

/* Lower for a test that fewer events are likely to pass. */
static uint64_t popularity(const struct space *space, const struct predicate *predicate)
{
    bool is_point =
        !predicate->admits_absent && predicate->intervals[0].low == predicate->intervals[0].high;
    const struct dimension *dimension = space_dimension(space, predicate->dimension);
    bool is_rare =
        dimension->facet == FACET_MEMBER || (is_point && dimension->facet != FACET_PRESENCE);
    return (uint64_t)dimension->word->holds * (is_rare ? 1 : POINT_ADVANTAGE);
}

static void write_tests(struct record *record, struct conjunction conjunction,
                        const struct space *space)
{
    struct {
        uint64_t popularity;
        const struct predicate *predicate;
    } sorted[SORTED_MAX];
    for (size_t i = 0; i < MIN(conjunction.count, SORTED_MAX); i++) {
        uint64_t own = popularity(space, &conjunction.predicates[i]);
        size_t at = i;
        for (; at > 0 && own < sorted[at - 1].popularity; at--) {
            sorted[at] = sorted[at - 1];
        }
        sorted[at].popularity = own;
        sorted[at].predicate = &conjunction.predicates[i];
    }
    struct test *test = (struct test *)(record + 1);
    for (size_t i = 0; i < conjunction.count; i++) {
        test = write_test(test, i < SORTED_MAX ? sorted[i].predicate : &conjunction.predicates[i]);
    }
    record->test_units = (size_t)(test - record_tests(record)) & FIELD_MAX;
}

struct record *record_next(struct record *record)
{
    char *end = (char *)record_tests_end(record) + (record->has_residual ? sizeof(void *) : 0);
    return record->is_last ? NULL : (struct record *)end;
}

static void change_all_holds(struct space *space, struct record *first, bool holds)
{
    for (struct record *record = first; record != NULL; record = record_next(record)) {
        const struct test *end = record_tests_end(record);
        for (const struct test *test = record_tests(record); test < end; test = test_next(test)) {
            change_holds(space, test, holds);
        }
    }
}

struct record *records_new(struct heap *heap, const struct normal_form *form, uint32_t id)
{
    void *residual = residual_new(heap, form);
    size_t residual_bytes = residual == NULL ? 0 : sizeof residual;
    size_t size = 0;
    for (size_t i = 0; i < form->cover.count; i++) {
        size += sizeof(struct record) + test_bytes(form->cover.conjunctions[i]) + residual_bytes;
    }
    struct record *first = heap_allocate(heap, size);
    struct record *record = first;
    for (size_t i = 0; record != NULL; i++, record = record_next(record)) {
        *record = (struct record){
            .id = id, .has_residual = residual != NULL, .is_last = i + 1 == form->cover.count};
        write_tests(record, form->cover.conjunctions[i], form->space);
        memcpy((void *)record_tests_end(record), &residual, residual_bytes);
    }
    change_all_holds(form->space, first, true);
    return first;
}

void records_free(struct record *first, struct heap *heap, struct space *space)
{
    change_all_holds(space, first, false);
    residual_free(record_residual(first), heap, space);
    heap_free(heap, first);
}
