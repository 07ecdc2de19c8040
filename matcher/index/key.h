/* Keys: what filters and events are both reduced to.
 *
 * A *facet* is one way to look at a value, and gives a double, or KEY_ABSENT where it does not
 * apply. So a value of the wrong type is like a missing one, and every test is of intervals. */
#pragma once

#include <math.h>

#include "proto/event/value.h"

#define KEY_ABSENT ((double)NAN)

enum facet {
    FACET_PRESENCE,  /* 0 for false, 1 for true, KEY_OTHER for the rest. Absent for null. */
    FACET_NUMBER,    /* The nearest double. */
    FACET_REMAINDER, /* What an integer lost in becoming that double. */
    FACET_TEXT,      /* The string's number among those that filters name, or KEY_UNKNOWN_TEXT. */
    FACET_PREFIX,    /* The same, of its first N bytes. */
    FACET_SUFFIX,    /* The same, of its last N bytes. */
    FACET_SYLLABLE,  /* Its Nth few bytes. Strings are in the order of their syllables. */
    FACET_ELEMENT,   /* Where the value is in the event's members. */
    FACET_MEMBER,    /* 0 for a list that has a certain value in it. */
};

enum {
    KEY_UNKNOWN_TEXT = -1,
    KEY_OTHER = 2,
    SYLLABLE_BYTES = 6
};

static inline bool facet_numbers_text(enum facet facet)
{
    return facet == FACET_TEXT || facet == FACET_PREFIX || facet == FACET_SUFFIX;
}

/* Closed at both ends. */
struct interval {
    double low;
    double high;
};

#define INTERVAL_ALL ((struct interval){-INFINITY, INFINITY})

/* A key's place among all doubles, with both zeros at 0. It grows like the logarithm. */
static inline int64_t key_rank(double key)
{
    int64_t bits;
    memcpy(&bits, &key, sizeof bits);
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

static inline double key_of_rank(int64_t rank)
{
    int64_t bits = rank < 0 ? -rank | INT64_MIN : rank;
    double key;
    memcpy(&key, &bits, sizeof key);
    return key;
}

/* The next possible key up (`step` is 1) or down (-1). There must be one. Keys are `whole` on every
 * facet but FACET_NUMBER. */
static inline double key_beside(double key, int step, bool whole)
{
    return whole ? key + step : key_of_rank(key_rank(key) + step);
}

/* `number` is an integer or a double. */
static inline double key_of_number(const struct value *number)
{
    return number->type == VALUE_INTEGER ? (double)number->integer : number->real;
}

static inline double key_of_remainder(const struct value *number)
{
    if (number->type != VALUE_INTEGER) {
        return 0;
    }
    /* The double may be 2^63, which no int64 holds, but half of it always fits. */
    double rounded = (double)number->integer;
    int64_t half = (int64_t)(rounded / 2);
    return fabs(rounded) < 0x1p53 ? 0 : (double)(number->integer - half - half);
}

/* The bytes, padded with zeros, and then how many there are, or one more if the text goes on. */
static inline double key_of_syllable(struct bytes text, size_t place)
{
    struct bytes rest = bytes_after(text, MIN(text.size, place * SYLLABLE_BYTES));
    uint64_t key = 0;
    for (size_t i = 0; i < SYLLABLE_BYTES; i++) {
        key = key << 8 | (i < rest.size ? rest.data[i] : 0);
    }
    return (double)(key << 3 | MIN(rest.size, SYLLABLE_BYTES + 1));
}
