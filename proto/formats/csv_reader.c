#include "proto/formats/csv_reader.h"

#include <inttypes.h>

#include "proto/base/utf8.h"
#include "proto/event/validate.h"
#include "proto/formats/csv_event.h"
#include "proto/formats/csv_layout.h"
#include "proto/formats/text.h"

#define SAMPLE_BYTES (128 * KIB)

/* A pipe whose layout is in doubt is held up for no more rows than this. */
enum {
    DOUBTFUL_ROWS = 8
};

enum phase {
    BEFORE_TABLE,
    SAMPLING,
    AT_HEADER,
    IN_ROWS
};

struct csv_reader {
    struct intake *intake;
    enum phase phase;
    struct buffer text;
    struct line_place next;  /* The line to take. */
    struct line_place start; /* Of the sample or the row. Text before it is done with. */
    struct layout_question question;
    struct csv_layout layout;
    struct csv_row row;
    struct csv_table table;
    struct line_place second_line; /* Of the row. */
    bool row_is_open;
    bool is_skipping_line;
    uint64_t reread_below;   /* Lines above this were once taken for the inside of a quote. */
    uint64_t unquoted_below; /* The same, for tabs: in these, quotes are ordinary characters. */
    size_t sample_end;
    bool warned_of_comment;
};

struct csv_reader *csv_reader_new(struct intake *intake, char usual_delimiter)
{
    const struct reader_options *options = &intake->options;
    struct csv_reader *reader = calloc(1, sizeof *reader);
    if (reader == NULL) {
        return NULL;
    }
    reader->intake = intake;
    reader->next.number = reader->start.number = 1;
    reader->question = (struct layout_question){.delimiter = options->delimiter,
                                                .usual_delimiter = usual_delimiter,
                                                .header_is_first = options->header_row != 0};
    if (options->delimiter == 0 && options->format == FORMAT_TSV) {
        reader->question.delimiter = '\t';
    }
    if (usual_delimiter == options->decimal) {
        reader->question.usual_delimiter = ';';
    }
    csv_row_init(&reader->row);
    return reader;
}

void csv_reader_free(struct csv_reader *reader)
{
    if (reader != NULL) {
        csv_row_release(&reader->row);
        csv_table_release(&reader->table);
        buffer_release(&reader->text);
        free(reader);
    }
}

static struct bytes text_between(const struct csv_reader *reader, size_t start, size_t end)
{
    return bytes_of(reader->text.data + start, end - start);
}

static struct csv_layout find_layout(struct csv_reader *reader, size_t end)
{
    reader->question.sample.text = text_between(reader, 0, end);
    reader->question.sample.place = reader->start;
    return csv_layout_find(&reader->question, &reader->row);
}

/* Ends the sample at `end`, and goes back to the header. */
static void settle(struct csv_reader *reader, size_t end)
{
    const struct csv_layout *layout = &reader->layout;
    reader->layout = find_layout(reader, end);
    reader->sample_end = end;
    reader->next = reader->start = layout->header;
    reader->phase = AT_HEADER;
    if (layout->title_line != 0) {
        intake_warn(reader->intake, layout->header.number,
                    "this is taken as the header, and the rows from line %" PRIu64
                    " as titles to leave out; --header-row names the header's line",
                    layout->title_line);
    } else if (layout->comment_line != 0) {
        intake_warn(reader->intake, layout->comment_line,
                    "this is left out as a comment; if it is the header, use --header-row %" PRIu64,
                    layout->comment_line);
    } else if (layout->rival_line != 0) {
        intake_warn(reader->intake, layout->header.number,
                    "this is taken as the header; if it is a title, use --header-row %" PRIu64,
                    layout->rival_line);
    }
}

static void extend_sample(struct csv_reader *reader)
{
    const struct reader_options *options = &reader->intake->options;
    uint64_t lines = reader->next.number - reader->start.number;
    bool is_enough = lines >= CSV_SAMPLE_LINES ||
                     (lines > 1 && reader->next.offset - reader->start.offset >= SAMPLE_BYTES);
    if (!is_enough && !options->may_look_ahead) {
        struct csv_layout layout = find_layout(reader, reader->next.offset);
        size_t rows_max = options->header_row == READER_NO_HEADER ? 1 : DOUBTFUL_ROWS;
        is_enough = layout.is_settled || layout.rows >= rows_max;
    }
    if (is_enough) {
        settle(reader, reader->next.offset);
    }
}

