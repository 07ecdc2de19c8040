/* Compares the recent mean of a figure with its mean over a longer past. */
#pragma once

#include <stdint.h>

enum {
    TREND_SLICES = 120 /* The past is kept in so many equal slices. */
};

/* Zeroed, it is empty. */
struct trend {
    double sums[TREND_SLICES];
    double lengths_s[TREND_SLICES];
    uint64_t slice;
    double age_s;
};

void trend_add(struct trend *trend, double value, double for_s, double past_s);

/* 0.3 if the recent mean is 30% higher. 0 while there is no past to compare with. */
double trend_change(const struct trend *trend, double recent_s, double past_s);
