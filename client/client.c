#include "client/client.h"

#include <stdlib.h>

#include "client/options.h"
#include "proto/base/stream_name.h"

static void wake_all(void *condition)
{
    pthread_cond_broadcast(condition);
}

struct watcher client_watcher(pthread_cond_t *condition)
{
    return (struct watcher){wake_all, condition};
}

enum status client_check(const seula_client *client, struct error *error)
{
    return failure_give(&client->greetings[client->session.peer - 1].failure, error);
}

/* True once a server has been chosen, or none can be. */
static bool choose_server(seula_client *client)
{
    size_t failed = 0;
    for (size_t i = 0; i < client->transport.dealer_count; i++) {
        const struct exchange *greeting = &client->greetings[i];
        failed += greeting->failure.status != STATUS_OK;
        if (greeting->is_answered && greeting->failure.status == STATUS_OK) {
            client->session = (struct session){client->transport.links, i + 1, greeting->limits};
            return true;
        }
    }
    return failed == client->transport.dealer_count;
}

static enum status explain_silence(const seula_client *client, const char *servers,
                                   uint64_t timeout_ms, struct error *error)
{
    for (size_t i = 0; i < client->transport.dealer_count; i++) {
        const struct error *failure = &client->greetings[i].failure;
        if (failure->status != STATUS_OK) {
            return FAIL(error, failure->status, "cannot use the server at %s: %s",
                        address_text(&client->transport.dealers[i].address).text, failure->message);
        }
    }
    return FAIL(error, STATUS_UNAVAILABLE,
                "no server answered at %s within %g s; is seulad running?", servers,
                (double)timeout_ms / 1000);
}

static void greet(seula_client *client, size_t server)
{
    exchange_begin(&client->greetings[server],
                   &(struct session){.links = client->transport.links, .peer = server + 1},
                   ENVELOPE(HELLO, Hello, hello, ), client_watcher(&client->answered));
}

static enum status find_server(seula_client *client, const char *servers, uint64_t timeout_ms,
                               struct error *error)
{
    struct transport *transport = &client->transport;
    client->greetings = calloc(transport->dealer_count, sizeof *client->greetings);
    if (client->greetings == NULL) {
        return FAIL_NO_MEMORY(error);
    }
    for (size_t i = 0; i < transport->dealer_count; i++) {
        greet(client, i);
    }
    struct patience patience = patience_of((int64_t)MIN(timeout_ms, (uint64_t)INT32_MAX));
    while (!choose_server(client) && client_wait(client, &client->answered, &patience)) {
    }
    enum status status =
        client->session.peer == 0 ? explain_silence(client, servers, timeout_ms, error) : STATUS_OK;
    for (size_t i = 0; i < transport->dealer_count; i++) {
        if (i + 1 != client->session.peer) {
            exchange_release(&client->greetings[i]);
            dealer_close(&transport->dealers[i], 0);
        }
    }
    transport_wake(transport);
    return status;
}

seula_status seula_connect(const char *servers, const seula_options *options, seula_client **client,
                           seula_error *error)
{
    if (client == NULL) {
        return refuse_null(__func__, error);
    }
    *client = NULL;
    servers = servers == NULL ? ADDRESS_DEFAULT : servers;
    seula_client *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return public_status(FAIL_NO_MEMORY(error_within(error)));
    }
    pthread_cond_init(&made->answered, NULL);
    enum status status = transport_open(&made->transport, servers, error_within(error));
    if (status == STATUS_OK) {
        client_lock(made);
        status = find_server(made, servers, options_or_defaults(options)->connect_timeout_ms,
                             error_within(error));
        client_unlock(made);
    }
    if (status == STATUS_OK) {
        *client = made;
    } else {
        seula_close(made);
    }
    return public_status(status);
}

void seula_close(seula_client *client)
{
    if (client == NULL) {
        return;
    }
    while (client->publishers.count > 0) {
        seula_publisher_close(roster_first(&client->publishers));
    }
    while (client->subscribers.count > 0) {
        seula_subscriber_close(roster_first(&client->subscribers));
    }
    if (client->session.peer != 0) {
        client_lock(client);
        exchange_release(&client->greetings[client->session.peer - 1]);
        client_unlock(client);
    }
    transport_close(&client->transport);
    pthread_cond_destroy(&client->answered);
    free(client->greetings);
    free(client);
}

static enum status ask(seula_client *client, const Wire__Message *request, char **json,
                       struct error *error)
{
    enum status status = client_check(client, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct exchange exchange;
    exchange_begin(&exchange, &client->session, request, client_watcher(&client->answered));
    struct patience patience = patience_of(SEULA_FOREVER);
    while (!exchange_is_settled(&exchange)) {
        client_wait(client, &client->answered, &patience);
    }
    status = exchange.is_answered ? STATUS_OK : failure_give(&exchange.failure, error);
    if (json != NULL) {
        *json = exchange.json;
        exchange.json = NULL;
    }
    exchange_release(&exchange);
    return status;
}

seula_status seula_request(seula_client *client, const char *command, const char *name,
                           const seula_options *options, char **json, seula_error *error)
{
    if (json != NULL) {
        *json = NULL;
    }
    if (client == NULL || command == NULL) {
        return refuse_null(__func__, error);
    }
    struct bytes stream = bytes_from_text(name == NULL ? "" : name);
    enum status status = name == NULL ? STATUS_OK : stream_name_check(stream, error_within(error));
    if (status != STATUS_OK) {
        return public_status(status);
    }
    options = options_or_defaults(options);
    struct bytes verb = bytes_of(command, strnlen(command, STREAM_NAME_BYTES_MAX));
    client_lock(client);
    status = ask(client,
                 ENVELOPE(REQUEST, Request, request, .command = bytes_to_wire(verb),
                          .name = bytes_to_wire(stream), .since = options->since,
                          .settings = WIRE(Settings, settings, .storage = options->storage)),
                 json, error_within(error));
    client_unlock(client);
    return public_status(status);
}
