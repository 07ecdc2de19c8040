#include "node/http/endpoints.h"

#include "node/http/admin.h"
#include "node/http/dashboard.h"
#include "node/http/explaining.h"
#include "node/http/publishing.h"
#include "node/http/tailing.h"
#include "proto/base/must.h"

#define STREAM "/v1/streams/{stream}"
#define NEEDS_READER (NEEDS_SUBSCRIBE | NEEDS_ADMIN)

/* The rights are those that a broker asks of a key for the same request. */
static const struct endpoint endpoints[] = {
    {"GET", "/", NEEDS_NOTHING, .serve = dashboard_serve},
    {"GET", "/dashboard/{file}", NEEDS_NOTHING, .serve = dashboard_serve},
    {"GET", "/healthz", NEEDS_NOTHING, .serve = admin_check_health},
    {"GET", "/metrics", NEEDS_READER, .serve = metrics_serve},
    {"GET", "/openapi.json", NEEDS_NOTHING, .serve = admin_describe},
    {"POST", STREAM "/events", NEEDS_PUBLISH, publishing_serve, .parameters = PUBLISHING_PARAMETERS,
     .streams_body = true},
    {"GET", STREAM "/events", NEEDS_SUBSCRIBE, tailing_serve, .parameters = WISH_PARAMETERS},
    {"POST", "/v1/explain", NEEDS_TOKEN, .serve = explaining_serve},
    {"GET", "/v1/status", NEEDS_TOKEN, admin_relay, .command = "status"},
    {"GET", "/v1/streams", NEEDS_TOKEN, admin_relay, .command = "stream-list"},
    {"GET", STREAM, RIGHTS_OF_CLIENTS, admin_relay, "stream-info", .parameters = "since"},
    {"PUT", STREAM, NEEDS_ADMIN, admin_set_stream, .command = "stream-create"},
    {"PATCH", STREAM, NEEDS_ADMIN, admin_set_stream, .command = "stream-set"},
    {"DELETE", STREAM, NEEDS_ADMIN, admin_relay, .command = "stream-delete"},
    {"GET", STREAM "/lag", NEEDS_READER, admin_relay, "subscriber-lag", .parameters = "name"},
    {"GET", STREAM "/subscribers", NEEDS_READER, admin_relay, .command = "subscriber-list"},
    {"GET", STREAM "/subscribers/{name}", NEEDS_READER, admin_relay, .command = "subscriber-info"},
    {"DELETE", STREAM "/subscribers/{name}", NEEDS_ADMIN, admin_relay,
     .command = "subscriber-delete"},
    {"POST", "/v1/nodes/{node}/drain", NEEDS_ADMIN, .serve = admin_drain},
    {"GET", "/v1/scaling", NEEDS_ADMIN, admin_relay, .command = "scaling"},
    {"PATCH", "/v1/scaling", NEEDS_ADMIN, .serve = admin_set_scaling},
    {"DELETE", "/v1/scaling", NEEDS_ADMIN, admin_relay, .command = "scaling-reset"},
    {"GET", "/v1/scaling/history", NEEDS_ADMIN, admin_relay, .command = "scaling-history"},
    {"GET", "/v1/scaling/timeline", NEEDS_ADMIN, admin_relay, "scaling-timeline",
     .parameters = "since"},
};

struct blanks {
    struct bytes stream;
    struct bytes subject;
};

static bool fits(const char *pattern, const char *path, struct blanks *blanks)
{
    while (*pattern != '\0') {
        size_t size = strcspn(path, "/");
        if (*pattern == '{' && size > 0) {
            bool is_stream = strncmp(pattern, "{stream}", strlen("{stream}")) == 0;
            *(is_stream ? &blanks->stream : &blanks->subject) = bytes_of(path, size);
            pattern = strchr(pattern, '}') + 1;
            path += size;
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return *path == '\0';
}

static char *copy_blank(struct bytes blank)
{
    return blank.size == 0 ? NULL : must_have(strndup((const char *)blank.data, blank.size));
}

void endpoints_find(struct call *call, struct buffer *methods)
{
    const char *method = strcmp(call->method, "HEAD") == 0 ? "GET" : call->method;
    for (size_t i = 0; i < COUNT_OF(endpoints); i++) {
        const struct endpoint *endpoint = &endpoints[i];
        struct blanks blanks = {0};
        if (!fits(endpoint->path, call->path, &blanks)) {
            continue;
        }
        buffer_append_text(methods, endpoint->method);
        buffer_append_text(methods, strcmp(endpoint->method, "GET") == 0 ? ", HEAD, " : ", ");
        if (call->endpoint == NULL && strcmp(endpoint->method, method) == 0) {
            call->endpoint = endpoint;
            call->stream = copy_blank(blanks.stream);
            call->subject = copy_blank(blanks.subject);
        }
    }
    buffer_append_text(methods, methods->size > 0 ? "OPTIONS" : "");
}
