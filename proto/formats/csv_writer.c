#include "proto/formats/csv_writer.h"

#include <inttypes.h>
#include <math.h>

#include "proto/base/interner.h"
#include "proto/base/number.h"
#include "proto/formats/csv_cell.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/json.h"

#define HELD_BYTES_MAX MIB
#define PATHS_BYTES_MAX (4 * MIB)
enum {
    PATHS_MAX = 16384, /* As many columns as a spreadsheet has. */
    HELD_ROWS_MAX = 1000,
    WARNINGS_MAX = 20
};

struct held_cell {
    uint32_t column; /* Or ROW_END, whose text is the row's meta cells. */
    size_t end;      /* Of its text, which follows that of the one before. */
};
#define ROW_END INTERNER_NONE

struct csv_writer {
    struct csv_writer_options options;
    struct interner paths;  /* The columns, then the paths that have been warned of. */
    uint32_t column_count;  /* Once the header is written. */
    uint32_t likely_column; /* Like events have their paths in the same order. */
    bool has_header;
    bool names_elements; /* A column that was asked for may be inside a list. */
    unsigned warnings;
    ARRAY(struct held_cell) held; /* The rows that wait. */
    struct buffer held_text;
    size_t held_rows;
    ARRAY(struct bytes) cells; /* Of the row being written. */
    struct buffer path;
    struct buffer json;
    bool failed;
};

struct csv_writer *csv_writer_new(const struct csv_writer_options *options)
{
    struct csv_writer *writer = calloc(1, sizeof *writer);
    if (writer == NULL) {
        return NULL;
    }
    writer->options = *options;
    writer->paths.seed = (uintptr_t)writer;
    for (size_t i = 0; i < options->column_count; i++) {
        writer->names_elements |= strchr(options->columns[i], '[') != NULL;
        if (interner_add(&writer->paths, bytes_from_text(options->columns[i])) == INTERNER_NONE) {
            csv_writer_free(writer);
            return NULL;
        }
    }
    return writer;
}

void csv_writer_free(struct csv_writer *writer)
{
    if (writer == NULL) {
        return;
    }
    interner_release(&writer->paths);
    ARRAY_RELEASE(&writer->held);
    buffer_release(&writer->held_text);
    ARRAY_RELEASE(&writer->cells);
    buffer_release(&writer->path);
    buffer_release(&writer->json);
    free(writer);
}

static inline void hold_cell(struct csv_writer *writer, uint32_t column)
{
    struct held_cell cell = {column, writer->held_text.size};
    writer->failed |= !ARRAY_PUSH(&writer->held, cell) || writer->json.failed;
}

static void write_cell(struct csv_writer *writer, const struct names *names,
                       const struct value *value)
{
    bool is_nothing =
        value->type == VALUE_NULL ||
        (value->type == VALUE_DOUBLE && !isfinite(value->real) && value->bytes.size == 0);
    if (value->type == VALUE_STRING) {
        csv_cell_write(&writer->held_text, value->bytes);
    } else if (value->type == VALUE_LIST || value->type == VALUE_OBJECT) {
        buffer_clear(&writer->json);
        json_write_value(&writer->json, names, value);
        csv_cell_write(&writer->held_text, buffer_bytes(&writer->json));
    } else if (!is_nothing) {
        json_write_value(&writer->held_text, names, value);
    }
}

static void warn_of_path(struct csv_writer *writer, struct bytes path)
{
    if (writer->options.warning == NULL || writer->warnings > WARNINGS_MAX) {
        return;
    }
    struct error warning;
    error_set(&warning, STATUS_OK,
              "the CSV header has no column for \"%s\", so it is left out%s; name the columns with "
              "--columns, or use --format jsonl",
              excerpt_of(path).text,
              writer->warnings++ == WARNINGS_MAX ? ", as are any more from here on" : "");
    writer->options.warning(writer->options.context, warning.message);
}

