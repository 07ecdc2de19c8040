/* The public event. One that comes in its wire form is held as it is, and goes into the builder
 * only if it is changed. */
#pragma once

#include "client/core/inbox.h"
#include "client/error.h"
#include "proto/event/builder.h"

struct seula_event {
    struct event_builder *builder;
    struct buffer held;
    struct names held_names;
    bool is_held;
    struct event view;
    bool has_view;
    bool is_from_json; /* The other ways to fill it give only valid events. */
    uint64_t position;
    ARRAY(uint64_t) matched;
    struct buffer json;
    struct buffer copied; /* Arguments, which may point into the event itself. */
    struct names given_names;
};

/* Valid until the event changes. It fails only for lack of memory. */
MUST_USE enum status event_view(const seula_event *event, const struct event **view,
                                struct error *error);

/* The same, of an event that a server with these limits will take. */
MUST_USE enum status event_view_within(const seula_event *event, const struct limits *limits,
                                       const struct event **view, struct error *error);

MUST_USE enum status event_receive(seula_event *event, const struct arrival *arrival,
                                   struct error *error);
