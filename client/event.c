#include "client/event.h"

#include "proto/base/utf8.h"
#include "proto/event/validate.h"
#include "proto/formats/json.h"

seula_status seula_event_new(seula_event **event)
{
    if (event == NULL) {
        return SEULA_INVALID;
    }
    *event = calloc(1, sizeof **event);
    if (*event == NULL || ((*event)->builder = event_builder_new()) == NULL) {
        free(*event);
        *event = NULL;
        return SEULA_NO_MEMORY;
    }
    return SEULA_OK;
}

void seula_event_free(seula_event *event)
{
    if (event == NULL) {
        return;
    }
    event_builder_free(event->builder);
    ARRAY_RELEASE(&event->matched);
    buffer_release(&event->json);
    buffer_release(&event->copied);
    buffer_release(&event->held);
    names_release(&event->held_names);
    names_release(&event->given_names);
    free(event);
}

static void forget_origin(seula_event *event)
{
    event->has_view = event->is_held = event->is_from_json = false;
    event->position = 0;
    event->matched.count = 0;
}

void seula_event_clear(seula_event *event)
{
    if (event != NULL) {
        event_builder_clear(event->builder);
        forget_origin(event);
    }
}

enum status event_view(const seula_event *event, const struct event **view, struct error *error)
{
    /* The view is a cache, and an event belongs to one thread at a time. */
    seula_event *cache = (seula_event *)event;
    *view = &event->view;
    if (event->has_view) {
        return STATUS_OK;
    }
    enum status status = event_builder_finish(cache->builder, &cache->view, error);
    cache->has_view = status == STATUS_OK;
    return status;
}

enum status event_view_within(const seula_event *event, const struct limits *limits,
                              const struct event **view, struct error *error)
{
    enum status status = event_view(event, view, error);
    if (status != STATUS_OK || (!event->is_from_json && event_is_far_within(*view, limits))) {
        return status;
    }
    struct bytes encoded = (*view)->encoded;
    return event_validate(&encoded, (*view)->names, limits, &(struct event){0}, error);
}

/* `encoded` is valid with the held names, and may be what is held already. */
static enum status hold(seula_event *event, struct bytes encoded, struct error *error)
{
    forget_origin(event);
    uint8_t *copy = buffer_reserve(&event->held, encoded.size);
    if (copy == NULL) {
        seula_event_clear(event);
        return FAIL_NO_MEMORY(error);
    }
    encoded.data = memmove(copy, encoded.data, encoded.size);
    event->view = event_take(&encoded, &event->held_names);
    event->has_view = event->is_held = true;
    return STATUS_OK;
}

enum status event_receive(seula_event *event, const struct arrival *arrival, struct error *error)
{
    if (names_load(&event->held_names, names_encoded(arrival->event.names), NULL) != STATUS_OK ||
        !ARRAY_RESERVE(&event->matched, arrival->ids.size)) {
        seula_event_clear(event);
        return FAIL_NO_MEMORY(error);
    }
    enum status status = hold(event, arrival->event.encoded, error);
    event->position = arrival->position;
    uint64_t id = 0;
    for (struct cursor cursor = cursor_over(arrival->ids); cursor.rest.size > 0;) {
        id += cursor_varint(&cursor);
        event->matched.items[event->matched.count++] = id;
    }
    return status;
}

/* Readies the builder for a change. Only a view gives out pointers into the event, so without one
 * no argument can be such. */
static enum status detach(seula_event *event, struct bytes *argument, struct error *error)
{
    uintptr_t offset = (uintptr_t)argument->data - (uintptr_t)event->view.encoded.data;
    if (event->has_view && offset < event->view.encoded.size) {
        buffer_clear(&event->copied);
        buffer_append(&event->copied, *argument);
        *argument = buffer_bytes(&event->copied);
        if (event->copied.failed) {
            return FAIL_NO_MEMORY(error);
        }
    }
    if (event->is_held) {
        event_builder_load(event->builder, &event->view);
    }
    event->has_view = event->is_held = false;
    return STATUS_OK;
}

static seula_status set(seula_event *event, const char *name, struct value value,
                        seula_error *error)
{
    if (event == NULL || name == NULL || (value.bytes.data == NULL && value.bytes.size > 0)) {
        return refuse_null("seula_event_set_*", error);
    }
    struct bytes key = bytes_from_text(name);
    if (!utf8_is_valid(key) || !utf8_is_valid(value.bytes)) {
        error_set(error_within(error), STATUS_INVALID,
                  "names and strings must be UTF-8; other bytes can go in the payload");
        return SEULA_INVALID;
    }
    enum status status = detach(event, &value.bytes, error_within(error));
    if (status == STATUS_OK) {
        event_builder_set(event->builder, key, value);
    }
    return public_status(status);
}

seula_status seula_event_set_int(seula_event *event, const char *name, int64_t value,
                                 seula_error *error)
{
    return set(event, name, value_integer(value), error);
}

seula_status seula_event_set_double(seula_event *event, const char *name, double value,
                                    seula_error *error)
{
    return set(event, name, value_double(value), error);
}

seula_status seula_event_set_bool(seula_event *event, const char *name, bool value,
                                  seula_error *error)
{
    return set(event, name, value_boolean(value), error);
}

seula_status seula_event_set_string(seula_event *event, const char *name, const char *value,
                                    size_t size, seula_error *error)
{
    return set(event, name, value_string(bytes_of(value, size)), error);
}

seula_status seula_event_set_payload(seula_event *event, const void *payload, size_t size,
                                     seula_error *error)
{
    if (event == NULL || (payload == NULL && size > 0)) {
        return refuse_null(__func__, error);
    }
    struct bytes bytes = bytes_of(payload, size);
    enum status status = detach(event, &bytes, error_within(error));
    if (status == STATUS_OK) {
        event_builder_set_payload(event->builder, bytes);
    }
    return public_status(status);
}

seula_status seula_event_from_json(seula_event *event, const char *json, size_t size,
                                   seula_error *error)
{
    if (event == NULL || json == NULL) {
        return refuse_null(__func__, error);
    }
    struct bytes text = bytes_of(json, size);
    enum status status = detach(event, &text, error_within(error));
    forget_origin(event);
    event->is_from_json = true;
    if (status == STATUS_OK) {
        status = json_read_event(text, &LIMITS_CEILING, event->builder, error_within(error));
    }
    if (status != STATUS_OK) {
        event_builder_clear(event->builder);
    }
    return public_status(status);
}

seula_status seula_event_from_wire(seula_event *event, const void *names, size_t names_size,
                                   const void *body, size_t body_size, seula_error *error)
{
    if (event == NULL || body == NULL || (names == NULL && names_size > 0)) {
        return refuse_null(__func__, error);
    }
    struct error *within = error_within(error);
    struct bytes rest = bytes_of(body, body_size);
    struct event checked;
    struct names *given = &event->given_names;
    enum status status = names_load(given, bytes_of(names, names_size), within);
    if (status != STATUS_OK ||
        (status = event_validate(&rest, given, &LIMITS_CEILING, &checked, within)) != STATUS_OK) {
        return public_status(status);
    }
    if (rest.size > 0) {
        error_set(within, STATUS_INVALID, "the body has %zu bytes after its event", rest.size);
        return SEULA_INVALID;
    }
    struct names spare = event->held_names;
    event->held_names = *given;
    *given = spare;
    return public_status(hold(event, checked.encoded, within));
}
