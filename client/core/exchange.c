#include "client/core/exchange.h"

#include <stdlib.h>

struct limits limits_of_welcome(const Wire__Welcome *welcome)
{
    const struct limits most = LIMITS_CEILING;
    return (struct limits){MIN(welcome->event_bytes, most.event_bytes),
                           MIN(welcome->event_attributes, most.event_attributes),
                           MIN(welcome->event_depth, most.event_depth),
                           MIN(welcome->filter_bytes, most.filter_bytes),
                           MIN(welcome->filter_depth, most.filter_depth)};
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct exchange *exchange = owner;
    const Wire__Message *envelope = message->envelope;
    if (!exchange->is_answered && envelope->body_case == WIRE__MESSAGE__BODY_WELCOME) {
        exchange->limits = limits_of_welcome(envelope->welcome);
    } else if (!exchange->is_answered && envelope->body_case == WIRE__MESSAGE__BODY_ANSWER) {
        struct bytes json = bytes_from_wire(envelope->answer->json);
        exchange->json = strndup(json.size > 0 ? (const char *)json.data : "", json.size);
        if (exchange->json == NULL) {
            return FAIL_NO_MEMORY(error);
        }
    } else {
        return link_refuse(message, error);
    }
    exchange->is_answered = true;
    watcher_tell(&exchange->watcher);
    return STATUS_OK;
}

static void ended(void *owner, const struct error *reason)
{
    struct exchange *exchange = owner;
    exchange->link = NULL;
    exchange->failure = *reason;
    watcher_tell(&exchange->watcher);
}

void exchange_begin(struct exchange *exchange, const struct session *session,
                    const Wire__Message *question, struct watcher watcher)
{
    static const struct link_handler handler = {receive, NULL, ended};
    *exchange = (struct exchange){.watcher = watcher};
    exchange->link = links_open(session->links, session->peer, ROLE_BROKER, question);
    if (exchange->link == NULL) {
        error_set(&exchange->failure, STATUS_NO_MEMORY, "out of memory");
    } else {
        link_adopt(exchange->link, &handler, exchange, 0);
    }
}

void exchange_release(struct exchange *exchange)
{
    link_close(exchange->link, NULL);
    free(exchange->json);
    exchange->link = NULL;
    exchange->json = NULL;
}