static bool has_room_for(const struct csv_writer *writer, struct bytes path)
{
    return interner_count(&writer->paths) < PATHS_MAX &&
           writer->paths.text.size + path.size <= PATHS_BYTES_MAX;
}

static uint32_t find_path(struct csv_writer *writer, struct bytes path)
{
    uint32_t number = writer->likely_column;
    if (number >= interner_count(&writer->paths) ||
        !bytes_equal(interner_get(&writer->paths, number), path)) {
        number = interner_find(&writer->paths, path);
    }
    writer->likely_column = number == INTERNER_NONE ? writer->likely_column : number + 1;
    return number;
}

/* The path's column, or INTERNER_NONE. */
static uint32_t column_for(struct csv_writer *writer, struct bytes path, bool has_value)
{
    uint32_t number = find_path(writer, path);
    if (number == INTERNER_NONE && writer->options.column_count == 0 &&
        (has_value || !writer->has_header)) {
        bool has_room = has_room_for(writer, path);
        if (has_room) {
            number = interner_add(&writer->paths, path);
            writer->failed |= number == INTERNER_NONE;
        }
        if (has_value && (writer->has_header || !has_room)) {
            warn_of_path(writer, path);
        }
    }
    return writer->has_header && number >= writer->column_count ? INTERNER_NONE : number;
}

static void hold_value(struct csv_writer *writer, const struct names *names, struct bytes path,
                       const struct value *value)
{
    uint32_t column = column_for(writer, path, value->type != VALUE_NULL);
    if (column != INTERNER_NONE) {
        write_cell(writer, names, value);
        hold_cell(writer, column);
    }
}

static void hold_member(struct csv_writer *writer, const struct names *names,
                        const struct value *value);

/* `path` holds what comes before each member's key. */
static void hold_members(struct csv_writer *writer, const struct names *names, struct bytes members)
{
    size_t prefix_size = writer->path.size;
    uint32_t key;
    struct value value;
    while (event_next_member(&members, &key, &value)) {
        if (prefix_size == 0 && value.type != VALUE_LIST && value.type != VALUE_OBJECT) {
            hold_value(writer, names, names_get(names, key), &value); /* Its key is its path. */
        } else {
            buffer_append(&writer->path, names_get(names, key));
            hold_member(writer, names, &value);
            writer->path.size = prefix_size;
        }
    }
}

static void hold_elements(struct csv_writer *writer, const struct names *names,
                          struct bytes elements)
{
    size_t prefix_size = writer->path.size;
    struct value value;
    for (size_t place = 0; event_next_element(&elements, &value); place++) {
        buffer_print(&writer->path, "[%zu]", place);
        hold_member(writer, names, &value);
        writer->path.size = prefix_size;
    }
}

static void hold_member(struct csv_writer *writer, const struct names *names,
                        const struct value *value)
{
    struct bytes path = buffer_bytes(&writer->path);
    bool has_members = value->type == VALUE_OBJECT && value->bytes.size > 0;
    /* An object is written whole only if its own path has a column. */
    if (!has_members || interner_find(&writer->paths, path) != INTERNER_NONE) {
        hold_value(writer, names, path, value);
    }
    if (has_members) {
        buffer_append_u8(&writer->path, '.');
        hold_members(writer, names, value->bytes);
    } else if (value->type == VALUE_LIST && writer->names_elements) {
        hold_elements(writer, names, value->bytes);
    }
}

/* An event that came from a table has every column in its names, in order, even those it lacks. */
static void add_names_as_columns(struct csv_writer *writer, const struct event *event)
{
    struct bytes members = event->members;
    uint32_t key;
    struct value value;
    while (event_next_member(&members, &key, &value)) {
        if (value.type == VALUE_LIST || value.type == VALUE_OBJECT) {
            return; /* Some of the names are of nested members. */
        }
    }
    for (uint32_t i = 0; i < names_count(event->names); i++) {
        column_for(writer, names_get(event->names, i), false);
    }
}

