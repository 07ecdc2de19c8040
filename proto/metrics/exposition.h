/* Writes Prometheus's text format. Samples may be added in any order: each goes to its metric's
 * family, under one HELP and one TYPE. A zeroed struct is empty. */
#pragma once

#include "proto/base/array.h"
#include "proto/base/buffer.h"
#include "proto/base/map.h"
#include "proto/metrics/histogram.h"

struct exposition {
    ARRAY(struct buffer *) families;
    struct map by_name; /* By its hash. */
};

/* It is a counter if its name ends in _total. Both are our own text, and need no escapes. */
struct metric {
    const char *name;
    const char *help;
};

#define METRIC(name, help) ((struct metric){(name), (help)})

/* Names and values in turn. A value may be any UTF-8 text. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `labels` may be NULL. */
void expose(struct exposition *out, struct metric metric, const char *const *labels, double value);
void expose_count(struct exposition *out, struct metric metric, const char *const *labels,
                  uint64_t count);
void expose_histogram(struct exposition *out, struct metric metric, const char *const *labels,
                      const struct histogram *histogram);

void exposition_write(const struct exposition *exposition, struct buffer *text);
void exposition_release(struct exposition *exposition);
