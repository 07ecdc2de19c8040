#include "client/core/exchange.h"

#include <stdlib.h>

static struct link *open_link(void *owner, uint64_t peer)
{
    struct exchange *exchange = owner;
    struct arena arena = {0};
    const Wire__Message *question =
        exchange->question.failed
            ? NULL
            : wire_unpack(&wire__message__descriptor, buffer_bytes(&exchange->question), &arena);
    struct link *link =
        question == NULL ? NULL
                         : links_open(exchange->route.session->links, peer, ROLE_BROKER, question);
    arena_release(&arena);
    return link;
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct exchange *exchange = owner;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_ANSWER) {
        return link_refuse(message, error);
    }
    struct bytes json = bytes_from_wire(message->envelope->answer->json);
    exchange->json = strndup(json.size > 0 ? (const char *)json.data : "", json.size);
    if (exchange->json == NULL) {
        return FAIL_NO_MEMORY(error);
    }
    exchange->is_answered = true;
    route_end(&exchange->route);
    watcher_tell(&exchange->watcher);
    return STATUS_OK;
}

static void fail(void *owner, const struct error *reason)
{
    struct exchange *exchange = owner;
    exchange->failure = *reason;
    route_end(&exchange->route);
    watcher_tell(&exchange->watcher);
}

static void ended(void *owner, const struct error *reason)
{
    struct route *route = &((struct exchange *)owner)->route;
    if (loss_is_passing(reason) && route->session->is_in_cluster && !route->asks_once) {
        route_retry(route, reason);
    } else {
        fail(owner, reason);
    }
}

static bool only_reads(struct bytes command)
{
    static const char *const readers[] = {
        "status",  "stream-list",     "stream-info",      "subscriber-list", "subscriber-info",
        "scaling", "scaling-history", "scaling-timeline", "subscriber-lag",  "metrics"};
    bool is_reader = false;
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        is_reader |= bytes_equal(command, bytes_from_text(readers[i]));
    }
    return is_reader;
}

void exchange_begin(struct exchange *exchange, struct session *session,
                    const Wire__Message *question, struct watcher watcher)
{
    exchange_begin_at(exchange, session, NULL, question, watcher);
}

void exchange_begin_at(struct exchange *exchange, struct session *session, const char *address,
                       const Wire__Message *question, struct watcher watcher)
{
    static const struct route_handler handler = {open_link, {receive, NULL, ended}, fail};
    struct bytes command = bytes_from_wire(question->request->command);
    *exchange = (struct exchange){.route = {.session = session,
                                            .handler = &handler,
                                            .owner = exchange,
                                            .address = address,
                                            .asks_once = !only_reads(command)},
                                  .watcher = watcher};
    if (!command_is_of_node(command)) {
        exchange->route.stream = name_of_bytes(bytes_from_wire(question->request->name));
    }
    wire_pack(&exchange->question, &question->base);
    route_begin(&exchange->route);
}

void exchange_release(struct exchange *exchange)
{
    route_end(&exchange->route);
    buffer_release(&exchange->question);
    free(exchange->json);
    exchange->json = NULL;
}
