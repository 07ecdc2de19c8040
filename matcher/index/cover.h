/* Sets of points, as unions of conjunctions of predicates, and the algebra on them.
 *
 * A cover holds every point at which some condition is true. Where an operation would be too large
 * it gives a wider cover, and marks it as not exact, so time and memory stay linear. */
#pragma once

#include "matcher/index/key.h"
#include "proto/base/arena.h"
#include "proto/base/must.h"

struct predicate {
    uint32_t dimension;
    uint32_t count;
    bool is_whole; /* Keys on the dimension are whole numbers. */
    bool admits_absent;
    const struct interval *intervals; /* Ascending, and none overlaps another. */
};

struct conjunction {
    const struct predicate *predicates; /* By ascending dimension, at most one for each. */
    size_t count;
};

struct cover {
    const struct conjunction *conjunctions;
    size_t count;
    size_t source_weight; /* Of the predicates that it was made from. */
    bool is_exact;        /* It holds no other points. */
};

/* Where covers are made. They last until the arena is released. */
struct workshop {
    struct arena arena;
    size_t effort_left; /* In predicates and intervals handled. */
    size_t used_bytes;
    _Alignas(uint64_t) char bytes[8 * KIB]; /* Used before the arena. Most filters need no more. */
};

static inline void workshop_init(struct workshop *workshop, size_t effort)
{
    workshop->arena = (struct arena){0};
    workshop->effort_left = effort;
    workshop->used_bytes = 0;
}

static inline void *workshop_allocate(struct workshop *workshop, size_t size)
{
    if (size >= sizeof workshop->bytes - workshop->used_bytes) {
        return must_have(arena_allocate(&workshop->arena, MAX(size, 1)));
    }
    void *memory = workshop->bytes + workshop->used_bytes;
    workshop->used_bytes += roundup(size, sizeof(uint64_t));
    return memory;
}

/* False, with nothing spent, if so much is not left. */
bool workshop_spend(struct workshop *workshop, size_t effort);

struct cover cover_nothing(void);
struct cover cover_everything(bool is_exact);

/* The predicate is not empty. It copies the intervals. */
static inline struct cover cover_of_predicate(struct workshop *workshop, struct predicate predicate)
{
    struct {
        struct conjunction conjunction;
        struct predicate predicate;
        struct interval intervals[];
    } *made = workshop_allocate(workshop, sizeof *made + predicate.count * sizeof(struct interval));
    for (uint32_t i = 0; i < predicate.count; i++) {
        made->intervals[i] = predicate.intervals[i];
    }
    predicate.intervals = made->intervals;
    made->predicate = predicate;
    made->conjunction = (struct conjunction){&made->predicate, 1};
    return (struct cover){&made->conjunction, 1, 2 + predicate.count, true};
}

struct cover cover_any(struct workshop *workshop, const struct cover *operands, size_t count);

/* Clears `is_exact` in the operands that it leaves out. */
struct cover cover_all(struct workshop *workshop, struct cover *operands, size_t count);

/* Rewrites `A OR B` as `A OR (B AND NOT A)`, so that no point is in two conjunctions. False, with
 * nothing changed, if that would be too large. */
bool cover_separate(struct workshop *workshop, struct cover *cover);
