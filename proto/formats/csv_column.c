#include "proto/formats/csv_column.h"

#include <inttypes.h>

#include "proto/formats/numeral.h"
#include "proto/formats/text.h"

/* A column that shows no date in this many cells of text is not searched for more. */
enum {
    DATE_SEARCH_CELLS = 32
};

#define NAME(column) excerpt_of((column)->name).text
#define NAME_ARGUMENT(column) excerpt_as_argument((column)->name).text

static struct bytes spelt(const struct cell_context *context)
{
    return bytes_of(context->spelling.text, context->spelling.size);
}

/* Between commas, "1,2" is a list unless the table has shown no decimal point. */
static bool allows_decimal_comma(const struct cell_context *context, const struct spelling *number)
{
    return context->delimiter != ',' ||
           (!context->has_decimal_points && (number->has_mark || context->has_decimal_commas));
}

enum reading {
    READS_NEITHER_WAY,
    READS_WITH_POINT,
    READS_WITH_COMMA,
    READS_TWO_WAYS,
    READS_ALIKE, /* It has no point or comma. */
};

static enum reading reading_of(const struct cell_context *context, struct bytes cell)
{
    struct spelling number;
    bool with_point = cell_number_spell(cell, '.', &number);
    if (with_point && !number.depends_on_mark) {
        return READS_ALIKE;
    }
    if (!cell_number_spell(cell, ',', &number)) {
        return with_point ? READS_WITH_POINT : READS_NEITHER_WAY;
    }
    if (with_point) {
        return READS_TWO_WAYS;
    }
    return allows_decimal_comma(context, &number) ? READS_WITH_COMMA : READS_NEITHER_WAY;
}

/* The mark that a reading proves, or 0. */
static char note_proof(struct cell_context *context, enum reading reading)
{
    context->has_decimal_points |= reading == READS_WITH_POINT;
    context->has_decimal_commas |= reading == READS_WITH_COMMA;
    return (char)(reading == READS_WITH_POINT ? '.' : reading == READS_WITH_COMMA ? ',' : 0);
}

void csv_column_preview(struct csv_column *column, struct cell_context *context, struct bytes cell)
{
    if (!column->is_text && column->mark == 0) {
        column->mark = note_proof(context, reading_of(context, text_trim(cell)));
    }
}

void csv_column_end_preview(struct csv_column *column, struct cell_context *context)
{
    if (column->mark == ',' && context->delimiter == ',' && context->has_decimal_points) {
        column->mark = 0;
        context->has_decimal_commas = false;
    }
}

static char choose_mark(struct csv_column *column, struct cell_context *context, struct bytes cell)
{
    if (context->has_decimal_points != context->has_decimal_commas) {
        return context->has_decimal_points ? '.' : ',';
    }
    /* Semicolons are the habit of places that write decimal commas. */
    bool has_comma = text_has(cell, ',');
    bool has_semicolons = context->delimiter == ';';
    char mark = has_comma && has_semicolons ? ',' : '.';
    if ((has_comma || has_semicolons || context->has_decimal_commas) &&
        cell_number_spell(cell, mark, &context->spelling)) {
        column->warned_of_mark = true;
        intake_warn(context->intake, context->line,
                    "\"%s\" in column \"%s\" can be read two ways, and is taken as %.*s; say which "
                    "with --decimal point or --decimal comma",
                    excerpt_of(cell).text, NAME(column), BYTES_PRINT(spelt(context)));
    }
    return mark;
}

/* For a cell that the column's own mark does not explain. */
static bool spell_with_new_mark(struct csv_column *column, struct cell_context *context,
                                struct bytes cell)
{
    enum reading reading = reading_of(context, cell);
    char mark = note_proof(context, reading);
    if (reading == READS_TWO_WAYS) {
        mark = choose_mark(column, context, cell);
    }
    if (mark == 0) {
        return false;
    }
    if (column->mark != 0 && !column->warned_of_mark) {
        column->warned_of_mark = true;
        intake_warn(context->intake, context->line,
                    "\"%s\" in column \"%s\" has a decimal %s, unlike the rows above; say which is "
                    "meant with --decimal point or --decimal comma",
                    excerpt_of(cell).text, NAME(column), mark == '.' ? "point" : "comma");
    }
    column->mark = mark;
    return cell_number_spell(cell, mark, &context->spelling);
}

/* Most numbers are written as JSON would, in a column that leaves no doubt of its mark. Of those,
 * spell_number would only make a copy. */
static bool is_plain_number(const struct csv_column *column, const struct cell_context *context,
                            struct bytes cell)
{
    char given = context->intake->options.decimal;
    bool fits = cell.size <= CELL_NUMBER_BYTES_MAX;
    text_take(&cell, "-");
    struct bytes whole = text_take_digits(&cell);
    if (!fits || whole.size == 0 || (whole.size > 1 && whole.data[0] == '0')) {
        return false;
    }
    return cell.size == 0 || ((given != 0 ? given : column->mark) == '.' && text_take(&cell, ".") &&
                              text_take_digits(&cell).size > 0 && cell.size == 0);
}

