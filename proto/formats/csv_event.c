#include "proto/formats/csv_event.h"

#include <inttypes.h>

#include "proto/event/validate.h"
#include "proto/formats/text.h"

static enum status reject_long_row(struct csv_table *table, const struct csv_row *row,
                                   uint64_t line)
{
    bool has_commas = table->context.delimiter == ',';
    return INTAKE_REJECT(table->context.intake, line,
                         "the row has %zu cells, but line %" PRIu64
                         " gives the table %zu; put quotes around a cell that holds the delimiter, "
                         "or check --delimiter%s and --header-row",
                         row->used, table->header_line, table->columns.count,
                         has_commas && table->columns.count == 1 ? ", --decimal" : "");
}

/* After the second row: several columns have turned from text to numbers, and none began as one. */
static void warn_of_units(const struct csv_table *table)
{
    size_t turned = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct csv_column *column = &table->columns.items[i];
        turned += column->has_numbers && column->first_text_line == table->first_row_line;
    }
    if (turned > 1 && !table->first_row_has_numbers) {
        intake_warn(table->context.intake, table->first_row_line,
                    "this has no numbers, unlike the next row, and is read as an event; remove it "
                    "if it holds units, or use --header-row if it is the header");
    }
}

/* After the first row. Spaces are too common in text to be taken for a delimiter unasked. */
static void warn_of_spaces(const struct csv_table *table, struct bytes cell)
{
    const struct csv_column *column = &table->columns.items[0];
    const uint8_t *space = memrchr(cell.data, ' ', cell.size);
    if (table->columns.count == 1 && column->text_cells > 0 && text_has(column->name, ' ') &&
        space != NULL && cell_is_number(bytes_after(cell, (size_t)(space - cell.data) + 1))) {
        intake_warn(
            table->context.intake, table->header_line,
            "this is read as one column; if spaces separate several, use --delimiter space");
    }
}

static void warn_of_odd_start(struct csv_table *table, const struct csv_row *row, uint64_t line)
{
    if (table->first_row_line != 0) {
        warn_of_units(table);
        return;
    }
    table->first_row_line = line;
    for (size_t i = 0; i < row->used; i++) {
        table->first_row_has_numbers |= table->columns.items[i].has_numbers;
    }
    warn_of_spaces(table, csv_row_cell(row, 0));
}

static void warn_of_odd_row(struct csv_table *table, const struct csv_row *row, uint64_t line)
{
    struct intake *intake = table->context.intake;
    struct bytes first = csv_row_cell(row, 0);
    if (csv_row_count(row) < table->width && !table->warned_of_short_row) {
        table->warned_of_short_row = true;
        intake_warn(intake, line,
                    "the row that starts \"%s\" has %zu of the header's %zu cells; short rows are "
                    "read with the rest missing",
                    excerpt_of(first).text, csv_row_count(row), table->width);
    }
    text_take_last(&first, ":");
    if (!table->warned_of_totals && table->rows > 1 &&
        (text_equals_any_case(first, "total") || text_equals_any_case(first, "totals") ||
         text_equals_any_case(first, "grand total"))) {
        table->warned_of_totals = true;
        intake_warn(intake, line,
                    "this looks like a row of totals, and is read as an event; remove it if it is "
                    "not one");
    }
}

static enum status build_event(struct csv_table *table, const struct csv_row *row,
                               struct event *event)
{
    struct intake *intake = table->context.intake;
    uint64_t attributes = 0;
    event_builder_clear(intake->builder);
    for (size_t i = 0; i < row->used; i++) {
        struct csv_column *column = &table->columns.items[i];
        struct value value;
        if (!csv_column_read(column, &table->context, csv_row_cell(row, i), &value)) {
            return FAIL_NO_MEMORY(&intake->fault);
        }
        if (value.type == VALUE_NULL) {
            continue;
        }
        if (++attributes > intake->limits.event_attributes) {
            return event_refuse_attributes(&intake->limits, &intake->fault);
        }
        if (column->is_unnamed) {
            column->is_unnamed = false;
            intake_warn(intake, table->context.line,
                        "column %zu has no name in the header, so it is called \"%s\"", i + 1,
                        excerpt_of(column->name).text);
        }
        event_builder_key(intake->builder, column->name);
        event_builder_put(intake->builder, value);
    }
    enum status status = event_builder_finish(intake->builder, event, &intake->fault);
    if (status == STATUS_OK &&
        (event->members.size > intake->limits.event_bytes ||
         names_encoded(event->names).size > intake->limits.event_bytes + NAMES_SHARED_BYTES)) {
        return event_refuse_size(&intake->limits, &intake->fault);
    }
    return status;
}

enum status csv_event_from_row(struct csv_table *table, const struct csv_row *row, uint64_t line)
{
    struct intake *intake = table->context.intake;
    struct event event;
    table->context.line = line;
    table->rows++;
    if (row->used > table->columns.count) {
        return reject_long_row(table, row, line);
    }
    if (build_event(table, row, &event) != STATUS_OK) {
        return intake_reject(intake, line);
    }
    if (table->rows <= 2) {
        warn_of_odd_start(table, row, line);
    }
    warn_of_odd_row(table, row, line);
    return intake_event(intake, &event, line);
}
