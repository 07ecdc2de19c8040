/* Gives a column's cells their types, and warns of what would surprise whoever filters on them. */
#pragma once

#include "proto/formats/cell_date.h"
#include "proto/formats/cell_number.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/intake.h"

/* What a table's columns share. 1,234 can be read two ways, so cells that can be read only one way
 * decide: those of its column first, then those of the whole table. */
struct cell_context {
    struct intake *intake;
    char delimiter;
    uint64_t line;
    bool has_decimal_points;
    bool has_decimal_commas;
    bool warned_of_commas;
    struct spelling spelling; /* The latest number borrows it. */
};

struct csv_column {
    struct bytes name;
    bool is_text;    /* By --text. */
    bool is_unnamed; /* And nobody has been told yet. */
    char mark;       /* Its decimal mark, or 0 while that is unknown. */
    bool has_numbers;
    uint64_t text_cells;
    uint64_t first_text_line;
    struct excerpt first_text;
    struct date_style dates;
    bool warned_of_text;
    bool warned_of_mark;
};

/* Learns what it can of the decimal mark from a cell that will be read later. */
void csv_column_preview(struct csv_column *column, struct cell_context *context, struct bytes cell);

/* Call it after the last preview. */
void csv_column_end_preview(struct csv_column *column, struct cell_context *context);

/* Null for a missing value. It borrows from `cell` and `context`. False when out of memory. */
MUST_USE bool csv_column_read(struct csv_column *column, struct cell_context *context,
                              struct bytes cell, struct value *value);
