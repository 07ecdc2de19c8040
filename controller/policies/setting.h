/* Shorthand for a policy's table of parameters. */
#pragma once

#include "controller/policy.h"

#define DAY_S 86400.0
#define SAMPLE_S (SAMPLE_EVERY_MS / 1000.0)

/* A row for a field of the file's own `struct settings`. */
#define SETTING(name, type, field, initial, least, most, help)                                     \
    {                                                                                              \
        name, PARAMETER_##type, offsetof(struct settings, field), initial, least, most, help, NULL \
    }

/* For a policy's `check`: refuses a first setting that is above the second. */
MUST_USE static inline enum status settings_in_order(const char *low_name, double low,
                                                     const char *high_name, double high,
                                                     struct error *error)
{
    if (low > high) {
        return FAIL(error, STATUS_INVALID,
                    "%s (%g) is above %s (%g); lower the one or raise the other", low_name, low,
                    high_name, high);
    }
    return STATUS_OK;
}
