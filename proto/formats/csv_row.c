#include "proto/formats/csv_row.h"

#include "proto/formats/text.h"

/* Without CSV_STRICT, `"a"b,c` leaves the quote open and swallows the rows after it. */
enum {
    OPTIONS = CSV_STRICT | CSV_REPALL_NL
};

void csv_row_init(struct csv_row *row)
{
    *row = (struct csv_row){0};
    csv_init(&row->parser, OPTIONS);
    csv_set_blk_size(&row->parser, 64 * KIB); /* Its buffer grows by adding this. */
}

void csv_row_release(struct csv_row *row)
{
    csv_free(&row->parser);
    buffer_release(&row->text);
    ARRAY_RELEASE(&row->ends);
}

static void on_cell(void *text, size_t size, void *context)
{
    struct csv_row *row = context;
    buffer_append(&row->text, bytes_of(text, size));
    row->failed |= !ARRAY_PUSH(&row->ends, (uint32_t)row->text.size);
    row->used = size > 0 ? row->ends.count : row->used;
}

static void on_row_end(int terminator __attribute__((unused)), void *context)
{
    ((struct csv_row *)context)->state = ROW_COMPLETE;
}

/* False if libcsv stopped at a fault. */
static bool feed(struct csv_row *row, struct bytes text)
{
    struct csv_parser *parser = &row->parser;
    for (;;) {
        text = bytes_after(text, csv_parse(parser, text.data, text.size, on_cell, on_row_end, row));
        if (text.size == 0 || parser->quoted || csv_error(parser) != CSV_EPARSE) {
            return text.size == 0;
        }
        /* A quote inside a cell that did not start with one, as in 5" pipe, is only a character. */
        csv_set_opts(parser, OPTIONS & ~CSV_STRICT);
        text = bytes_after(text, csv_parse(parser, text.data, 1, on_cell, on_row_end, row));
        csv_set_opts(parser, OPTIONS);
    }
}

static enum row_state add(struct csv_row *row, struct bytes text)
{
    bool has_end = text.size > 0 && text_is_line_end(text.data[text.size - 1]);
    if (!feed(row, text) || (!has_end && !feed(row, bytes_from_text("\n")))) {
        row->state = csv_error(&row->parser) == CSV_EPARSE ? ROW_BAD_QUOTE : ROW_NO_MEMORY;
    }
    if (row->failed || row->text.failed) {
        row->state = ROW_NO_MEMORY;
    }
    return row->state;
}

static enum row_state start(struct csv_row *row, char delimiter, char quote,
                            const struct csv_line *line)
{
    if (row->state != ROW_COMPLETE) {
        csv_fini(&row->parser, NULL, NULL, NULL);
    }
    csv_set_delim(&row->parser, (uint8_t)delimiter);
    csv_set_quote(&row->parser, (uint8_t)quote);
    buffer_clear(&row->text);
    row->ends.count = row->used = 0;
    row->state = ROW_OPEN;
    return add(row, bytes_after(line->raw, (size_t)(line->text.data - line->raw.data)));
}

enum row_state csv_row_start(struct csv_row *row, char delimiter, const struct csv_line *line)
{
    return start(row, delimiter, '"', line);
}

enum row_state csv_row_continue(struct csv_row *row, const struct csv_line *line)
{
    return add(row, line->raw);
}

enum row_state csv_row_split(struct csv_row *row, char delimiter, const struct csv_line *line)
{
    return start(row, delimiter, (char)0xff, line); /* UTF-8 never has this byte. */
}
