#include "bench/workload/draw.h"

#include <math.h>
#include <stdlib.h>

#include "proto/base/must.h"

int draw_integer(struct random *random, int low, int high)
{
    return low + (int)random_below(random, (uint64_t)(high - low));
}

double draw_uniform(struct random *random, double low, double high)
{
    return low + (high - low) * random_fraction(random);
}

/* By Box and Muller's method. */
double draw_normal(struct random *random, double mean, double deviation)
{
    double radius = sqrt(-2 * log(1 - random_fraction(random)));
    return mean + deviation * radius * cos(2 * M_PI * random_fraction(random));
}

void draw_order(struct random *random, int *order, int count)
{
    for (int i = 0; i < count; i++) {
        int place = draw_integer(random, 0, i + 1);
        order[i] = place == i ? i : order[place];
        order[place] = i;
    }
}

struct zipf zipf_of(int count, double exponent)
{
    struct zipf zipf = {must_allocate((size_t)count * sizeof(double)), count};
    double total = 0;
    for (int i = 0; i < count; i++) {
        zipf.totals[i] = total += pow(i + 1, -exponent);
    }
    return zipf;
}

void zipf_release(struct zipf *zipf)
{
    free(zipf->totals);
}

int draw_zipf(struct random *random, const struct zipf *zipf)
{
    double point = draw_uniform(random, 0, zipf->totals[zipf->count - 1]);
    int low = 0;
    for (int high = zipf->count - 1; low < high;) {
        int middle = (low + high) / 2;
        if (zipf->totals[middle] <= point) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
