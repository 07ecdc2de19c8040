/* What a GET of events asks for, from its query and its Last-Event-ID. */
#pragma once

#include "node/http/call.h"
#include "node/http/sse.h"

#define WISH_PARAMETERS "filter from until limit meta explain"

struct wish {
    ARRAY(const char *) filters; /* At least one. They are the call's. */
    struct subscriber_start start;
    uint64_t limit; /* UINT64_MAX for none. */
    bool is_resuming;
    bool has_ended; /* There is no more of what it asked for. */
};

/* Sets the form of `sse` too. Both must be zeroed, and need releasing after a failure. */
MUST_USE enum status wish_read(const struct call *call, struct wish *wish, struct sse *sse,
                               struct error *error);

static inline bool wish_is_finite(const struct wish *wish)
{
    return wish->start.until_end || wish->limit != UINT64_MAX;
}
