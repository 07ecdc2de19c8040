#include "bench/peers/bars.h"

#include <math.h>

#include "bench/common/plot.h"
#include "bench/peers/cell.h"

/* In pixels. */
enum {
    MARGIN = 20,
    LEFT = 130,
    LENGTH = 480,
    RIGHT = 190,
    TOP = 34,
    PANEL_GAP = 32,
    STEP = 22,
    THICKNESS = 16,
};

static void write_text(struct buffer *out, double x, int y, const char *style, const char *text)
{
    buffer_print(out, "<text x=\"%.1f\" y=\"%d\" %s>", x, y, style);
    plot_escape(out, text);
    buffer_append_text(out, "</text>\n");
}

static double place(const struct bars *bars, double value)
{
    return LEFT + LENGTH * (bars->base > 0
                                ? log(value / bars->least) / log(bars->most / bars->least)
                                : value / bars->most);
}

void bars_add_panel(struct bars *bars, const char *title, double most)
{
    bars->height += PANEL_GAP;
    write_text(&bars->body, MARGIN, TOP + bars->height - 8, "font-weight=\"bold\"", title);
    bars->least = bars->base = 0;
    bars->most = most > 0 ? most : 1;
}

void bars_add_ratio_panel(struct bars *bars, const char *title, double least, double most)
{
    bars_add_panel(bars, title, fmax(most, 2));
    bars->least = fmin(least, 1);
    bars->base = 1;
}

void bars_add(struct bars *bars, const char *label, const json_t *range, bool stands_out)
{
    struct buffer *out = &bars->body;
    int top = TOP + bars->height;
    int middle = top + STEP / 2;
    double base = place(bars, bars->base);
    double median = place(bars, number_at(range, "median"));
    double high = place(bars, number_at(range, "high"));
    buffer_print(out, "<path d=\"M%.1f %dH%.1f\" stroke=\"%s\" stroke-width=\"%d\"/>\n", base,
                 middle, median, stands_out ? "#56b4e9" : "#bbbbbb", THICKNESS);
    buffer_print(
        out,
        "<path d=\"M%.1f %dv%dM%.1f %dv8m0 -4H%.1fm0 -4v8\" fill=\"none\" stroke=\"black\"/>\n",
        base, top, STEP, place(bars, number_at(range, "low")), middle - 4, high);
    write_text(out, LEFT - 10, middle + 4, "text-anchor=\"end\"", label);

    struct buffer figure = {0};
    buffer_print(&figure, "%s%s %s", short_number(number_at(range, "median")).text,
                 bars->base > 0 ? "x" : "", span_of(range).text);
    write_text(out, fmax(high, base) + 8, middle + 4, "", buffer_text(&figure));
    buffer_release(&figure);
    bars->height += STEP;
}

void bars_finish(struct bars *bars, const char *title, struct buffer *out)
{
    int width = LEFT + LENGTH + RIGHT;
    int height = TOP + bars->height + MARGIN;
    buffer_print(out,
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                 "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\">\n"
                 "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                 width, height, width, height);
    write_text(out, MARGIN, TOP - 6, "font-size=\"16\"", title);
    buffer_append(out, buffer_bytes(&bars->body));
    buffer_append_text(out, "</svg>\n");
    buffer_release(&bars->body);
    *bars = (struct bars){0};
}
