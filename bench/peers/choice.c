#include "bench/peers/choice.h"

#include "bench/peers/figures.h"
#include "proto/base/must.h"
#include "proto/base/units.h"

#define AT(field) offsetof(struct choice, field)
#define HOUR_MS 3600000

/* clang-format off */
static const struct flag flags[] = {
    {"rows", "NAME,...", FLAG_TEXT, AT(rows), "The work to compare on (all)", 0, 0},
    {"systems", "NAME,...", FLAG_TEXT, AT(systems), "Those that take part (all); a lead needs seula", 0, 0},
    {"runs", "N", FLAG_COUNT, AT(terms.runs), "For each system in each row (5)", 1, RUNS_MAX},
    {"duration", "TIME", FLAG_DURATION, AT(terms.duration_ms), "Of one run (2s)", 10, HOUR_MS},
    {"window", "N", FLAG_COUNT, AT(terms.window), "The most events in flight (each system's best)", 1, 1000000},
    {"filters", "N", FLAG_COUNT, AT(filters), "In ticker (100000) and ranges (10000)", 10, 10000000},
    {"streams", "N", FLAG_COUNT, AT(streams), "In idle (1000)", 1, 1000},
    {"java-warm-up", "TIME", FLAG_DURATION, AT(terms.java_warm_up_ms), "ActiveMQ's work before its first run (10s)", 0, HOUR_MS},
    {"json", NULL, FLAG_SWITCH, AT(wants_json), "Write JSON in place of tables", 0, 0},
    {"out", "FOLDER", FLAG_TEXT, AT(folder), "Also write report.json and SVG plots there", 0, 0},
    {"log", NULL, FLAG_SWITCH, AT(terms.shows_logs), "Show what the servers say", 0, 0},
    {0}};
/* clang-format on */

static bool is_among(const char *name, const char *list)
{
    char *copy = must_have(strdup(list));
    char *rest;
    const char *word = strtok_r(copy, ", ", &rest);
    while (word != NULL && !setting_names_equal(word, name)) {
        word = strtok_r(NULL, ", ", &rest);
    }
    free(copy);
    return word != NULL;
}

static enum status check_names(const char *flag, const char *list, struct buffer *known,
                               struct error *error)
{
    char *copy = must_have(strdup(list != NULL ? list : ""));
    char *rest;
    const char *word = strtok_r(copy, ", ", &rest);
    while (word != NULL && is_among(word, buffer_text(known))) {
        word = strtok_r(NULL, ", ", &rest);
    }
    enum status status = word == NULL ? STATUS_OK
                                      : FAIL(error, STATUS_INVALID, "--%s: '%s' is none of %s",
                                             flag, word, buffer_text(known));
    free(copy);
    buffer_release(known);
    return status;
}

static enum status check(const struct choice *choice, struct error *error)
{
    struct buffer known = {0};
    bool has_work = false;
    for (const struct row *row = rows; row->name != NULL; row++) {
        buffer_print(&known, "%s%s", row > rows ? ", " : "", row->name);
        has_work |= choice_apply(choice, row).contenders[0] != NULL;
    }
    enum status status = check_names("rows", choice->rows, &known, error);
    if (status != STATUS_OK) {
        return status;
    }
    for (size_t i = 0; contenders[i] != NULL; i++) {
        buffer_print(&known, "%s%s", i > 0 ? ", " : "", contenders[i]->name);
    }
    status = check_names("systems", choice->systems, &known, error);
    return status != STATUS_OK || has_work
               ? status
               : FAIL(error, STATUS_INVALID, "none of those systems is in those rows; see --help");
}

enum status choice_parse(struct choice *choice, int count, char **arguments, struct error *error)
{
    *choice = (struct choice){.terms = {.runs = 5, .duration_ms = 2000, .java_warm_up_ms = 10000}};
    texts words = {0};
    enum status status = flags_parse(flags, count, arguments, choice, &words, error);
    if (status == STATUS_OK && words.count > 0) {
        status = FAIL(error, STATUS_INVALID, "'%s' is no option; use --rows or --systems",
                      words.items[0]);
    }
    ARRAY_RELEASE(&words);
    return status == STATUS_OK ? check(choice, error) : status;
}

void choice_describe(struct buffer *out)
{
    for (const struct row *row = rows; row->name != NULL; row++) {
        buffer_print(out, "  %-16s%s:\n  %-15s", row->name, row->title, "");
        for (size_t i = 0; row->contenders[i] != NULL; i++) {
            buffer_print(out, " %s", row->contenders[i]->name);
        }
        buffer_append_text(out, "\n");
    }
    flags_describe(flags, out);
}

struct row choice_apply(const struct choice *choice, const struct row *row)
{
    struct row chosen = *row;
    chosen.filters =
        row->filters > 0 && choice->filters > 0 ? (uint32_t)choice->filters : row->filters;
    chosen.streams =
        row->streams > 0 && choice->streams > 0 ? (uint32_t)choice->streams : row->streams;
    size_t count = 0;
    for (size_t i = 0; row->contenders[i] != NULL; i++) {
        if ((choice->rows == NULL || is_among(row->name, choice->rows)) &&
            (choice->systems == NULL || is_among(row->contenders[i]->name, choice->systems))) {
            chosen.contenders[count++] = row->contenders[i];
        }
    }
    chosen.contenders[count] = NULL;
    return chosen;
}
