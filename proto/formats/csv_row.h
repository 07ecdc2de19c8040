/* One row's cells, which libcsv cuts from the lines that it is given. */
#pragma once

#include <csv.h>

#include "proto/base/array.h"
#include "proto/base/buffer.h"
#include "proto/formats/csv_line.h"

enum row_state {
    ROW_COMPLETE,
    ROW_OPEN,      /* A quoted cell goes on to the next line. */
    ROW_BAD_QUOTE, /* Text follows a closing quote. */
    ROW_NO_MEMORY,
};

struct csv_row {
    struct csv_parser parser;
    enum row_state state;
    struct buffer text;
    ARRAY(uint32_t) ends; /* Of each cell, in `text`. */
    size_t used;          /* The cells up to the last that is not empty. */
    bool failed;
};

void csv_row_init(struct csv_row *row);
void csv_row_release(struct csv_row *row);

/* Starts a row with its first line. */
enum row_state csv_row_start(struct csv_row *row, char delimiter, const struct csv_line *line);

/* Adds the next line to a row that is open. */
enum row_state csv_row_continue(struct csv_row *row, const struct csv_line *line);

/* Makes a row of one line in which quotes are ordinary characters. */
enum row_state csv_row_split(struct csv_row *row, char delimiter, const struct csv_line *line);

static inline size_t csv_row_count(const struct csv_row *row)
{
    return row->ends.count;
}

/* Without its quotes, or the spaces outside them. */
static inline struct bytes csv_row_cell(const struct csv_row *row, size_t number)
{
    size_t start = number == 0 ? 0 : row->ends.items[number - 1];
    return bytes_of(row->text.data + start, row->ends.items[number] - start);
}
