#include "proto/formats/csv_layout.h"

#include "proto/formats/cell_date.h"
#include "proto/formats/cell_number.h"
#include "proto/formats/text.h"

/* A row, as one delimiter cuts it. */
struct shape {
    struct sampled_row at;
    size_t cells;
    size_t used; /* Up to the last that is filled. */
    size_t filled;
    size_t values;  /* Numbers, dates and booleans. */
    size_t numbers; /* Other than years, which are often the names of columns. */
    bool starts_with_value;
    bool starts_with_label; /* Such as "Exported:". */
    bool starts_with_hash;
};

struct survey {
    struct shape shapes[CSV_SAMPLE_LINES];
    size_t count;
    size_t first; /* 1 if row 0 is a comment. */
    size_t header;
    bool awaits_row; /* Some likely delimiter leaves the last row inside a quote. */
};

bool csv_sample_next(struct csv_sample *sample, char delimiter, struct csv_row *row,
                     struct sampled_row *sampled)
{
    const char delimiters[] = {delimiter, '\0'};
    struct csv_line line;
    *sampled = (struct sampled_row){.place = sample->place};
    for (; csv_line_take(sample->text, true, &sample->place, &line);
         sampled->place = sample->place) {
        if (sample->starts_with_comment) {
            line.text = csv_line_uncomment(line.text);
            sample->starts_with_comment = false;
        } else if (csv_line_is_comment(line.text, delimiters)) {
            continue;
        }
        enum row_state state = csv_row_start(row, delimiter, &line);
        for (struct csv_line next;
             state == ROW_OPEN && csv_line_take(sample->text, true, &sample->place, &next);) {
            state = csv_row_continue(row, &next);
        }
        if (state == ROW_BAD_QUOTE) { /* Unless they are tabs, it is likely the wrong delimiter. */
            state = csv_row_split(row, delimiter == '\t' ? '\t' : '\0', &line);
        }
        if (state != ROW_COMPLETE || row->used > 0) {
            return state == ROW_COMPLETE;
        }
        sampled->after_blank = true;
    }
    return false;
}

static bool is_year(struct bytes cell)
{
    return cell.size == 4 && (text_take(&cell, "19") || text_take(&cell, "20")) &&
           text_take_digits(&cell).size == 2;
}

static struct shape shape_of(const struct csv_row *row, struct sampled_row at)
{
    struct shape shape = {.at = at, .cells = csv_row_count(row), .used = row->used};
    for (size_t i = 0; i < row->used; i++) {
        struct bytes cell = text_trim(csv_row_cell(row, i));
        struct date_style style;
        if (cell.size == 0) {
            continue;
        }
        bool is_number = cell_is_number(cell);
        bool is_value = is_number || text_equals_any_case(cell, "true") ||
                        text_equals_any_case(cell, "false") ||
                        cell_date_kind(cell, &style) != DATE_NONE;
        shape.values += is_value;
        shape.numbers += is_number && !is_year(cell);
        if (shape.filled++ == 0) {
            shape.starts_with_value = is_value;
            shape.starts_with_label = cell.data[cell.size - 1] == ':';
            shape.starts_with_hash = cell.data[0] == '#';
        }
    }
    return shape;
}

/* The widest of the rows above a candidate. One that starts with # and does not line up with the
 * candidate counts as a title. */
static struct shape widest_above(const struct survey *survey, size_t candidate)
{
    struct shape widest = {.filled = 1, .used = 1};
    for (size_t i = survey->first; i < candidate; i++) {
        const struct shape *shape = &survey->shapes[i];
        if (!shape->starts_with_hash || shape->cells == survey->shapes[candidate].cells) {
            widest.filled = MAX(widest.filled, shape->filled);
            widest.used = MAX(widest.used, shape->used);
        }
    }
    return widest;
}

/* Whether the rows above `candidate` are titles or details of the export: it is wider than they
 * are, it reads as names, and the table goes on at its width. */
static bool is_header_below_titles(const struct survey *survey, size_t candidate)
{
    const struct shape *row = &survey->shapes[candidate];
    struct shape above = widest_above(survey, candidate);
    bool only_titles = above.filled == 1;
    size_t following = survey->count - candidate - 1;
    if (row->numbers > 0 || row->starts_with_value) {
        return false;
    }
    if (row->filled <= above.filled) { /* It may still head a table of one column. */
        return only_titles && row->at.after_blank && following > 0 && row[1].cells == 1 &&
               row[1].values > 0 && row[-1].values == 0 && candidate == survey->first + 1;
    }
    if (following == 0) {
        return only_titles && (candidate == survey->first + 1 || row->at.after_blank);
    }
    size_t wide = 0;
    for (size_t i = 1; i <= following; i++) {
        wide += (only_titles ? row[i].cells : row[i].used) > above.filled;
    }
    bool is_much_wider = row->used > above.used || row->filled >= above.filled + 2;
    return 2 * wide > following &&
           (only_titles || row->at.after_blank || (is_much_wider && row[1].values > row->values));
}

