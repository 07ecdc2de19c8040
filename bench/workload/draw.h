/* Random numbers from the distributions that the workloads use. */
#pragma once

#include <stddef.h>

#include "proto/base/random.h"

/* From `low` to `high`, and never `high` itself. */
int draw_integer(struct random *random, int low, int high);
double draw_uniform(struct random *random, double low, double high);

double draw_normal(struct random *random, double mean, double deviation);

/* Fills `order` with 0 to count - 1, shuffled. */
void draw_order(struct random *random, int *order, int count);

/* Number N comes with a weight of 1 / (N + 1)^exponent. A zeroed one may be released. */
struct zipf {
    double *totals;
    int count;
};

struct zipf zipf_of(int count, double exponent);
void zipf_release(struct zipf *zipf);
int draw_zipf(struct random *random, const struct zipf *zipf);
