/* Encodes one event at a time.
 *
 *     event_builder_clear(builder);
 *     event_builder_key(builder, bytes_from_text("tags"));
 *     event_builder_open(builder, VALUE_LIST);
 *     event_builder_put(builder, value_string(bytes_from_text("new")));
 *     event_builder_close(builder);
 *     status = event_builder_finish(builder, &event, error);
 *
 * Its names table carries over from one event to the next while it is small, so that like events
 * share a table and can be batched by copying. Running out of memory shows at finish. It checks
 * neither limits nor UTF-8: see validate.h. */
#pragma once

#include "proto/event/event.h"

struct event_builder;

/* NULL when out of memory. */
struct event_builder *event_builder_new(void);
void event_builder_free(struct event_builder *builder);

/* Starts a new event. */
void event_builder_clear(struct event_builder *builder);

/* Starts a member of the event or of the open object. A put or an open must follow. */
void event_builder_key(struct event_builder *builder, struct bytes key);

/* Adds a value that is not a list or an object. */
void event_builder_put(struct event_builder *builder, struct value value);

/* Opens a VALUE_LIST or a VALUE_OBJECT. */
void event_builder_open(struct event_builder *builder, enum value_type type);
void event_builder_close(struct event_builder *builder);

/* A key and a put at the top level, which replace any earlier member with that key. */
void event_builder_set(struct event_builder *builder, struct bytes key, struct value value);

void event_builder_set_payload(struct event_builder *builder, struct bytes payload);

/* The bytes of values and payload so far, as max-event-size counts them. */
size_t event_builder_size(const struct event_builder *builder);

/* Views the event, until the builder next changes. More may be added afterwards. */
MUST_USE enum status event_builder_finish(struct event_builder *builder, struct event *event,
                                          struct error *error);

/* Becomes a copy of `event`, with its names table. */
void event_builder_load(struct event_builder *builder, const struct event *event);

/* Becomes a copy of `event`, in terms of this builder's own names table. */
void event_builder_translate(struct event_builder *builder, const struct event *event);
