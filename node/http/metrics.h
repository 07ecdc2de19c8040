/* GET /metrics: this node's broker's part, then the process's and the frontend's own. */
#pragma once

#include <stdint.h>

#include "proto/base/array.h"

struct call;

/* The frontend's counts. There are no more than the routes times the codes that we give. */
struct http_counts {
    uint64_t started_unix_ns;
    ARRAY(struct answer_count) answers;
};

void metrics_serve(struct call *call);

/* The call has just been given its answer. */
void metrics_count_answer(const struct call *call);
