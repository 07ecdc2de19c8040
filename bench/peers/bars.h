/* Bar charts as SVG. Each bar shows a median, with a line from the lowest value to the highest. */
#pragma once

#include <jansson.h>

#include "proto/base/buffer.h"

/* It is drawn from the top down. A zeroed one is empty. */
struct bars {
    struct buffer body;
    int height;

    /* The values at the axis's ends, and where bars begin. */
    double least;
    double most;
    double base;
};

/* Begins a panel whose bars start at 0. */
void bars_add_panel(struct bars *bars, const char *title, double most);

/* Begins one of ratios, whose bars start at 1 on a logarithmic scale. */
void bars_add_ratio_panel(struct bars *bars, const char *title, double least, double most);

/* `range` has a median, a low and a high. */
void bars_add(struct bars *bars, const char *label, const json_t *range, bool stands_out);

/* Appends the picture, and leaves `bars` empty. */
void bars_finish(struct bars *bars, const char *title, struct buffer *out);