/* Passes over what cannot be the header. The last comment is kept, since it may be. */
static void take_line_before_table(struct csv_reader *reader, const struct csv_line *line,
                                   struct line_place place)
{
    struct layout_question *question = &reader->question;
    uint64_t header_row = reader->intake->options.header_row;
    const char given[] = {question->delimiter, '\0'};
    char named = csv_line_named_delimiter(line->text);
    if (named != 0 && reader->intake->options.delimiter == 0) {
        question->delimiter = named;
    }
    bool is_above = header_row != READER_NO_HEADER && line->number < header_row;
    if (named != 0 || is_above || csv_line_has_only(line->text, " \"" CSV_DELIMITERS)) {
        question->sample.starts_with_comment = false;
        reader->start = reader->next;
        return;
    }
    bool is_comment = csv_line_is_comment(line->text, given[0] != 0 ? given : CSV_DELIMITERS);
    if (is_comment && line->number != header_row) {
        question->sample.starts_with_comment = header_row == 0 && line->text.data[0] != '`';
        reader->start = question->sample.starts_with_comment ? place : reader->next;
        return;
    }
    question->sample.starts_with_comment |= is_comment;
    reader->phase = SAMPLING;
    extend_sample(reader);
}

/* Reports the row as bad, with the intake's fault. */
static enum status reject_row(struct csv_reader *reader, uint64_t lines_down)
{
    uint64_t line = reader->start.number + lines_down;
    return reader->phase == IN_ROWS ? intake_reject(reader->intake, line)
                                    : intake_fail(reader->intake, line);
}

/* A quote that was never meant to open a cell swallows good rows, so they are read again; but only
 * once, or such quotes could make the work quadratic. `reached` is the line that showed the fault.
 */
static void abandon_row(struct csv_reader *reader, uint64_t reached)
{
    if (reader->row_is_open && reader->start.number >= reader->reread_below) {
        reader->reread_below = reached;
        reader->next = reader->second_line;
        reader->is_skipping_line = false;
    }
    reader->row_is_open = false;
}

static void preview_rows(struct csv_reader *reader, struct line_place from)
{
    struct csv_table *table = &reader->table;
    struct csv_sample sample = {text_between(reader, 0, MAX(reader->sample_end, from.offset)), from,
                                false};
    struct sampled_row sampled;
    while (csv_sample_next(&sample, reader->layout.delimiter, &reader->row, &sampled)) {
        for (size_t i = 0; i < MIN(reader->row.used, table->columns.count); i++) {
            csv_column_preview(&table->columns.items[i], &table->context,
                               csv_row_cell(&reader->row, i));
        }
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        csv_column_end_preview(&table->columns.items[i], &table->context);
    }
}

static enum status take_header(struct csv_reader *reader)
{
    struct intake *intake = reader->intake;
    if (text_has(buffer_bytes(&reader->row.text), '\0')) {
        return INTAKE_FAIL(intake, reader->start.number,
                           "the header has a NUL byte, so this is not text; check --encoding");
    }
    enum status status = csv_table_set_header(&reader->table, intake, reader->layout.delimiter,
                                              &reader->row, reader->start.number);
    if (status == STATUS_OK) {
        reader->next =
            intake->options.header_row == READER_NO_HEADER ? reader->start : reader->next;
        reader->phase = IN_ROWS;
        preview_rows(reader, reader->next);
    }
    return status;
}

static enum status take_row(struct csv_reader *reader)
{
    struct intake *intake = reader->intake;
    const struct csv_row *row = &reader->row;
    struct bytes text = text_between(reader, reader->start.offset, reader->next.offset);
    if (row->used == 0) {
        return STATUS_OK;
    }
    if (!utf8_is_valid(text)) {
        text = bytes_after(text, reader->start.after_cr && text.data[0] == '\n');
        return reject_row(reader, intake_blame_encoding(intake, text));
    }
    if (reader->phase == AT_HEADER) {
        return take_header(reader);
    }
    if (reader->start.number < reader->reread_below && csv_row_count(row) < reader->table.width) {
        return INTAKE_REJECT(intake, reader->start.number,
                             "this seems to be more of a quoted cell above, rather than a row");
    }
    return csv_table_is_header(&reader->table, row)
               ? STATUS_OK
               : csv_event_from_row(&reader->table, row, reader->start.number);
}

