/* A column of a leaf: one dimension, rounded to at most 64 rows. The last row is for an absent key.
 * The rounding never falls as the key rises, which is all that exactness needs of it. */
#pragma once

#include "matcher/index/sample.h"

enum {
    COLUMNS_MAX = 12,
    COLUMN_ROWS_MAX = 64
};

struct column {
    double origin;
    double rows_per_unit;
    uint32_t dimension;
    uint16_t first_plane; /* Among those of its leaf. */
    uint8_t absent_row;
    uint8_t scale : 2;    /* An enum scale. */
    uint8_t has_sure : 1; /* Each row has a second plane, of sure bits. */
};

/* `measure` is on the column's scale. Adding 1.5 * 2^20 leaves a number's whole part in the top
 * half of its bits, which rise with it. So this needs no conversion, and no branch for an absent
 * key. */
static inline unsigned column_row(const struct column *column, double measure)
{
    enum {
        ZERO = 0x41380000,
        INFINITE = 0x7ff00000
    };
    double raised = (measure - column->origin) * column->rows_per_unit + 0x1.8p20;
    int64_t bits;
    memcpy(&bits, &raised, sizeof bits);
    int32_t top = (int32_t)(bits >> 32);
    top = (top & INT32_MAX) > INFINITE ? INT32_MAX : top;
    int32_t row = MIN(MAX(top, ZERO) - ZERO, column->absent_row - 1);
    return (unsigned)(row + (top == INT32_MAX));
}

/* The column for the dimension, or NULL. */
static inline const struct column *column_among(const struct column *columns, size_t count,
                                                uint32_t dimension)
{
    for (size_t i = 0; i < count; i++) {
        if (columns[i].dimension == dimension) {
            return &columns[i];
        }
    }
    return NULL;
}

/* Sets of rows. */
struct verdicts {
    uint64_t maybe; /* Some key in the row passes the test. */
    uint64_t sure;  /* Every key in the row does. */
};

static inline unsigned column_row_of_key(const struct column *column, double key)
{
    return column_row(column, key_measure(key, column->scale));
}

/* From `first` up to `end`, which is below 64. */
static inline uint64_t rows_between(unsigned first, unsigned end)
{
    return (((uint64_t)1 << end) - 1) >> first << first;
}

struct verdicts column_verdicts(const struct column *column, const struct clip *clip);

/* The shape of a leaf. */
struct layout {
    struct column columns[COLUMNS_MAX]; /* The first refuses the most. */
    uint8_t column_count;
    bool settles;    /* The columns would be sure of enough matches to be worth the bits. */
    bool has_guards; /* Many records have a test that no column has. */
};

void layout_fit(struct layout *layout, const struct sample *sample, const struct region *region);
