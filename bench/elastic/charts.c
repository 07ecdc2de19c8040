#include "bench/elastic/charts.h"

#include <math.h>

#include "bench/common/plot.h"
#include "proto/base/must.h"
#include "proto/base/utf8.h"

#define TAG_REACH 0.02 /* Dots that are nearer, as a share of both axes, have one tag. */

enum {
    PANELS_MAX = 4,
    FRONTIER_HEIGHT = 360,
    NAME_BYTES = 40
};

struct drawing {
    double unit_s;
    const char *unit;
    struct plot_panel panels[PANELS_MAX];
    struct plot_series series[PANELS_MAX][CONTENDERS_MAX + 2];
};

static struct drawing drawing_of(const struct outcome *outcome)
{
    static const struct {
        const char *name;
        size_t seconds;
    } units[] = {{"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}};
    size_t unit = COUNT_OF(units) - 1;
    while (unit > 0 && outcome->seconds < 5 * units[unit].seconds) {
        unit--;
    }
    return (struct drawing){.unit_s = (double)units[unit].seconds, .unit = units[unit].name};
}

/* Keeps a copy of the points. */
static void add_series(struct drawing *drawing, size_t panel, struct plot_series series)
{
    size_t size = series.point_count * sizeof *series.points;
    series.points = memcpy(must_allocate(size), series.points, size);
    drawing->series[panel][drawing->panels[panel].series_count++] = series;
    drawing->panels[panel].series = drawing->series[panel];
}

static void finish(struct drawing *drawing, struct buffer *out, const char *title, size_t panels)
{
    plot_write(out, title, drawing->panels, panels);
    for (size_t panel = 0; panel < PANELS_MAX; panel++) {
        for (size_t i = 0; i < drawing->panels[panel].series_count; i++) {
            free((void *)drawing->series[panel][i].points);
        }
    }
}

/* One field of the outlines, as level steps. */
static void add_steps(struct drawing *drawing, size_t panel, const struct outcome *outcome,
                      size_t field, double divisor, struct plot_series series)
{
    struct plot_point points[2 * OUTLINE_POINTS];
    size_t count = 0;
    for (size_t i = 0; i * outcome->outline_s < outcome->seconds; i++) {
        double value;
        memcpy(&value, (const char *)&outcome->outlines[i] + field, sizeof value);
        value /= divisor;
        if (count == 0 || points[count - 1].y != value) {
            double start = (double)(i * outcome->outline_s) / drawing->unit_s;
            points[count++] = (struct plot_point){start, value};
            points[count++].y = value;
        }
        points[count - 1].x =
            (double)MIN((i + 1) * outcome->outline_s, outcome->seconds) / drawing->unit_s;
    }
    series.points = points;
    series.point_count = count;
    add_series(drawing, panel, series);
}

#define ADD_STEPS(drawing, panel, outcome, field, divisor, ...)                                    \
    add_steps(drawing, panel, outcome, offsetof(struct outline, field), divisor,                   \
              (struct plot_series){__VA_ARGS__})

static struct plot_series dot_at(const struct plot_point *point, const char *name, size_t colour)
{
    return (struct plot_series){
        .name = name, .points = point, .point_count = 1, .style = PLOT_DOTS, .colour = colour};
}

void charts_side_by_side(struct buffer *out, const struct outcome *outcomes, size_t count)
{
    enum {
        LOAD,
        NODES,
        WAITING,
        TRADE
    };
    struct drawing drawing = drawing_of(outcomes);
    const char *titles[] = {"Events a second", "Nodes paid for", "Waiting time, in seconds"};
    for (size_t i = 0; i < COUNT_OF(titles); i++) {
        drawing.panels[i] = (struct plot_panel){.x_label = drawing.unit, .y_label = titles[i]};
    }
    drawing.panels[TRADE].x_label = "% of node time saved, against max-nodes throughout";
    drawing.panels[TRADE].y_label = "Quality of service, %";
    ADD_STEPS(&drawing, LOAD, outcomes, load, 1, .name = "load");
    ADD_STEPS(&drawing, NODES, outcomes, load, outcomes->options->node_rate,
              .name = "the load's work");
    for (size_t i = 0; i < count; i++) {
        const char *label = outcomes[i].contender->label;
        ADD_STEPS(&drawing, NODES, &outcomes[i], running, 1, .name = label, .colour = i + 1);
        ADD_STEPS(&drawing, WAITING, &outcomes[i], waiting_s, 1, .name = label, .colour = i + 1);
        struct figures figures = outcome_figures(&outcomes[i]);
        struct plot_point point = {MAX(0, figures.items[FIGURE_SAVED].value),
                                   figures.items[FIGURE_QUALITY].value};
        add_series(&drawing, TRADE, dot_at(&point, label, i + 1));
    }
    if (count == 1) {
        ADD_STEPS(&drawing, NODES, outcomes, serving, 1, .name = "of them serving",
                  .style = PLOT_DASHES, .colour = 2);
    }
    finish(&drawing, out, outcomes->options->trace.name, count == 1 ? TRADE : PANELS_MAX);
}

static int by_cost(const void *left, const void *right)
{
    double a = ((const struct plot_point *)left)->x;
    double b = ((const struct plot_point *)right)->x;
    return (a > b) - (a < b);
}

static void add_frontier(struct drawing *drawing, const struct outcome *outcomes,
                         const struct plot_point *points, size_t count)
{
    struct plot_point best[CONTENDERS_MAX];
    struct plot_series line = {.name = "the frontier", .points = best, .style = PLOT_DASHES};
    for (size_t i = 0; i < count; i++) {
        if (outcome_is_on_frontier(&outcomes[i], outcomes, count)) {
            best[line.point_count++] = points[i];
        }
    }
    qsort(best, line.point_count, sizeof *best, by_cost);
    add_series(drawing, 0, line);
}

/* Each number goes into the tag of the first dot that is near its own. */
static void write_tags(const struct plot_point *points, size_t count, struct buffer *tags)
{
    struct plot_point span = {0};
    for (size_t i = 0; i < count * count; i++) {
        span.x = fmax(span.x, points[i / count].x - points[i % count].x);
        span.y = fmax(span.y, points[i / count].y - points[i % count].y);
    }
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (first < i &&
               (tags[first].size == 0 || fabs(points[first].x - points[i].x) > TAG_REACH * span.x ||
                fabs(points[first].y - points[i].y) > TAG_REACH * span.y)) {
            first++;
        }
        buffer_print(&tags[first], "%s%zu", first < i ? ", " : "", i + 1);
    }
}

void charts_frontier(struct buffer *out, const struct outcome *outcomes, size_t count)
{
    struct plot_point points[CONTENDERS_MAX];
    char names[CONTENDERS_MAX][2 * NAME_BYTES];
    struct buffer tags[CONTENDERS_MAX] = {0};
    for (size_t i = 0; i < count; i++) {
        struct figures figures = outcome_figures(&outcomes[i]);
        points[i] = (struct plot_point){figures.items[FIGURE_COST].value,
                                        figures.items[FIGURE_QUALITY].value};
        struct bytes label = bytes_from_text(outcomes[i].contender->label);
        snprintf(names[i], sizeof names[i], "%zu. %.*s%s", i + 1,
                 BYTES_PRINT(utf8_cut(label, NAME_BYTES)), label.size > NAME_BYTES ? "..." : "");
    }
    struct drawing drawing = {.panels = {{.x_label = "Cost",
                                          .y_label = "Quality of service, %",
                                          .height = FRONTIER_HEIGHT,
                                          .is_zoomed = true}}};
    add_frontier(&drawing, outcomes, points, count);
    write_tags(points, count, tags);
    for (size_t i = 0; i < count; i++) {
        struct plot_series dot = dot_at(&points[i], names[i], i + 1);
        dot.tag = tags[i].size > 0 ? buffer_text(&tags[i]) : NULL;
        add_series(&drawing, 0, dot);
    }
    finish(&drawing, out, "", 1);
    for (size_t i = 0; i < count; i++) {
        buffer_release(&tags[i]);
    }
}

void charts_history(struct buffer *out, const struct outcome *outcome, size_t place)
{
    struct drawing drawing = drawing_of(outcome);
    drawing.panels[0] = (struct plot_panel){.x_label = drawing.unit, .y_label = "Events a second"};
    drawing.panels[1] = (struct plot_panel){
        .x_label = drawing.unit, .y_label = "Waiting time, in seconds", .height = 130};
    ADD_STEPS(&drawing, 0, outcome, load, 1, .name = "load");
    ADD_STEPS(&drawing, 0, outcome, capacity, 1, .name = "capacity", .colour = place + 1);
    if (outcome->outline_s > 1) {
        ADD_STEPS(&drawing, 1, outcome, waiting_s, 1, .name = "worst second");
    }
    ADD_STEPS(&drawing, 1, outcome, mean_waiting_s, 1, .name = "mean", .colour = place + 1);
    double promise_s = outcome->options->promise_s;
    struct plot_point ends[] = {{0, promise_s},
                                {(double)outcome->seconds / drawing.unit_s, promise_s}};
    add_series(&drawing, 1,
               (struct plot_series){
                   .name = "the promise", .points = ends, .point_count = 2, .style = PLOT_DASHES});
    finish(&drawing, out, "", 2);
}
