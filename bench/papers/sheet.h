/* An experiment's findings: a table and some curves, which become text, JSON and SVG. */
#pragma once

#include <jansson.h>

#include "bench/common/plot.h"
#include "proto/base/array.h"

struct heading {
    const char *key; /* In a row, which may have more for its JSON. */
    const char *title;
    int decimals;
};

struct axes {
    const char *key;
    const char *x_label;
    const char *y_label;
    enum plot_style style;
};

/* Each list ends with a zeroed item. */
struct layout {
    const char *title;
    const struct heading *headings;
    const struct axes *panels;
};

struct curve {
    size_t panel;
    char *name;
    ARRAY(struct plot_point) points;
};

struct sheet {
    const struct layout *layout;
    json_t *rows;
    ARRAY(struct curve) curves;
};

struct sheet sheet_of(const struct layout *layout);
void sheet_release(struct sheet *sheet);

/* Takes the reference. */
void sheet_add_row(struct sheet *sheet, json_t *row);

/* Curves with one name have one colour in all panels. */
void sheet_add_point(struct sheet *sheet, size_t panel, const char *curve, double x, double y);

void sheet_write_text(const struct sheet *sheet, struct buffer *out);
void sheet_write_svg(const struct sheet *sheet, struct buffer *out);
json_t *sheet_describe(const struct sheet *sheet);
