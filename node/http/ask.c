#include "node/http/ask.h"

#include "client/core/exchange.h"
#include "node/http/answer.h"
#include "proto/base/must.h"

struct inquiry {
    struct exchange exchange;
    answer_taker *then;
};

enum status option_set(seula_options *options, const char *name, const char *value,
                       struct error *error)
{
    seula_error failure = {0};
    return seula_options_set(options, name, value, &failure) == SEULA_OK
               ? STATUS_OK
               : failure_give(&failure.error, error);
}

void call_ask(struct call *call, const char *command, const char *name,
              const seula_options *options, answer_taker *then)
{
    struct frontend *frontend = call->frontend;
    struct inquiry *inquiry = call->inquiry = must_allocate(sizeof *inquiry);
    inquiry->then = then;
    options = options_or_defaults(options);
    Wire__Settings settings = options->settings;
    exchange_begin(
        &inquiry->exchange, &frontend->uplink.session,
        ENVELOPE(REQUEST, Request, request, .command = bytes_to_wire(bytes_from_text(command)),
                 .name = bytes_to_wire(bytes_from_text(name == NULL ? "" : name)),
                 .since = options->since,
                 .subscriber = bytes_to_wire(name_bytes(&options->start.name)),
                 .settings = &settings, .tuning = bytes_to_wire(bytes_from_text(options->tuning))),
        call_watcher(call));
}

void inquiry_end(struct call *call)
{
    if (call->inquiry != NULL) {
        exchange_release(&call->inquiry->exchange);
        free(call->inquiry);
        call->inquiry = NULL;
    }
}

static void hide_streams(const struct call *call, json_t *streams)
{
    for (size_t i = json_array_size(streams); i-- > 0;) {
        const char *name = json_string_value(json_object_get(json_array_get(streams, i), "name"));
        if (!call_may(call, RIGHTS_OF_CLIENTS, name)) {
            json_array_remove(streams, i);
        }
    }
}

void inquiry_advance(struct call *call)
{
    const struct exchange *exchange = &call->inquiry->exchange;
    if (!exchange_is_settled(exchange)) {
        return;
    }
    answer_taker *then = call->inquiry->then;
    json_t *answer =
        exchange->is_answered ? json_loads(exchange->json, JSON_ALLOW_NUL, NULL) : NULL;
    if (answer == NULL) {
        call_fail(call, exchange->is_answered
                            ? &(struct error){STATUS_PROTOCOL, "the broker's answer is not JSON"}
                            : &exchange->failure);
    }
    inquiry_end(call);
    hide_streams(call, json_object_get(answer, "streams"));
    if (answer != NULL && then != NULL) {
        then(call, answer);
    } else if (answer != NULL) {
        call_answer_json(call, MHD_HTTP_OK, json_incref(answer));
    }
    json_decref(answer);
}
