/* Cuts text into lines, at LF, CRLF or CR. A line is whole as soon as its CR is there, so the LF of
 * a CRLF goes with the line after. */
#pragma once

#include "proto/base/bytes.h"

struct line_place {
    size_t offset;
    uint64_t number;
    size_t searched; /* This many bytes from `offset` hold no line end. */
    bool after_cr;
};

struct csv_line {
    uint64_t number;
    struct bytes text; /* With no line end. */
    struct bytes raw;  /* All since the line before: any left-over LF, the text, and its end. */
};

/* Takes the line at `place`. False if it is not whole, and then `line` is what there is of it.
 * `text` ends with a line end or is followed by a NUL. */
bool csv_line_take(struct bytes text, bool at_end, struct line_place *place, struct csv_line *line);

/* Whether a line that starts a row is a comment. `# note` is one. `#ff0000` is one only if it has
 * none of the `delimiters`; they are NULL for a table of one column, where it is a value. */
bool csv_line_is_comment(struct bytes line, const char *delimiters);

/* The line without its comment mark. */
struct bytes csv_line_uncomment(struct bytes line);

/* The delimiter that a line such as `sep=;` names, or 0. */
char csv_line_named_delimiter(struct bytes line);

bool csv_line_has_only(struct bytes line, const char *characters);

/* Dashes, as Markdown and database shells put below a header. */
bool csv_line_is_rule(struct bytes line, char delimiter);

bool csv_line_starts_json(struct bytes line);