static enum status take_bad_quote(struct csv_reader *reader, uint64_t reached)
{
    /* Many programs write tabs with no quoting at all. */
    if (reader->layout.delimiter == '\t') {
        struct csv_line line;
        reader->next = reader->start;
        reader->row_is_open = false;
        csv_line_take(buffer_bytes(&reader->text), true, &reader->next, &line);
        text_take(&line.text, TEXT_BOM);
        reader->unquoted_below = reached;
        return csv_row_split(&reader->row, '\t', &line) == ROW_COMPLETE
                   ? take_row(reader)
                   : FAIL_NO_MEMORY(reader->intake->error);
    }
    if (reader->row_is_open) {
        error_set(&reader->intake->fault, STATUS_INVALID,
                  "a quote opens here, and the next one, on line %" PRIu64
                  ", does not end a cell; close the quote, and write a quote inside a cell twice",
                  reached);
    } else {
        error_set(&reader->intake->fault, STATUS_INVALID,
                  "text follows a closing quote; write a quote inside a quoted cell twice (\"\"), "
                  "or check --delimiter");
    }
    abandon_row(reader, reached);
    return reject_row(reader, 0);
}

static bool is_between_rows(struct csv_reader *reader, const struct csv_line *line)
{
    const char delimiters[] = {reader->layout.delimiter, '\0'};
    const struct csv_table *table = &reader->table;
    bool is_one_column = table->columns.count == 1;
    if (bytes_equal(line->text,
                    bytes_from_text("\x1a"))) { /* Windows' copy ends joined files so. */
        return true;
    }
    if (!csv_line_is_comment(line->text, is_one_column ? NULL : delimiters)) {
        return csv_line_named_delimiter(line->text) == delimiters[0] ||
               (line->number == table->header_line + 1 &&
                csv_line_is_rule(line->text, delimiters[0]));
    }
    bool could_be_row = line->text.data[0] != '`' && reader->phase == IN_ROWS &&
                        (is_one_column || text_has(line->text, delimiters[0]));
    if (could_be_row && !reader->warned_of_comment) {
        reader->warned_of_comment = true;
        intake_warn(
            reader->intake, line->number,
            "lines such as this are left out as comments; if it is a row, put quotes around "
            "its first cell");
    }
    return true;
}

/* JSON Lines with a bad first line would pass for a table of one column. */
static bool may_be_json(const struct csv_reader *reader)
{
    return reader->phase == AT_HEADER ||
           (reader->table.rows == 0 && reader->table.columns.count == 1 &&
            reader->intake->options.format == FORMAT_AUTO);
}

static enum status take_table_line(struct csv_reader *reader, struct csv_line line)
{
    enum row_state state;
    if (reader->row_is_open) {
        state = csv_row_continue(&reader->row, &line);
    } else {
        text_take(&line.text, TEXT_BOM); /* Files were joined. */
        if (reader->layout.header_is_comment) {
            reader->layout.header_is_comment = false;
            line.text = csv_line_uncomment(line.text);
        } else if (is_between_rows(reader, &line)) {
            return STATUS_OK;
        }
        if (may_be_json(reader) && csv_line_starts_json(line.text)) {
            return INTAKE_FAIL(reader->intake, line.number,
                               "this looks like JSON rather than a table; use --format json");
        }
        reader->second_line = reader->next;
        state = line.number < reader->unquoted_below
                    ? csv_row_split(&reader->row, '\t', &line)
                    : csv_row_start(&reader->row, reader->layout.delimiter, &line);
    }
    if (state == ROW_BAD_QUOTE) {
        return take_bad_quote(reader, line.number);
    }
    reader->row_is_open = state == ROW_OPEN;
    return state == ROW_NO_MEMORY  ? FAIL_NO_MEMORY(reader->intake->error)
           : state == ROW_COMPLETE ? take_row(reader)
                                   : STATUS_OK;
}