/* Leaves the number in the context's spelling. */
static bool spell_number(struct csv_column *column, struct cell_context *context, struct bytes cell)
{
    struct spelling *spelling = &context->spelling;
    char given = context->intake->options.decimal;
    if (given != 0) {
        return cell_number_spell(cell, given, spelling);
    }
    bool is_plain = cell_number_spell(cell, column->mark == ',' ? ',' : '.', spelling) &&
                    (column->mark != 0 || !spelling->depends_on_mark);
    if (!is_plain && !spell_with_new_mark(column, context, cell)) {
        return false;
    }
    if (column->mark == ',' && context->delimiter == ',' && spelling->has_mark &&
        !context->warned_of_commas) {
        context->warned_of_commas = true;
        intake_warn(context->intake, context->line,
                    "\"%s\" in column \"%s\" is taken as %.*s; confirm that with --decimal comma, "
                    "or keep it as written with --text %s",
                    excerpt_of(cell).text, NAME(column), BYTES_PRINT(spelt(context)),
                    NAME_ARGUMENT(column));
    }
    return true;
}

static void warn_of_mixing(struct csv_column *column, struct cell_context *context)
{
    struct bytes text = bytes_from_text(column->first_text.text);
    bool is_word = !text_is_digit(text.data[0]) && !cell_is_dressed_number(text);
    column->warned_of_text = true;
    intake_warn(context->intake, context->line,
                "column \"%s\" mixes numbers and text (\"%s\" on line %" PRIu64
                "), and no comparison matches both; use %s%s%s--text %s to keep it all as text",
                NAME(column), column->first_text.text, column->first_text_line,
                is_word ? "--null " : "", is_word ? excerpt_as_argument(text).text : "",
                is_word ? " if that means missing, or " : "", NAME_ARGUMENT(column));
}

static void check_dates(struct csv_column *column, struct cell_context *context, struct bytes cell)
{
    struct date_style style;
    enum date_kind kind = cell_date_kind(cell, &style);
    if (kind == DATE_NONE || (kind == DATE_ORDERED && date_style_merge(&column->dates, &style))) {
        return;
    }
    column->warned_of_text = true;
    intake_warn(
        context->intake, context->line,
        "column \"%s\" has dates that will not compare in order, since they are text and "
        "\"%s\" %s; write them all like 2023-04-13T09:05:00Z, or accept them with --text %s",
        NAME(column), excerpt_of(cell).text,
        kind == DATE_ORDERED ? "has another zone or spelling than those above"
                             : "is not year first with padded fields",
        NAME_ARGUMENT(column));
}

static void note_text(struct csv_column *column, struct cell_context *context, struct bytes cell)
{
    bool is_first = column->text_cells++ == 0;
    if (is_first) {
        column->first_text = excerpt_of(cell);
        column->first_text_line = context->line;
    }
    if (column->has_numbers) {
        warn_of_mixing(column, context);
    } else if (is_first && (cell_is_number(cell) || cell_is_dressed_number(cell))) {
        column->warned_of_text = true;
        intake_warn(context->intake, context->line,
                    "\"%s\" in column \"%s\" is text, so no comparison with a number matches it; "
                    "%s, or accept it with --text %s",
                    column->first_text.text, NAME(column),
                    cell_is_number(cell) ? "check --decimal" : "save it as a plain number",
                    NAME_ARGUMENT(column));
    } else if (column->text_cells <= DATE_SEARCH_CELLS || column->dates.separator != 0) {
        check_dates(column, context, cell);
    }
}

static bool is_null_word(const struct reader_options *options, struct bytes cell)
{
    for (size_t i = 0; i < options->null_words.count; i++) {
        if (bytes_equal(cell, bytes_from_text(options->null_words.items[i]))) {
            return true;
        }
    }
    return false;
}

bool csv_column_read(struct csv_column *column, struct cell_context *context, struct bytes cell,
                     struct value *value)
{
    struct bytes bare = text_trim(cell);
    if (bare.size == 0 || is_null_word(&context->intake->options, bare)) {
        *value = value_null();
        return true;
    }
    *value = (struct value){.type = VALUE_STRING, .bytes = cell}; /* In place, as a copy stalls. */
    if (column->is_text) {
        return true;
    }
    bool is_plain = is_plain_number(column, context, bare);
    if (is_plain || (!text_is_letter(bare.data[0]) && spell_number(column, context, bare))) {
        column->has_numbers = true;
        if (column->text_cells > 0 && !column->warned_of_text) {
            warn_of_mixing(column, context);
        }
        return numeral_value(is_plain ? bare : spelt(context), value);
    }
    if (text_equals_any_case(bare, "true") || text_equals_any_case(bare, "false")) {
        *value = value_boolean(text_equals_any_case(bare, "true"));
    } else if (!column->warned_of_text) {
        note_text(column, context, bare);
    }
    return true;
}