static void end_row(struct csv_writer *writer, const struct csv_meta *meta)
{
    if (writer->options.with_meta) {
        buffer_clear(&writer->json);
        for (size_t i = 0; i < meta->matched_count; i++) {
            buffer_append_text(&writer->json, i > 0 ? " " : "");
            number_write_integer(&writer->json, (int64_t)meta->matched[i]);
        }
        number_write_integer(&writer->held_text, (int64_t)meta->position);
        buffer_append_u8(&writer->held_text, ',');
        buffer_append(&writer->held_text, buffer_bytes(&writer->json));
    }
    hold_cell(writer, ROW_END);
    writer->failed |= writer->held_text.failed || writer->path.failed;
    writer->likely_column = 0;
}

static void write_header(struct csv_writer *writer, struct buffer *out)
{
    bool with_meta = writer->options.with_meta;
    writer->has_header = true;
    writer->column_count = interner_count(&writer->paths);
    buffer_append_text(out, with_meta ? "position,matched" : "");
    for (uint32_t i = 0; i < writer->column_count; i++) {
        struct bytes path = interner_get(&writer->paths, i);
        writer->failed |= !ARRAY_PUSH(&writer->cells, (struct bytes){0});
        bool is_taken = with_meta && (bytes_equal(path, bytes_from_text("position")) ||
                                      bytes_equal(path, bytes_from_text("matched")));
        buffer_append_text(out, i > 0 || with_meta ? "," : "");
        buffer_append_text(out, is_taken ? "event." : "");
        csv_cell_write(out, path);
    }
    buffer_append_u8(out, '\n');
}

/* Writes `cells`, and empties them. */
static void write_row(struct csv_writer *writer, struct buffer *out, struct bytes meta)
{
    size_t start = out->size;
    buffer_append(out, meta);
    for (uint32_t i = 0; i < writer->column_count; i++) {
        if (i > 0 || writer->options.with_meta) {
            buffer_append_u8(out, ',');
        }
        buffer_append(out, writer->cells.items[i]);
        writer->cells.items[i].size = 0;
    }
    if (out->size == start) { /* A blank line would not count as a row. */
        buffer_append_text(out, "\"\"");
    }
    buffer_append_u8(out, '\n');
}

enum status csv_writer_flush(struct csv_writer *writer, struct buffer *out, struct error *error)
{
    if (!writer->has_header && (writer->held.count > 0 || writer->options.column_count > 0)) {
        write_header(writer, out);
    }
    size_t start = 0;
    for (size_t i = 0; i < writer->held.count && !writer->failed; i++) {
        struct held_cell cell = writer->held.items[i];
        struct bytes text = bytes_after(bytes_of(writer->held_text.data, cell.end), start);
        start = cell.end;
        if (cell.column == ROW_END) {
            write_row(writer, out, text);
        } else {
            writer->cells.items[cell.column] = text;
        }
    }
    buffer_clear(&writer->held_text);
    writer->held.count = writer->held_rows = 0;
    return writer->failed || out->failed ? FAIL_NO_MEMORY(error) : STATUS_OK;
}

enum status csv_writer_add(struct csv_writer *writer, struct buffer *out, const struct event *event,
                           const struct csv_meta *meta, struct error *error)
{
    if (interner_count(&writer->paths) == 0) {
        add_names_as_columns(writer, event);
    }
    hold_members(writer, event->names, event->members);
    end_row(writer, meta);
    size_t held_bytes =
        writer->held_text.size + 2 * writer->held.count; /* Empty cells count too. */
    bool is_due = writer->has_header || writer->options.column_count > 0 ||
                  ++writer->held_rows >= HELD_ROWS_MAX || held_bytes >= HELD_BYTES_MAX ||
                  writer->failed;
    return is_due ? csv_writer_flush(writer, out, error) : STATUS_OK;
}
