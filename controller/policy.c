#include "controller/policy.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/* So that 3.0000000001, which is a 3 that has been divided and multiplied, is not a fourth node. */
#define ROUNDING_SLACK 1e-9

void plan_size(struct plan *plan, double nodes, const char *reason_format, ...)
{
    uint32_t wanted = (uint32_t)fmin(fmax(ceil(nodes - ROUNDING_SLACK), 0), NODES_MAX);
    for (size_t type = NODE_TYPES_MAX; type-- > 1;) {
        plan->counts[type] = MIN(plan->counts[type], wanted);
        wanted -= plan->counts[type];
    }
    plan->counts[0] = wanted;

    va_list arguments;
    va_start(arguments, reason_format);
    vsnprintf(plan->reason, sizeof plan->reason, reason_format, arguments);
    va_end(arguments);
}
