#include "node/http/answer.h"

#include <stdarg.h>

#include "proto/base/must.h"
#include "proto/base/utf8.h"

void call_set_header(struct call *call, const char *name, const char *value)
{
    const char *old = MHD_get_response_header(call->response, name);
    if (old != NULL) {
        MHD_del_response_header(call->response, name, old);
    }
    MHD_add_response_header(call->response, name, value);
}

void call_respond(struct call *call, unsigned code, const char *type, struct MHD_Response *response)
{
    if (call->response != NULL) {
        MHD_destroy_response(response);
        return;
    }
    call->response = must_have(response);
    call->code = code;
    metrics_count_answer(call);
    if (type != NULL) {
        call_set_header(call, "Content-Type", type);
    }
    call_set_header(call, "Cache-Control", "no-store");
    call_set_header(call, "X-Content-Type-Options", "nosniff");
    call_set_header(call, "X-Frame-Options", "DENY");
    if (call->origin != NULL) {
        call_set_header(call, "Access-Control-Allow-Origin", call->origin);
        call_set_header(call, "Vary", "Origin");
    }
    struct caller *caller = caller_of(call->connection);
    if (caller->is_surplus) {
        call_set_header(call, "Connection", "close");
    }
    if (!call->has_body_ended) {
        caller_start_clock(caller);
    }
    call_resume(call);
}

void call_answer(struct call *call, unsigned code, const char *type, struct bytes body)
{
    if (call->response == NULL && !call->has_body_ended && code >= MHD_HTTP_BAD_REQUEST) {
        buffer_append(&call->failure, body);
        call_stir(call);
    }
    call_respond(
        call, code, type,
        MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_MUST_COPY));
}

void buffer_append_json(struct buffer *out, json_t *json)
{
    char *text = must_have(
        json_dumps(must_have(json), JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)));
    buffer_append_text(out, text);
    free(text);
    json_decref(json);
}

static void answer_between(struct call *call, unsigned code, const char *type, const char *before,
                           json_t *json, const char *after)
{
    struct buffer text = {0};
    buffer_append_text(&text, before);
    buffer_append_json(&text, json);
    buffer_append_text(&text, after);
    MUST(!text.failed);
    call_answer(call, code, type, buffer_bytes(&text));
    buffer_release(&text);
}

void call_answer_json(struct call *call, unsigned code, json_t *json)
{
    answer_between(call, code, TYPE_JSON, "", json, "\n");
}

unsigned status_code(enum status status)
{
    switch (status) {
    case STATUS_OK:
        return MHD_HTTP_OK;
    case STATUS_INVALID:
        return MHD_HTTP_BAD_REQUEST;
    case STATUS_DENIED:
        return MHD_HTTP_FORBIDDEN;
    case STATUS_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    case STATUS_CONFLICT:
    case STATUS_SUPERSEDED:
        return MHD_HTTP_CONFLICT;
    case STATUS_GAP:
    case STATUS_RESET:
    case STATUS_EXPIRED:
        return MHD_HTTP_GONE;
    case STATUS_LIMIT:
        return MHD_HTTP_UNPROCESSABLE_CONTENT;
    case STATUS_UNAVAILABLE:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    case STATUS_TIMEOUT:
    case STATUS_UNCONFIRMED:
        return MHD_HTTP_GATEWAY_TIMEOUT;
    case STATUS_FULL:
        return MHD_HTTP_INSUFFICIENT_STORAGE;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

json_t *message_json(const char *text)
{
    char *copy = must_have(strdup(text));
    for (struct bytes rest = bytes_from_text(copy); rest.size > 0;) {
        size_t size = utf8_decode(rest, &(uint32_t){0});
        if (size == 0) {
            *(char *)rest.data = '?';
        }
        rest = bytes_after(rest, MAX(size, 1));
    }
    json_t *json = must_have(json_string(copy));
    free(copy);
    return json;
}

json_t *failure_json(const struct error *error)
{
    return must_have(json_pack("{ss so}", "status", status_name(error->status), "error",
                               message_json(error->message)));
}

bool call_is_event_source(const struct call *call)
{
    const char *accepted = call_header(call, "Accept");
    return accepted != NULL && strcmp(accepted, TYPE_EVENT_STREAM) == 0 &&
           strcmp(call->method, "GET") == 0;
}

/* An EventSource gives up for good on any code but 200, so a passing failure is sent as a stream
 * that ends at once. */
static void fail_with(struct call *call, unsigned code, const struct error *error)
{
    bool is_passing = code == MHD_HTTP_SERVICE_UNAVAILABLE || code == MHD_HTTP_GATEWAY_TIMEOUT;
    if (call->response != NULL) {
        return;
    }
    if (is_passing && call_is_event_source(call)) {
        answer_between(call, MHD_HTTP_OK, TYPE_EVENT_STREAM, SSE_RETRY ": ", failure_json(error),
                       "\n\n");
        return;
    }
    call_answer_json(call, code, failure_json(error));
    if (code == MHD_HTTP_SERVICE_UNAVAILABLE) {
        call_set_header(call, "Retry-After", "1");
    }
}

void call_fail(struct call *call, const struct error *error)
{
    fail_with(call, status_code(error->status), error);
}

void call_refuse(struct call *call, unsigned code, enum status status, const char *format, ...)
{
    struct error error = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    fail_with(call, code, &error);
}
