#include "bench/common/plot.h"

#include <math.h>

#include "proto/base/utf8.h"

/* In pixels. */
enum {
    LEFT = 70,
    WIDTH = 800,
    TOP = 40,
    ABOVE = 26,
    HEIGHT = 180,
    BELOW = 44,
    LEGEND_GAP = 20,
    LEGEND_MARK = 28,
    LEGEND_ROW = 16,
    LETTER = 7,
};

enum {
    X_TICKS = 10,
    Y_TICKS = 5
};

static const char *const colours[] = {"#777777", "#0072b2", "#d55e00", "#009e73",
                                      "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a",
                                      "#8c564b", "#a6a600", "#e7298a", "#000000"};

struct axis {
    double step;
    double start;
    double end;
};

struct area {
    struct axis x;
    struct axis y;
    double top;
    double height;
};

void plot_escape(struct buffer *out, const char *text)
{
    for (struct bytes rest = bytes_from_text(text); rest.size > 0;) {
        uint32_t code = 0;
        size_t size = utf8_decode(rest, &code);
        if (size == 0 || code < ' ' || code == 0xfffe || code == 0xffff) {
            buffer_append_u8(out, '?');
        } else if (code == '<' || code == '>' || code == '&') {
            buffer_print(out, "&#%u;", code);
        } else {
            buffer_append(out, bytes_of(rest.data, size));
        }
        rest = bytes_after(rest, MAX(size, 1));
    }
}

