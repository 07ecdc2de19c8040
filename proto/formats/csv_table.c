#include "proto/formats/csv_table.h"

#include <inttypes.h>

#include "proto/event/validate.h"
#include "proto/formats/text.h"

/* A sparse table may have more columns than any one event has attributes. */
enum {
    COLUMNS_PER_ATTRIBUTE = 16
};

void csv_table_release(struct csv_table *table)
{
    interner_release(&table->names);
    ARRAY_RELEASE(&table->columns);
    buffer_release(&table->header);
}

static bool has_header(const struct csv_table *table)
{
    return table->context.intake->options.header_row != READER_NO_HEADER;
}

static struct bytes written_name(const struct csv_table *table, const struct csv_row *row,
                                 size_t column)
{
    return has_header(table) ? text_trim(csv_row_cell(row, column)) : bytes_of("", 0);
}

/* Adds STEM_N for the first N from `*suffix` that is free, and returns its number. */
static uint32_t add_free_name(struct interner *names, struct bytes stem, size_t *suffix)
{
    struct buffer name = {0};
    buffer_append(&name, stem);
    size_t stem_size = name.size;
    do {
        name.size = stem_size;
        buffer_print(&name, "_%zu", (*suffix)++);
    } while (!name.failed && interner_find(names, buffer_bytes(&name)) != INTERNER_NONE);
    uint32_t number = name.failed ? INTERNER_NONE : interner_add(names, buffer_bytes(&name));
    buffer_release(&name);
    return number;
}

struct naming {
    uint32_t number;    /* Of this column's name. */
    size_t next_suffix; /* For repeats of the name that has this place as its number. */
};

/* Written names come first, so that a name made up for an empty or repeated one never takes one. */
static bool number_names(struct csv_table *table, const struct csv_row *row, struct naming *namings)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        struct bytes name = written_name(table, row, i);
        namings[i].number = name.size == 0 ? 0 : interner_add(&table->names, name);
        if (namings[i].number == INTERNER_NONE) {
            return false;
        }
    }
    size_t blank_suffix = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        struct bytes name = written_name(table, row, i);
        size_t *suffix = &namings[namings[i].number].next_suffix;
        if (name.size == 0) {
            blank_suffix = MAX(blank_suffix, i + 1);
            namings[i].number =
                add_free_name(&table->names, bytes_from_text("column"), &blank_suffix);
        } else if (*suffix == 0) {
            *suffix = 2;
        } else {
            namings[i].number = add_free_name(&table->names, name, suffix);
        }
        if (namings[i].number == INTERNER_NONE) {
            return false;
        }
    }
    return true;
}

static bool name_columns(struct csv_table *table, const struct csv_row *row)
{
    struct naming *namings = calloc(table->columns.count, sizeof *namings);
    bool is_named = namings != NULL && number_names(table, row, namings);
    bool warned = false;
    for (size_t i = 0; is_named && i < table->columns.count; i++) {
        struct bytes written = written_name(table, row, i);
        struct bytes name = interner_get(&table->names, namings[i].number);
        table->columns.items[i] =
            (struct csv_column){.name = name, .is_unnamed = written.size == 0 && has_header(table)};
        if (written.size > 0 && written.size != name.size && !warned) {
            warned = true;
            intake_warn(table->context.intake, table->header_line,
                        "the header repeats \"%s\", so column %zu is called \"%s\"",
                        excerpt_of(written).text, i + 1, excerpt_of(name).text);
        }
    }
    free(namings);
    return is_named;
}

static void mark_text_columns(struct csv_table *table)
{
    struct intake *intake = table->context.intake;
    for (size_t i = 0; i < intake->options.text_columns.count; i++) {
        struct bytes wanted = text_trim(bytes_from_text(intake->options.text_columns.items[i]));
        size_t column = 0;
        while (column < table->columns.count &&
               !bytes_equal(table->columns.items[column].name, wanted)) {
            column++;
        }
        if (column < table->columns.count) {
            table->columns.items[column].is_text = true;
        } else {
            intake_warn(intake, table->header_line,
                        "--text names \"%s\", but no column is spelt so", excerpt_of(wanted).text);
        }
    }
}

/* A table with no header would lose its first row, and give the rest nonsense for names. */
static enum status check_for_values(struct csv_table *table, const struct csv_row *row)
{
    struct intake *intake = table->context.intake;
    struct bytes example = {0};
    bool has_words = false;
    for (size_t i = 0; i < row->used; i++) {
        struct bytes name = written_name(table, row, i);
        struct date_style style;
        bool is_value = cell_is_number(name) || cell_date_kind(name, &style) != DATE_NONE;
        example = is_value && example.size == 0 ? name : example;
        has_words |= !is_value && name.size > 0;
    }
    if (example.size > 0 && !has_words) {
        return INTAKE_FAIL(intake, table->header_line,
                           "this row has values such as \"%s\" where a header has names; use "
                           "--header-row 0 if there is no header, or --header-row %" PRIu64
                           " if this is it",
                           excerpt_of(example).text, table->header_line);
    }
    if (example.size > 0) {
        intake_warn(intake, table->header_line,
                    "\"%s\" is taken as a column's name; confirm that with --header-row %" PRIu64
                    ", or use --header-row 0 if there is no header",
                    excerpt_of(example).text, table->header_line);
    }
    return STATUS_OK;
}

/* Events then share one table, in the header's order, whichever cells they lack. */
static void share_names(struct csv_table *table)
{
    struct event_builder *builder = table->context.intake->builder;
    for (size_t i = 0; i < table->width; i++) {
        event_builder_key(builder, table->columns.items[i].name);
        event_builder_put(builder, value_null());
    }
}

enum status csv_table_set_header(struct csv_table *table, struct intake *intake, char delimiter,
                                 const struct csv_row *row, uint64_t line)
{
    const struct limits *limits = &intake->limits;
    size_t columns_max = COLUMNS_PER_ATTRIBUTE * limits->event_attributes;
    table->context = (struct cell_context){.intake = intake, .delimiter = delimiter};
    table->names.seed = (uintptr_t)table;
    table->header_line = line;
    table->width = row->used;
    if (row->used > columns_max) {
        event_refuse_attributes(limits, &intake->fault);
        return intake_fail(intake, line);
    }
    size_t count = MIN(csv_row_count(row), columns_max);
    for (size_t i = 0; i < row->used; i++) {
        buffer_append_sized(&table->header, csv_row_cell(row, i));
    }
    if (table->header.failed || !ARRAY_RESERVE(&table->columns, count)) {
        return FAIL_NO_MEMORY(intake->error);
    }
    table->columns.count = count;
    if (!name_columns(table, row)) {
        return FAIL_NO_MEMORY(intake->error);
    }
    mark_text_columns(table);
    share_names(table);
    return intake->options.header_row == 0 ? check_for_values(table, row) : STATUS_OK;
}

bool csv_table_is_header(const struct csv_table *table, const struct csv_row *row)
{
    /* In one column of words, the column's name may well be one of them. */
    const struct csv_column *first = &table->columns.items[0];
    if (row->used != table->width || !has_header(table) ||
        (table->width == 1 && !first->has_numbers)) {
        return false;
    }
    struct cursor header = cursor_over(buffer_bytes(&table->header));
    for (size_t i = 0; i < row->used; i++) {
        if (!bytes_equal(cursor_sized(&header), csv_row_cell(row, i))) {
            return false;
        }
    }
    return true;
}
