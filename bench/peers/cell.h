/* A report's values, as its tables and charts show them. */
#pragma once

#include <jansson.h>

struct cell {
    char text[64];
};

const char *text_at(const json_t *object, const char *key);
double number_at(const json_t *object, const char *key);

/* Three figures, with k or M from ten thousand up. */
struct cell short_number(double value);

/* "(LOW to HIGH)". */
struct cell span_of(const json_t *range);