static void write_text(struct buffer *out, double x, double y, const char *attributes,
                       const char *text)
{
    buffer_print(out, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    plot_escape(out, text);
    buffer_append_text(out, "</text>\n");
}

/* Its steps are 1, 2 or 5 times a power of ten. */
static struct axis axis_over(double least, double most, int ticks)
{
    most = most > 0 ? most : 1;
    least = fmin(least, 0.99 * most);
    double power = pow(10, floor(log10((most - least) / ticks)));
    double multiple = (most - least) / ticks / power;
    double step = power * (multiple <= 1 ? 1 : multiple <= 2 ? 2 : multiple <= 5 ? 5 : 10);
    return (struct axis){step, step * floor(least / step), step * ceil(most / step - 1e-9)};
}

static double height_of(const struct plot_panel *panel)
{
    return MAX(panel->height > 0 ? panel->height : HEIGHT,
               (double)panel->series_count * LEGEND_ROW);
}

static struct area area_of(const struct plot_panel *panel, double top)
{
    double far = panel->is_zoomed ? INFINITY : 0;
    struct plot_point least = {far, far};
    struct plot_point most = {0};
    for (size_t i = 0; i < panel->series_count; i++) {
        for (size_t k = 0; k < panel->series[i].point_count; k++) {
            struct plot_point at = panel->series[i].points[k];
            least = (struct plot_point){fmin(least.x, at.x), fmin(least.y, at.y)};
            most = (struct plot_point){fmax(most.x, at.x), fmax(most.y, at.y)};
        }
    }
    return (struct area){axis_over(least.x, most.x, X_TICKS), axis_over(least.y, most.y, Y_TICKS),
                         top, height_of(panel)};
}

static double share_of(struct axis axis, double value)
{
    return (value - axis.start) / (axis.end - axis.start);
}

static struct plot_point place(const struct area *area, struct plot_point point)
{
    return (struct plot_point){LEFT + WIDTH * share_of(area->x, point.x),
                               area->top + area->height * (1 - share_of(area->y, point.y))};
}

static void write_axes(struct buffer *out, const struct plot_panel *panel, const struct area *area)
{
    const char *rule = "stroke=\"#e0e0e0\"";
    double bottom = area->top + area->height;
    for (int i = (int)lround(area->x.start / area->x.step); i <= lround(area->x.end / area->x.step);
         i++) {
        double x = place(area, (struct plot_point){.x = i * area->x.step}).x;
        buffer_print(out, "<path d=\"M%.1f %.1fV%.1f\" %s/>", x, area->top, bottom, rule);
        buffer_print(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\">%.7g</text>\n", x,
                     bottom + 16, i * area->x.step);
    }
    for (int i = (int)lround(area->y.start / area->y.step); i <= lround(area->y.end / area->y.step);
         i++) {
        double y = place(area, (struct plot_point){.y = i * area->y.step}).y;
        buffer_print(out, "<path d=\"M%d %.1fh%d\" %s/>", LEFT, y, WIDTH, rule);
        buffer_print(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%.7g</text>\n", LEFT - 6,
                     y + 4, i * area->y.step);
    }
    write_text(out, LEFT, area->top - 10, "font-weight=\"bold\"", panel->y_label);
    write_text(out, LEFT + WIDTH / 2.0, bottom + 33, "text-anchor=\"middle\"", panel->x_label);
}

/* `area` is NULL for points that are in pixels already. */
static void write_marks(struct buffer *out, const struct plot_series *series,
                        const struct area *area)
{
    bool is_dots = series->style == PLOT_DOTS;
    buffer_print(
        out,
        "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%g\" stroke-linejoin=\"round\" "
        "%s d=\"",
        colours[series->colour == 0 ? 0 : 1 + (series->colour - 1) % (COUNT_OF(colours) - 1)],
        is_dots ? 9 : 1.4,
        is_dots                        ? "stroke-linecap=\"round\""
        : series->style == PLOT_DASHES ? "stroke-dasharray=\"4 3\""
                                       : "");
    for (size_t i = 0; i < series->point_count; i++) {
        struct plot_point at = area != NULL ? place(area, series->points[i]) : series->points[i];
        buffer_print(out, "%c%.1f %.1f%s", i == 0 || is_dots ? 'M' : 'L', at.x, at.y,
                     is_dots ? "h.1" : "");
    }
    buffer_append_text(out, "\"/>\n");
    if (area != NULL && series->tag != NULL) {
        struct plot_point at = place(area, series->points[0]);
        write_text(out, at.x, at.y - 8, "text-anchor=\"middle\"", series->tag);
    }
}

static void write_series(struct buffer *out, struct plot_series series, const struct area *area)
{
    write_marks(out, &series, area);
    if (series.style == PLOT_JOINED_DOTS) {
        series.style = PLOT_DOTS;
        write_marks(out, &series, area);
    }
}

static void write_legend_row(struct buffer *out, struct plot_series series, double y)
{
    double x = LEFT + WIDTH + LEGEND_GAP;
    struct plot_point ends[] = {{x + LEGEND_MARK - 8, y}, {x, y}};
    series.points = ends;
    series.point_count = series.style == PLOT_DOTS ? 1 : 2;
    write_marks(out, &series, NULL);
    write_text(out, x + LEGEND_MARK, y + 4, "", series.name);
}

void plot_write(struct buffer *out, const char *title, const struct plot_panel *panels,
                size_t panel_count)
{
    double below_title = title[0] != '\0' ? TOP : LEGEND_ROW / 2.0;
    double height = below_title;
    size_t longest_name = 0;
    for (size_t i = 0; i < panel_count; i++) {
        height += ABOVE + height_of(&panels[i]) + BELOW;
        for (size_t k = 0; k < panels[i].series_count; k++) {
            longest_name = MAX(longest_name, strlen(panels[i].series[k].name));
        }
    }
    size_t width = LEFT + WIDTH + 2 * LEGEND_GAP + LEGEND_MARK + LETTER * longest_name;
    buffer_print(out,
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%.0f\" "
                 "viewBox=\"0 0 %zu %.0f\" font-family=\"sans-serif\" font-size=\"12\">\n"
                 "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                 width, height, width, height);
    write_text(out, LEFT, TOP - 14, "font-size=\"16\"", title);

    double top = below_title + ABOVE;
    for (const struct plot_panel *panel = panels; panel < panels + panel_count; panel++) {
        struct area area = area_of(panel, top);
        write_axes(out, panel, &area);
        for (size_t i = 0; i < panel->series_count; i++) {
            write_series(out, panel->series[i], &area);
            write_legend_row(out, panel->series[i], top + LEGEND_ROW * ((double)i + 0.5));
        }
        top += area.height + BELOW + ABOVE;
    }
    buffer_append_text(out, "</svg>\n");
}
