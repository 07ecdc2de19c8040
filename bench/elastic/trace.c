#include "bench/elastic/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "bench/elastic/columns.h"
#include "proto/base/must.h"

enum {
    DAY_S = 86400,
    TRACE_S_MAX = TRACE_DAYS_MAX * DAY_S,
    FIRST_MONDAY_S = 4 * DAY_S,
    YEAR_S = 365 * DAY_S
};

struct row {
    int64_t time_s;
    double count;
    uint64_t line;
};

struct table {
    const char *name;
    struct columns columns;
    ARRAY(struct row) rows;
    int64_t first_s;
    int64_t last_s;
};

static void warn(void *context, const char *message)
{
    (void)context;
    fprintf(stderr, "seula-bench elastic: %s\n", message);
}

static enum status add_row(struct table *table, struct row row, struct error *error)
{
    table->first_s = MIN(table->first_s, row.time_s);
    table->last_s = MAX(table->last_s, row.time_s);
    if (table->last_s - table->first_s >= TRACE_S_MAX || table->rows.count == TRACE_S_MAX) {
        return FAIL(error, STATUS_LIMIT, "a trace may cover %d days, and this row is past that",
                    TRACE_DAYS_MAX);
    }
    MUST(ARRAY_PUSH(&table->rows, row));
    return STATUS_OK;
}

static enum status take_row(void *context, const struct event *event, uint64_t line,
                            struct error *error)
{
    struct table *table = context;
    struct row row = {.line = line};
    enum status status =
        table->rows.count == 0 ? columns_find(&table->columns, event, error) : STATUS_OK;
    if (status == STATUS_OK) {
        status = columns_read(&table->columns, event, &row.time_s, &row.count, error);
    }
    status = status == STATUS_OK ? add_row(table, row, error) : status;
    if (status != STATUS_OK) {
        error_prefix(error, "%s:%" PRIu64 ": ", table->name, line);
    }
    return status;
}

static enum status read_rows(struct table *table, const struct reader_options *options,
                             struct error *error)
{
    FILE *file = fopen(table->name, "re");
    if (file == NULL) {
        return FAIL(error, STATUS_INVALID, "cannot open %s: %s", table->name, strerror(errno));
    }
    struct reader_sink sink = {.context = table, .event = take_row, .warning = warn};
    struct reader *reader = NULL;
    enum status status = reader_new(options, &LIMITS_DEFAULT, &sink, &reader, error);
    while (status == STATUS_OK && !feof(file)) {
        char chunk[BUFSIZ];
        size_t size = fread(chunk, 1, sizeof chunk, file);
        status = ferror(file) ? FAIL(error, STATUS_INVALID, "cannot read %s: %s", table->name,
                                     strerror(errno))
                              : reader_push(reader, bytes_of(chunk, size), error);
    }
    status = status == STATUS_OK ? reader_finish(reader, error) : status;
    reader_free(reader);
    fclose(file);
    return status;
}

static int by_time(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    return a->time_s != b->time_s ? (a->time_s > b->time_s) - (a->time_s < b->time_s)
                                  : (a->line > b->line) - (a->line < b->line);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* Sorts the rows, and finds how long each lasts. */
static enum status find_row_length(struct table *table, int64_t *row_s, struct error *error)
{
    struct row *rows = table->rows.items;
    qsort(rows, table->rows.count, sizeof *rows, by_time);
    int64_t shortest_s = INT64_MAX;
    *row_s = 0;
    for (size_t i = 1; i < table->rows.count; i++) {
        int64_t step_s = rows[i].time_s - rows[i - 1].time_s;
        if (step_s == 0) {
            return FAIL(error, STATUS_INVALID,
                        "%s:%" PRIu64 ": line %" PRIu64 " has the same time; give one row for each",
                        table->name, rows[i].line, rows[i - 1].line);
        }
        shortest_s = MIN(shortest_s, step_s);
        *row_s = common_divisor(step_s, *row_s);
    }
    if (table->columns.unit_s == 0 && *row_s != shortest_s) {
        return FAIL(error, STATUS_INVALID,
                    "%s: the times do not show how long a row lasts; give two or more, and round "
                    "them to even steps",
                    table->name);
    }
    *row_s = *row_s == 0 ? table->columns.unit_s : *row_s;
    if (table->last_s - table->first_s + *row_s > TRACE_S_MAX) {
        return FAIL(error, STATUS_LIMIT,
                    "%s: a trace may cover %d days, and its last row ends later", table->name,
                    TRACE_DAYS_MAX);
    }
    return STATUS_OK;
}

static enum status fill(struct trace *trace, const struct table *table, int64_t row_s, double scale,
                        struct error *error)
{
    size_t count = (size_t)((table->last_s - table->first_s) / row_s) + 1;
    bool is_date = table->columns.unit_s == 0 || table->first_s > YEAR_S;
    *trace = (struct trace){.rates = must_allocate(count * sizeof *trace->rates),
                            .row_s = (size_t)row_s,
                            .seconds = count * (size_t)row_s,
                            .unix_s = (uint64_t)table->first_s + (is_date ? 0 : FIRST_MONDAY_S)};
    double per_s = (double)(table->columns.per_s > 0 ? table->columns.per_s : row_s);
    size_t missing = count;
    double sum = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct row *row = &table->rows.items[i];
        if (!isnan(row->count)) {
            trace->rates[(row->time_s - table->first_s) / row_s] = row->count * scale / per_s;
            sum += row->count;
            missing--;
        }
    }
    if (table->columns.unit_s > 0 && row_s != table->columns.unit_s) {
        fprintf(stderr, "seula-bench elastic: %s: each row is taken to last %" PRId64 " s\n",
                table->name, row_s);
    }
    if (per_s != (double)row_s) {
        fprintf(stderr, "seula-bench elastic: %s: by its name, '%.*s' is taken as events in %g s\n",
                table->name, BYTES_PRINT(buffer_bytes(&table->columns.count)), per_s);
    }
    if (missing > 0) {
        fprintf(stderr,
                "seula-bench elastic: %s: %zu of %zu rows are missing or empty, and count as 0\n",
                table->name, missing, count);
    }
    return sum > 0 ? STATUS_OK : FAIL(error, STATUS_INVALID, "%s has no requests", table->name);
}

enum status trace_read(struct trace *trace, const struct reader_options *options, double scale,
                       struct error *error)
{
    struct table table = {.name = options->name, .first_s = INT64_MAX};
    int64_t row_s = 0;
    enum status status = read_rows(&table, options, error);
    if (status == STATUS_OK && table.rows.count == 0) {
        status = FAIL(error, STATUS_INVALID,
                      "%s has no rows; give second,requests or minute,requests", table.name);
    }
    status = status == STATUS_OK ? find_row_length(&table, &row_s, error) : status;
    status = status == STATUS_OK ? fill(trace, &table, row_s, scale, error) : status;
    columns_release(&table.columns);
    ARRAY_RELEASE(&table.rows);
    return status;
}

void trace_release(struct trace *trace)
{
    free(trace->rates);
}
