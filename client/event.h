/* The public event: a builder, and a view of what it holds. */
#pragma once

#include "client/core/inbox.h"
#include "client/error.h"
#include "proto/event/builder.h"

struct seula_event {
    struct event_builder *builder;
    struct event view;
    bool has_view;
    uint64_t position;
    ARRAY(uint64_t) matched;
    struct buffer json;
    struct buffer copied; /* Arguments, which may point into the event itself. */
    struct names wire_names;
};

/* Valid until the event changes. It fails only for lack of memory. */
MUST_USE enum status event_view(const seula_event *event, const struct event **view,
                                struct error *error);

MUST_USE enum status event_receive(seula_event *event, const struct arrival *arrival,
                                   struct error *error);
