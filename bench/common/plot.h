/* Charts as SVG: panels one above another, each with axes that start at zero, and a legend. All
 * text is escaped, so it may be a user's. */
#pragma once

#include "proto/base/buffer.h"

enum plot_style {
    PLOT_LINE,
    PLOT_DASHES,
    PLOT_DOTS,
    PLOT_JOINED_DOTS,
};

struct plot_point {
    double x; /* Neither is negative. */
    double y;
};

struct plot_series {
    const char *name;
    const struct plot_point *points;
    size_t point_count;
    enum plot_style style;
    size_t colour;   /* 0 is grey, and the next eleven differ. */
    const char *tag; /* Written over the first point. May be NULL. */
};

struct plot_panel {
    const char *x_label;
    const char *y_label;
    const struct plot_series *series;
    size_t series_count;
    double height;  /* In pixels, or 0 for the usual. */
    bool is_zoomed; /* Its axes start near the least values, and not at zero. */
};

/* Appends text for SVG or HTML, outside tags. What XML cannot hold becomes a question mark. */
void plot_escape(struct buffer *out, const char *text);

void plot_write(struct buffer *out, const char *title, const struct plot_panel *panels,
                size_t panel_count);
