#include "bench/elastic/report.h"

#include <jansson.h>

#include "bench/plot.h"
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

enum panel {
    PANEL_LOAD,
    PANEL_NODES,
    PANEL_WAITING,
    PANEL_TRADE,
    PANEL_COUNT,
};

struct drawing {
    double unit_s;
    struct plot_panel panels[PANEL_COUNT];
    struct plot_series series[PANEL_COUNT][CONTENDERS_MAX + 2];
};

static void add_series(struct drawing *drawing, enum panel panel, struct plot_series series)
{
    drawing->series[panel][drawing->panels[panel].series_count++] = series;
    drawing->panels[panel].series = drawing->series[panel];
}

/* Gives `series` the points of one field of the outlines, each as a level step. */
static struct plot_series steps_of(const struct drawing *drawing, const struct outcome *outcome,
                                   size_t field, double divisor, struct plot_series series)
{
    struct plot_point *points = must_allocate(2 * OUTLINE_POINTS * sizeof *points);
    for (size_t i = 0; i * outcome->outline_s < outcome->seconds; i++) {
        double value;
        memcpy(&value, (const char *)&outcome->outlines[i] + field, sizeof value);
        for (size_t end = i; end <= i + 1; end++) {
            double second = (double)MIN(end * outcome->outline_s, outcome->seconds);
            points[series.point_count++] =
                (struct plot_point){second / drawing->unit_s, value / divisor};
        }
    }
    series.points = points;
    return series;
}

#define ADD_STEPS(panel, field, divisor, ...)                                                      \
    add_series(drawing, panel,                                                                     \
               steps_of(drawing, outcome, offsetof(struct outline, field), divisor,                \
                        (struct plot_series){__VA_ARGS__}))

static void draw_outcome(struct drawing *drawing, const struct outcome *outcome, size_t colour,
                         bool is_alone)
{
    const char *label = outcome->contender->label;
    if (colour == 1) {
        ADD_STEPS(PANEL_LOAD, load, 1, .name = "load");
        ADD_STEPS(PANEL_NODES, load, outcome->options->node_rate, .name = "the load's work");
    }
    ADD_STEPS(PANEL_NODES, running, 1, .name = label, .colour = colour);
    if (is_alone) {
        ADD_STEPS(PANEL_NODES, serving, 1, .name = "of them serving", .style = PLOT_DASHES,
                  .colour = colour + 1);
    }
    ADD_STEPS(PANEL_WAITING, waiting_s, 1, .name = label, .colour = colour);

    struct figures figures = outcome_figures(outcome);
    struct plot_point *dot = must_allocate(sizeof *dot);
    *dot = (struct plot_point){MAX(0, figures.items[FIGURE_SAVED].value),
                               figures.items[FIGURE_QUALITY].value};
    add_series(drawing, PANEL_TRADE, (struct plot_series){label, dot, 1, PLOT_DOTS, colour});
}

void report_plot(const struct outcome *outcomes, size_t count, FILE *out)
{
    static const struct {
        const char *name;
        size_t seconds;
    } units[] = {{"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}};
    size_t unit = COUNT_OF(units) - 1;
    while (unit > 0 && outcomes->seconds < 5 * units[unit].seconds) {
        unit--;
    }
    struct drawing drawing = {.unit_s = (double)units[unit].seconds,
                              .panels = {{units[unit].name, "Events a second"},
                                         {units[unit].name, "Nodes paid for"},
                                         {units[unit].name, "Waiting time, in seconds"},
                                         {"% of node time saved, against max-nodes throughout",
                                          "Quality of service, %"}}};
    for (size_t i = 0; i < count; i++) {
        draw_outcome(&drawing, &outcomes[i], i + 1, count == 1);
    }
    struct buffer text = {0};
    plot_write(&text, outcomes->options->trace.name, drawing.panels,
               count == 1 ? PANEL_TRADE : PANEL_COUNT);
    MUST(!text.failed);
    fwrite(text.data, 1, text.size, out);
    buffer_release(&text);
    for (size_t panel = 0; panel < PANEL_COUNT; panel++) {
        for (size_t i = 0; i < drawing.panels[panel].series_count; i++) {
            free((void *)drawing.series[panel][i].points);
        }
    }
}
