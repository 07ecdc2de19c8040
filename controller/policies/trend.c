#include "controller/policies/trend.h"

void trend_add(struct trend *trend, double value, double for_s, double past_s)
{
    uint64_t slice = (uint64_t)((trend->age_s + for_s / 2) / past_s * TREND_SLICES);
    for (uint64_t step = 1; step <= TREND_SLICES && trend->slice + step <= slice; step++) {
        trend->sums[(trend->slice + step) % TREND_SLICES] = 0;
        trend->lengths_s[(trend->slice + step) % TREND_SLICES] = 0;
    }
    trend->slice = slice;
    trend->age_s += for_s;
    trend->sums[slice % TREND_SLICES] += value * for_s;
    trend->lengths_s[slice % TREND_SLICES] += for_s;
}

static double mean(const struct trend *trend, double slices)
{
    double sum = 0;
    double length_s = 0;
    for (uint64_t back = 0; back < TREND_SLICES && (double)back < slices; back++) {
        sum += trend->sums[(trend->slice + TREND_SLICES - back) % TREND_SLICES];
        length_s += trend->lengths_s[(trend->slice + TREND_SLICES - back) % TREND_SLICES];
    }
    return length_s > 0 ? sum / length_s : 0;
}

double trend_change(const struct trend *trend, double recent_s, double past_s)
{
    double past = mean(trend, TREND_SLICES);
    return past > 0 ? mean(trend, recent_s * TREND_SLICES / past_s) / past - 1 : 0;
}
