#include "bench/elastic/report.h"

#include <jansson.h>

#include "proto/base/must.h"

static void measure_columns(const struct outcome *outcomes, size_t count, int *label_width,
                            int widths[FIGURE_COUNT])
{
    for (size_t i = 0; i < count; i++) {
        *label_width = MAX(*label_width, (int)strlen(outcomes[i].contender->label));
        struct figures figures = outcome_figures(&outcomes[i]);
        for (size_t k = 0; k < FIGURE_COUNT; k++) {
            const struct figure *figure = &figures.items[k];
            int digits = snprintf(NULL, 0, "%.*f", figure->decimals, figure->value);
            widths[k] = MAX(widths[k], MAX(digits, (int)strlen(figure->heading)));
        }
    }
}

void report_table(const struct outcome *outcomes, size_t count, FILE *out)
{
    int label_width = strlen("policy");
    int widths[FIGURE_COUNT] = {0};
    measure_columns(outcomes, count, &label_width, widths);
    fprintf(out, "%-*s", label_width, "policy");
    for (size_t k = 0; k < FIGURE_COUNT; k++) {
        fprintf(out, "  %*s", widths[k], outcome_figures(outcomes).items[k].heading);
    }
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "\n%-*s", label_width, outcomes[i].contender->label);
        struct figures figures = outcome_figures(&outcomes[i]);
        for (size_t k = 0; k < FIGURE_COUNT; k++) {
            fprintf(out, "  %*.*f", widths[k], figures.items[k].decimals, figures.items[k].value);
        }
    }
    fputc('\n', out);
}

void report_json(const struct outcome *outcomes, size_t count, FILE *out)
{
    for (const struct outcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
        json_t *row = must_have(
            json_pack("{s:o?, s:I, s:f}", "policy", json_string(outcome->contender->label),
                      "seconds", (json_int_t)outcome->seconds, "events", outcome->total.arrived));
        struct figures figures = outcome_figures(outcome);
        for (const struct figure *at = figures.items; at < figures.items + FIGURE_COUNT; at++) {
            json_object_set_new(row, at->key,
                                at->decimals == 0 ? json_integer((json_int_t)at->value)
                                                  : json_real(at->value));
        }
        json_dumpf(row, out, JSON_REAL_PRECISION(10));
        fputc('\n', out);
        json_decref(row);
    }
}
