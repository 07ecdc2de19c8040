/* CloudEvents 1.0. Whatever mode one comes in, it is published as its JSON format has it: the
 * context attributes, and `data` or `data_base64`. */
#pragma once

#include "node/http/call.h"
#include "proto/event/builder.h"

/* Whether an event that was read from JSON is a CloudEvent. */
MUST_USE enum status cloudevent_check(const struct event *event, struct error *error);

/* Whether the call has headers that begin with ce-, which is the binary mode. */
bool cloudevent_is_in_headers(const struct call *call);

/* Makes the event of a call in binary mode, from its headers and its whole body. */
MUST_USE enum status cloudevent_from_binary(const struct call *call, const struct limits *limits,
                                            struct event_builder *builder, struct event *event,
                                            struct error *error);