/* The line at `place` has made the sample or the row too long. */
static enum status take_long_line(struct csv_reader *reader, struct line_place place)
{
    struct intake *intake = reader->intake;
    if (reader->phase == SAMPLING) {
        settle(reader, place.offset);
        return STATUS_OK;
    }
    event_refuse_size(&intake->limits, &intake->fault);
    if (reader->row_is_open) {
        error_prefix(&intake->fault, "a quote opens here and is not closed, or ");
    }
    reader->next = place;
    reader->is_skipping_line = true;
    abandon_row(reader, place.number);
    enum status status = reject_row(reader, 0);
    reader->start = reader->next;
    return status;
}

static enum status take_line(struct csv_reader *reader, const struct csv_line *line,
                             struct line_place place)
{
    enum status status = STATUS_OK;
    if (reader->phase == BEFORE_TABLE) {
        take_line_before_table(reader, line, place);
    } else if (reader->phase == SAMPLING) {
        extend_sample(reader);
    } else {
        status = reader->is_skipping_line ? STATUS_OK : take_table_line(reader, *line);
        reader->is_skipping_line = false;
        reader->start = reader->row_is_open ? reader->start : reader->next;
    }
    return status;
}

static enum status take_lines(struct csv_reader *reader, bool at_end)
{
    buffer_text(&reader->text); /* For its NUL. */
    enum status status = reader->text.failed ? FAIL_NO_MEMORY(reader->intake->error) : STATUS_OK;
    while (status == STATUS_OK) {
        struct line_place place = reader->next;
        struct csv_line line;
        bool is_whole = csv_line_take(buffer_bytes(&reader->text), at_end, &reader->next, &line);
        size_t end = (size_t)(line.text.data - reader->text.data) + line.text.size;
        place.searched = 0;
        if (!reader->is_skipping_line &&
            end - reader->start.offset > intake_text_limit(reader->intake)) {
            status = take_long_line(reader, place);
        } else if (is_whole) {
            status = take_line(reader, &line, place);
        } else {
            break;
        }
    }
    return status;
}

/* Drops the text that is done with. */
static void compact(struct csv_reader *reader)
{
    if (reader->is_skipping_line) {
        reader->next.offset = reader->text.size;
        reader->next.searched = 0;
        reader->next.after_cr = false;
        reader->start = reader->next;
    }
    size_t done = reader->start.offset;
    text_drop_start(&reader->text, done);
    reader->start.offset = reader->start.searched = 0;
    reader->next.offset -= done;
    reader->second_line.offset -= reader->row_is_open ? done : 0;
    reader->sample_end -= MIN(reader->sample_end, done);
}

enum status csv_reader_push(struct csv_reader *reader, struct bytes text)
{
    buffer_append(&reader->text, text);
    enum status status = take_lines(reader, false);
    if (status == STATUS_OK) {
        compact(reader);
    }
    return status;
}

static enum status check_for_rows(struct csv_reader *reader)
{
    struct intake *intake = reader->intake;
    uint64_t header_row = intake->options.header_row;
    if (reader->phase != IN_ROWS && header_row != 0 && header_row != READER_NO_HEADER) {
        return INTAKE_FAIL(intake, MAX(reader->next.number - 1, 1),
                           "the input ends here, with no header; check --header-row");
    }
    if (reader->phase == IN_ROWS && reader->table.rows == 0 && intake->skipped == 0) {
        intake_warn(intake, reader->table.header_line,
                    "this is taken as a table's header, and no rows follow it");
    }
    return STATUS_OK;
}

enum status csv_reader_finish(struct csv_reader *reader)
{
    enum status status = take_lines(reader, true);
    if (status == STATUS_OK && reader->phase == SAMPLING) {
        settle(reader, reader->text.size);
        status = take_lines(reader, true);
    }
    while (status == STATUS_OK && reader->row_is_open) {
        error_set(
            &reader->intake->fault, STATUS_INVALID,
            "a quote opens here and is never closed: it is a stray, or the input is cut short");
        abandon_row(reader, reader->next.number);
        status = reject_row(reader, 0);
        reader->start = reader->next;
        status = status == STATUS_OK ? take_lines(reader, true) : status;
    }
    return status == STATUS_OK ? check_for_rows(reader) : status;
}
