/* Counts, sizes, durations and names as people write them in options. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/base/status.h"

/* A whole number that is not negative. */
MUST_USE enum status units_parse_count(const char *text, uint64_t *count, struct error *error);

/* "4096", "64KiB", "1.5MB", "10GiB". */
MUST_USE enum status units_parse_size(const char *text, uint64_t *size_bytes, struct error *error);

/* "250ms", "5s", "1.5m", "2h", "7d". A bare number is seconds. */
MUST_USE enum status units_parse_duration(const char *text, uint64_t *duration_ms,
                                          struct error *error);

struct size_text {
    char text[24];
};

/* "512 B", "64 KiB", "1.5 MiB". Use it in place: `printf("%s", units_size(n).text)`. */
struct size_text units_size(uint64_t size_bytes);

/* Letter case does not matter, and _ stands for -. */
bool setting_names_equal(const char *left, const char *right);
