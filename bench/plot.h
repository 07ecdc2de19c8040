/* Charts as SVG: panels one above another, each with axes that start at zero, and a legend. All
 * text is escaped, so it may be a user's. */
#pragma once

#include "proto/base/buffer.h"

enum plot_style {
    PLOT_LINE,
    PLOT_DASHES,
    PLOT_DOTS,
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
    size_t colour; /* 0 is grey, and the next eleven differ. */
};

struct plot_panel {
    const char *x_label;
    const char *y_label;
    const struct plot_series *series;
    size_t series_count;
};

void plot_write(struct buffer *out, const char *title, const struct plot_panel *panels,
                size_t panel_count);
