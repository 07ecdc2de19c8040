/* A wire.Sample in the making, to which each role of a node adds its part. A zeroed struct is
 * empty. */
#pragma once

#include "proto/base/array.h"
#include "proto/base/must.h"
#include "proto/wire/wire.h"

struct sample {
    struct arena arena;
    ARRAY(Wire__Work *) works;
    ARRAY(Wire__Flow *) flows;
    bool is_loading;
    bool has_work;
};

/* A copy that lasts as long as the sample. */
static inline void *sample_keep(struct sample *sample, const void *data, size_t size)
{
    return memcpy(must_have(arena_allocate(&sample->arena, size)), data, size);
}

#define SAMPLE_WIRE(sample, Type, ...)                                                             \
    ((Wire__##Type *)sample_keep((sample), WIRE(Type, __VA_ARGS__), sizeof(Wire__##Type)))

static inline void sample_release(struct sample *sample)
{
    arena_release(&sample->arena);
    ARRAY_RELEASE(&sample->works);
    ARRAY_RELEASE(&sample->flows);
}
