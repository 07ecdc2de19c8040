/* One row: starts its contenders, gives them turns, and stops them. */
#pragma once

#include "bench/peers/rows.h"

struct terms {
    uint64_t runs;
    uint64_t duration_ms;
    uint64_t java_warm_up_ms;
    uint64_t window; /* 0 finds each contender's best. */
    bool shows_logs;
};

/* A contender that fails, or that loses an event, drops out and is listed in the report's
 * "failures". Whatever else fails, a signal included, leaves no report. */
MUST_USE enum status contest_run(const struct row *row, const struct terms *terms, json_t **report,
                                 struct error *error);