/* As in "# x,y" above "1,2", which NumPy and gnuplot write. */
static bool is_commented_header(const struct survey *survey)
{
    const struct shape *rows = survey->shapes;
    return survey->count > 1 && rows[0].cells == rows[1].cells && rows[0].values == 0 &&
           (rows[1].numbers > 0 || rows[1].starts_with_value);
}

static void take_survey(const struct layout_question *question, char delimiter, struct csv_row *row,
                        struct survey *survey)
{
    struct csv_sample sample = question->sample;
    struct sampled_row at;
    survey->count = survey->first = survey->header = 0;
    while (survey->count < CSV_SAMPLE_LINES && csv_sample_next(&sample, delimiter, row, &at)) {
        survey->shapes[survey->count++] = shape_of(row, at);
    }
    if (question->header_is_first || survey->count == 0) {
        return;
    }
    if (question->sample.starts_with_comment &&
        survey->shapes[0].at.place.number == question->sample.place.number) {
        if (is_commented_header(survey)) {
            return;
        }
        survey->first = survey->header = 1;
    }
    for (size_t candidate = survey->first + 1; candidate < survey->count; candidate++) {
        if (is_header_below_titles(survey, candidate)) {
            survey->header = candidate;
        }
    }
}

/* How well a delimiter explains the sample. */
struct fit {
    int agreement; /* Of the rows with the header. */
    size_t width;  /* Breaks ties. 0 if the header does not have the delimiter. */
};

static struct fit fit_of(const struct survey *survey, char delimiter)
{
    enum {
        CUT_ALIKE = 2,
        CUT = 1,
        UNCUT = -2,
        /* Numbers and text are full of commas, so any other delimiter says more. */
        RARE_WEIGHT = 3
    };
    struct fit fit = {0};
    if (survey->header >= survey->count) {
        return fit;
    }
    size_t width = survey->shapes[survey->header].cells;
    for (size_t i = survey->first; i < survey->count; i++) {
        size_t cells = survey->shapes[i].cells;
        bool is_title = i < survey->header;
        fit.agreement += cells == width ? CUT_ALIKE : is_title ? 0 : cells > 1 ? CUT : UNCUT;
    }
    fit.width = (width - 1) * (delimiter == ',' ? 1 : RARE_WEIGHT);
    return fit;
}

static bool fits_better(struct fit fit, struct fit best)
{
    return fit.width > 0 && (best.width == 0 || fit.agreement > best.agreement ||
                             (fit.agreement == best.agreement && fit.width > best.width));
}

static bool is_settled(const struct survey *survey, bool header_is_first)
{
    if (survey->header + 1 >= survey->count || survey->awaits_row) {
        return false;
    }
    const struct shape *header = &survey->shapes[survey->header];
    const struct shape *last = &survey->shapes[survey->count - 1];
    if (header_is_first || last->starts_with_value) {
        return true;
    }
    bool may_be_header_below_title =
        last == header + 1 && last->values == 0 && (last->at.after_blank || header->values > 0);
    bool looks_like_details = may_be_header_below_title || header->starts_with_label ||
                              header->cells > header->used + 1 ||
                              (last->values == 0 && last->filled >= header->filled + 2);
    return header->filled >= 2 && last->cells >= 2 && last->used <= header->cells &&
           !looks_like_details;
}

static char choose_delimiter(const struct layout_question *question, struct csv_row *row,
                             struct survey *survey)
{
    char best = question->usual_delimiter;
    struct fit best_fit = {0};
    for (const char *delimiter = CSV_DELIMITERS; *delimiter != '\0'; delimiter++) {
        take_survey(question, *delimiter, row, survey);
        struct fit fit = fit_of(survey, *delimiter);
        survey->awaits_row |= fit.width > 0 && row->state == ROW_OPEN;
        if (fits_better(fit, best_fit)) {
            best_fit = fit;
            best = *delimiter;
        }
    }
    return best;
}

struct csv_layout csv_layout_find(const struct layout_question *question, struct csv_row *row)
{
    struct survey survey = {0};
    struct csv_layout layout = {.delimiter = question->delimiter, .header = question->sample.place};
    if (layout.delimiter == 0) {
        layout.delimiter = choose_delimiter(question, row, &survey);
    }
    take_survey(question, layout.delimiter, row, &survey);
    layout.rows = survey.count;
    if (survey.header >= survey.count) {
        return layout;
    }
    const struct shape *header = &survey.shapes[survey.header];
    layout.header = header->at.place;
    layout.header_is_comment = question->sample.starts_with_comment &&
                               layout.header.number == question->sample.place.number;
    layout.is_settled = is_settled(&survey, question->header_is_first);
    if (survey.header > survey.first) {
        layout.title_line = survey.shapes[survey.first].at.place.number;
    } else if (survey.first > 0 && header->cells > 1 && survey.shapes[0].cells == header->cells) {
        layout.comment_line = question->sample.place.number;
    } else if (!question->header_is_first && header->cells == 1 &&
               survey.header + 2 < survey.count && header[1].at.after_blank &&
               header[1].values == 0 && !header[2].at.after_blank) {
        layout.rival_line = header[1].at.place.number;
    }
    return layout;
}
