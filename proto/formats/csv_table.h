/* A table's columns, named from its header, and what has been seen of its rows. */
#pragma once

#include "proto/base/interner.h"
#include "proto/formats/csv_column.h"
#include "proto/formats/csv_row.h"

/* A zeroed struct has no header yet. */
struct csv_table {
    struct cell_context context;
    struct interner names;
    ARRAY(struct csv_column) columns;
    size_t width;         /* The columns up to the last with a name. */
    struct buffer header; /* Its cells as written, each after its size. */
    uint64_t header_line;

    uint64_t rows;
    uint64_t first_row_line;
    bool first_row_has_numbers;
    bool warned_of_short_row;
    bool warned_of_totals;
};

void csv_table_release(struct csv_table *table);

/* With READER_NO_HEADER, `row` gives only the number of columns. */
MUST_USE enum status csv_table_set_header(struct csv_table *table, struct intake *intake,
                                          char delimiter, const struct csv_row *row, uint64_t line);

/* Whether `row` is the header again, as where files were joined. */
bool csv_table_is_header(const struct csv_table *table, const struct csv_row *row);
