/* Generated workloads, and maps planned from them. A failure fails the test. */
#pragma once

#include "proto/base/random.h"
#include "proto/cubes/hpartition.h"
#include "proto/event/builder.h"
#include "tests/unit/testing.h"

#define PICK(random, array) (array)[random_below((random), COUNT_OF(array))]

struct workload {
    void (*write_filter)(struct random *random, struct buffer *text);
    void (*build_event)(struct random *random, uint32_t position, struct event_builder *builder);
    uint32_t filter_count;
    uint32_t event_count;
};

struct filter *parse(const char *text);
struct filter *next_filter(const struct workload *workload, struct random *random);

/* It lasts until the builder next changes. */
struct event next_event(const struct workload *workload, struct random *random, uint32_t position,
                        struct event_builder *builder);

struct cubes *plan(const struct workload *workload, uint64_t seed, uint32_t owner_count,
                   const struct cubes *previous);

struct cube_route route(struct cubes *cubes, const struct event *event, uint64_t position);
