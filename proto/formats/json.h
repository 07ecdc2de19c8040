/* One event to and from one JSON object. libseula links this, and nothing else in this folder. */
#pragma once

#include "proto/base/limits.h"
#include "proto/event/builder.h"

/* Clears `builder` and fills it from `text`, which is one object and nothing more. */
MUST_USE enum status json_read_event(struct bytes text, const struct limits *limits,
                                     struct event_builder *builder, struct error *error);

/* Appends the event's attributes as one object on one line, with no line end. JSON has no NaN or
 * infinity, so those are written as null. */
void json_write_event(struct buffer *out, const struct event *event);

/* Appends one value. `names` is its event's table, which only lists and objects need. */
void json_write_value(struct buffer *out, const struct names *names, const struct value *value);
