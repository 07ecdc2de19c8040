/* Works out, from a table's first lines, its delimiter and which row is its header. */
#pragma once

#include "proto/formats/csv_row.h"

#define CSV_DELIMITERS "\t;|," /* Where two fit alike, the earlier wins. */

enum {
    CSV_SAMPLE_LINES = 100
};

/* Whole lines, read from `place` on. */
struct csv_sample {
    struct bytes text;
    struct line_place place;
    bool starts_with_comment; /* That line is read as a row, since it may be the header. */
};

struct sampled_row {
    struct line_place place;
    bool after_blank;
};

/* Reads the next row that is not blank or a comment into `row`. False at the end. */
bool csv_sample_next(struct csv_sample *sample, char delimiter, struct csv_row *row,
                     struct sampled_row *sampled);

struct layout_question {
    struct csv_sample sample;
    char delimiter;       /* Or 0 to find it. */
    char usual_delimiter; /* For a table of one column. */
    bool header_is_first;
};

struct csv_layout {
    char delimiter;
    struct line_place header;
    bool header_is_comment;
    uint64_t title_line;   /* The first of the rows above the header, or 0. */
    uint64_t comment_line; /* A comment that might have been the header, or 0. */
    uint64_t rival_line;   /* A row below a lone name and a gap, which might be the header, or 0. */
    size_t rows;           /* In the sample. */
    bool is_settled;       /* More lines are unlikely to change it. */
};

/* `row` is scratch space. */
struct csv_layout csv_layout_find(const struct layout_question *question, struct csv_row *row);
