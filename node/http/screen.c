#include "node/http/screen.h"

#include <inttypes.h>

#include "node/http/answer.h"
#include "node/http/endpoints.h"
#include "node/http/origins.h"
#include "node/http/words.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/text.h"

static enum status check_rights(const struct call *call, struct error *error)
{
    static const char *const names[] = {"publish", "subscribe", "admin"};
    unsigned rights = call->endpoint->rights;
    if (rights == NEEDS_TOKEN || call_may(call, rights, call->stream)) {
        return STATUS_OK;
    }
    const char *right = names[__builtin_ctz(rights)];
    return call->stream == NULL
               ? FAIL(error, STATUS_DENIED, "this token lacks the right %s over every stream",
                      right)
               : FAIL(error, STATUS_DENIED, "this token lacks the right %s over stream '%s'", right,
                      call->stream);
}

/* An EventSource cannot set a header, so a GET may have its token in the query. */
static struct bytes find_token(const struct call *call)
{
    const char *header = call_header(call, "Authorization");
    const char *parameter = call_parameter(call, "access_token");
    if (header != NULL && text_equals_any_case(words_take(&header), "bearer")) {
        return words_take(&header);
    }
    bool only_reads = strcmp(call->endpoint->method, "GET") == 0;
    return bytes_from_text(parameter != NULL && only_reads ? parameter : "");
}

/* Only the token's hash is compared, so the time that takes tells nothing of a real one. */
static bool identify(struct call *call)
{
    struct bytes token = find_token(call);
    call->token = token_hash(token);
    call->holder = token.size == 0 ? NULL : rules_find(&call->frontend->rules, call->token.text);
    if (call->holder == NULL) {
        call_refuse(call, MHD_HTTP_UNAUTHORIZED, STATUS_DENIED,
                    token.size == 0
                        ? "this server needs a token: send `Authorization: Bearer TOKEN`"
                        : "the server's access file does not list this token");
        call_set_header(call, "WWW-Authenticate",
                        token.size == 0 ? "Bearer realm=\"seula\""
                                        : "Bearer realm=\"seula\", error=\"invalid_token\"");
    }
    return call->holder != NULL;
}

void screen_again(struct call *call)
{
    if (call->holder == NULL) {
        return;
    }
    struct error reason = {STATUS_DENIED, "this token has been revoked"};
    call->holder = rules_find(&call->frontend->rules, call->token.text);
    if (call->holder == NULL || check_rights(call, &reason) != STATUS_OK) {
        call_abandon(call, &reason);
    }
}

/* A misspelt `filter` would otherwise match everything. `_` is how scripts get past caches. */
static enum status check_query(const struct call *call, struct error *error)
{
    const char *known = call->endpoint->parameters == NULL ? "" : call->endpoint->parameters;
    if (!text_starts_with(bytes_from_text(call->path), "/v1/")) {
        return STATUS_OK;
    }
    for (size_t i = 0; i < call->query.count; i++) {
        struct bytes name = bytes_from_text(call->query.items[i].name);
        if (!words_have(known, name) && !words_have("access_token _", name)) {
            return FAIL(error, STATUS_INVALID, "there is no parameter '%s'; this route has%s%s",
                        excerpt_of(name).text, known[0] == '\0' ? " none" : ": ", known);
        }
    }
    return STATUS_OK;
}

static void answer_options(struct call *call, const char *methods)
{
    const char *headers = call_header(call, "Access-Control-Request-Headers");
    call_answer(call, MHD_HTTP_NO_CONTENT, NULL, bytes_from_text(""));
    call_set_header(call, "Allow", methods);
    if (call->origin != NULL) {
        call_set_header(call, "Access-Control-Allow-Methods", methods);
        call_set_header(call, "Access-Control-Max-Age", "600");
        if (headers != NULL) {
            call_set_header(call, "Access-Control-Allow-Headers", headers);
        }
    }
}

static void answer_unrouted(struct call *call, const char *methods)
{
    struct excerpt path = excerpt_of(bytes_from_text(call->path));
    if (methods[0] == '\0') {
        call_refuse(call, MHD_HTTP_NOT_FOUND, STATUS_NOT_FOUND,
                    "there is no route %s; /openapi.json lists them", path.text);
    } else if (strcmp(call->method, "OPTIONS") == 0) {
        answer_options(call, methods);
    } else {
        call_refuse(call, MHD_HTTP_METHOD_NOT_ALLOWED, STATUS_INVALID, "%s takes %s", path.text,
                    methods);
        call_set_header(call, "Allow", methods);
    }
}

static enum status check_caller(struct call *call, struct error *error)
{
    const struct caller *caller = caller_of(call->connection);
    enum status status = origins_check(call, error);
    if (call->endpoint != NULL && call->endpoint->rights == NEEDS_NOTHING) {
        status = STATUS_OK;
    } else if (status == STATUS_OK) {
        status = origins_check_host(call, error);
    }
    if (status == STATUS_OK && caller->is_surplus) {
        return FAIL(error, STATUS_UNAVAILABLE,
                    "this node has %" PRIu64 " HTTP connections already, which is max-connections",
                    call->frontend->settings->broker.connections_max);
    }
    return status == STATUS_OK && caller->has_nul
               ? FAIL(error, STATUS_INVALID, "a URL cannot have %%00 in it")
               : status;
}

static enum status check_request(struct call *call, struct error *error)
{
    enum status status =
        call->stream == NULL ? STATUS_OK : stream_name_check(bytes_from_text(call->stream), error);
    if (status != STATUS_OK || (status = check_rights(call, error)) != STATUS_OK) {
        return status;
    }
    return check_query(call, error);
}

bool screen_call(struct call *call)
{
    struct buffer methods = {0};
    struct error error;
    endpoints_find(call, &methods);
    if (check_caller(call, &error) != STATUS_OK) {
        call_fail(call, &error);
    } else if (call->endpoint == NULL) {
        answer_unrouted(call, buffer_text(&methods));
    } else if (call->endpoint->rights != NEEDS_NOTHING &&
               (!call->frontend->needs_tokens || identify(call)) &&
               check_request(call, &error) != STATUS_OK) {
        call_fail(call, &error);
    }
    buffer_release(&methods);
    return call->response == NULL;
}
