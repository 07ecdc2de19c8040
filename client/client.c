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

bool client_wait(seula_client *client, pthread_cond_t *condition, struct patience *patience)
{
    transport_recall(&client->transport);
    client->waiter_count++;
    bool has_waited = wait_on(condition, &client->transport.mutex, patience);
    client->waiter_count--;
    return has_waited;
}

static bool serves_one_subscriber(const seula_client *client)
{
    return client->waiter_count == 0 && client->publishers.count == 0 &&
           client->subscribers.count == 1 && !client->has_descriptor;
}

bool client_wait_for_events(seula_client *client, pthread_cond_t *condition,
                            struct patience *patience)
{
    if (!serves_one_subscriber(client)) {
        return client_wait(client, condition, patience);
    }
    client->waiter_count++;
    bool has_waited = transport_visit(&client->transport, condition, patience);
    client->waiter_count--;
    if (!serves_one_subscriber(client)) {
        transport_recall(&client->transport);
    }
    return has_waited;
}

static struct patience patience_up_to(uint64_t timeout_ms)
{
    return patience_of(timeout_ms > INT32_MAX ? SEULA_FOREVER : (int64_t)timeout_ms);
}

static enum status await_server(seula_client *client, uint64_t timeout_ms, struct error *error)
{
    const struct session *session = &client->transport.session;
    struct patience patience = patience_up_to(timeout_ms);
    while (session->failure.status == STATUS_OK && !session_is_connected(session)) {
        if (!client_wait(client, &client->answered, &patience)) {
            return FAIL(error, STATUS_UNAVAILABLE, "%s",
                        session->loss.status == STATUS_OK ? "is seulad running?"
                                                          : session->loss.message);
        }
    }
    return failure_give(&session->failure, error);
}

static enum status find_server(seula_client *client, const char *servers, struct error *error)
{
    enum status status = await_server(client, client->connect_timeout_ms, error);
    if (status == STATUS_UNAVAILABLE) {
        error_prefix(error, "no server answered at %s within %g s; ", servers,
                     (double)client->connect_timeout_ms / 1000);
    }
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
    options = options_or_defaults(options);
    if (keys_check(&options->keys, error_within(error)) != STATUS_OK) {
        return SEULA_INVALID;
    }
    seula_client *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return public_status(FAIL_NO_MEMORY(error_within(error)));
    }
    pthread_cond_init(&made->answered, NULL);
    made->connect_timeout_ms = options->connect_timeout_ms;
    enum status status = transport_open(&made->transport, servers, &options->keys,
                                        client_watcher(&made->answered), error_within(error));
    if (status == STATUS_OK) {
        client_lock(made);
        status = find_server(made, servers, error_within(error));
        made->transport.session.patience_ms = options->reconnect_timeout_ms;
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
    transport_close(&client->transport);
    pthread_cond_destroy(&client->answered);
    free(client);
}

static enum status ask(seula_client *client, const Wire__Message *request, uint64_t timeout_ms,
                       char **json, struct error *error)
{
    enum status status = await_server(client, MIN(client->connect_timeout_ms, timeout_ms), error);
    if (status != STATUS_OK) {
        return status;
    }
    struct exchange exchange;
    exchange_begin(&exchange, &client->transport.session, request,
                   client_watcher(&client->answered));
    struct patience patience = patience_up_to(timeout_ms);
    while (!exchange_is_settled(&exchange)) {
        if (!client_wait(client, &client->answered, &patience)) {
            error_set(&exchange.failure, STATUS_TIMEOUT, "no answer came within request-timeout");
        }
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
    struct bytes verb = bytes_of(command, strnlen(command, STREAM_NAME_BYTES_MAX));
    struct bytes subject = bytes_of(name, name == NULL ? 0 : strnlen(name, ADDRESS_TEXT_BYTES));
    enum status status = name == NULL || command_is_of_node(verb)
                             ? STATUS_OK
                             : stream_name_check(bytes_from_text(name), error_within(error));
    if (status != STATUS_OK) {
        return public_status(status);
    }
    options = options_or_defaults(options);
    Wire__Settings settings = options->settings;
    client_lock(client);
    status = ask(client,
                 ENVELOPE(REQUEST, Request, request, .command = bytes_to_wire(verb),
                          .name = bytes_to_wire(subject), .since = options->since,
                          .subscriber = bytes_to_wire(name_bytes(&options->start.name)),
                          .settings = &settings,
                          .tuning = bytes_to_wire(bytes_from_text(options->tuning))),
                 options->request_timeout_ms, json, error_within(error));
    client_unlock(client);
    return public_status(status);
}
