/* The calls that read a public event. */
#include "client/event.h"

#include "proto/formats/json.h"

static seula_status get(const seula_event *event, const char *path, unsigned kind, bool has_outputs,
                        struct value *value, seula_error *error)
{
    if (event == NULL || path == NULL || !has_outputs) {
        return refuse_null("seula_event_get_*", error);
    }
    const struct event *view;
    enum status status = event_view(event, &view, error_within(error));
    if (status != STATUS_OK) {
        return public_status(status);
    }
    *value = event_find(view, bytes_from_text(path));
    if (value->type == VALUE_NULL) {
        error_set(error_within(error), STATUS_NOT_FOUND, "the event has no '%s'", path);
        return SEULA_NOT_FOUND;
    }
    if (value_kind(value) != kind) {
        error_set(error_within(error), STATUS_INVALID, "the type of '%s' is %s, not %s", path,
                  value_kind_name(value_kind(value)), value_kind_name(kind));
        return SEULA_INVALID;
    }
    return SEULA_OK;
}

seula_status seula_event_get_int(const seula_event *event, const char *path, int64_t *value,
                                 seula_error *error)
{
    struct value found = {0};
    seula_status status = get(event, path, KIND_NUMBER, value != NULL, &found, error);
    if (status != SEULA_OK || value == NULL) {
        return status;
    }
    if (found.type != VALUE_INTEGER) {
        error_set(error_within(error), STATUS_INVALID, "'%s' is a double, not an integer", path);
        return SEULA_INVALID;
    }
    *value = found.integer;
    return SEULA_OK;
}

seula_status seula_event_get_double(const seula_event *event, const char *path, double *value,
                                    seula_error *error)
{
    struct value found = {0};
    seula_status status = get(event, path, KIND_NUMBER, value != NULL, &found, error);
    if (status == SEULA_OK && value != NULL) {
        *value = found.type == VALUE_INTEGER ? (double)found.integer : found.real;
    }
    return status;
}

seula_status seula_event_get_bool(const seula_event *event, const char *path, bool *value,
                                  seula_error *error)
{
    struct value found = {0};
    seula_status status = get(event, path, KIND_BOOLEAN, value != NULL, &found, error);
    if (status == SEULA_OK && value != NULL) {
        *value = found.boolean;
    }
    return status;
}

seula_status seula_event_get_string(const seula_event *event, const char *path, const char **value,
                                    size_t *size, seula_error *error)
{
    struct value found = {0};
    bool has_outputs = value != NULL && size != NULL;
    seula_status status = get(event, path, KIND_TEXT, has_outputs, &found, error);
    if (status == SEULA_OK && has_outputs) {
        *value = (const char *)found.bytes.data;
        *size = found.bytes.size;
    }
    return status;
}

const void *seula_event_payload(const seula_event *event, size_t *size)
{
    const struct event *view;
    bool has_view = event != NULL && event_view(event, &view, NULL) == STATUS_OK;
    struct bytes payload = has_view ? view->payload : (struct bytes){0};
    if (size != NULL) {
        *size = payload.size;
    }
    return payload.data;
}

seula_status seula_event_to_json(seula_event *event, const char **json, size_t *size,
                                 seula_error *error)
{
    if (event == NULL || json == NULL) {
        return refuse_null(__func__, error);
    }
    const struct event *view;
    enum status status = event_view(event, &view, error_within(error));
    if (status != STATUS_OK) {
        return public_status(status);
    }
    buffer_clear(&event->json);
    json_write_event(&event->json, view);
    *json = buffer_text(&event->json);
    if (size != NULL) {
        *size = event->json.size;
    }
    return event->json.failed ? public_status(FAIL_NO_MEMORY(error_within(error))) : SEULA_OK;
}

seula_status seula_event_to_wire(const seula_event *event, const void **names, size_t *names_size,
                                 const void **body, size_t *body_size, seula_error *error)
{
    if (event == NULL || names == NULL || names_size == NULL || body == NULL || body_size == NULL) {
        return refuse_null(__func__, error);
    }
    const struct event *view;
    enum status status = event_view(event, &view, error_within(error));
    if (status == STATUS_OK) {
        *names = names_encoded(view->names).data;
        *names_size = names_encoded(view->names).size;
        *body = view->encoded.data;
        *body_size = view->encoded.size;
    }
    return public_status(status);
}

uint64_t seula_event_position(const seula_event *event)
{
    return event == NULL ? 0 : event->position;
}

const uint64_t *seula_event_matched(const seula_event *event, size_t *count)
{
    if (count != NULL) {
        *count = event == NULL ? 0 : event->matched.count;
    }
    return event == NULL ? NULL : event->matched.items;
}
