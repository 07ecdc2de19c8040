/* The public publisher: an outbox, with locking and waiting. */
#include <stdlib.h>

#include "client/client.h"
#include "client/core/outbox.h"
#include "client/event.h"
#include "client/options.h"
#include "proto/base/stream_name.h"

struct seula_publisher {
    seula_client *client;
    struct outbox outbox;
    pthread_cond_t changed;
    struct roster_place place;
};

static enum status open_outbox(seula_publisher *publisher, const char *stream,
                               const seula_options *options, struct error *error)
{
    seula_client *client = publisher->client;
    struct outbox *outbox = &publisher->outbox;
    roster_join(&client->publishers, &publisher->place, publisher);
    outbox_open(outbox, &client->transport.session, stream, options->id.text,
                client_watcher(&publisher->changed));
    struct patience patience = patience_of(SEULA_FOREVER);
    while (!outbox->is_registered && outbox->failure.status == STATUS_OK) {
        client_wait(client, &publisher->changed, &patience);
    }
    return failure_give(&outbox->failure, error);
}

seula_status seula_publisher_open(seula_client *client, const char *stream,
                                  const seula_options *options, seula_publisher **publisher,
                                  seula_error *error)
{
    if (client == NULL || stream == NULL || publisher == NULL) {
        return refuse_null(__func__, error);
    }
    *publisher = NULL;
    enum status status = stream_name_check(bytes_from_text(stream), error_within(error));
    if (status != STATUS_OK) {
        return public_status(status);
    }
    seula_publisher *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return public_status(FAIL_NO_MEMORY(error_within(error)));
    }
    made->client = client;
    pthread_cond_init(&made->changed, NULL);
    client_lock(client);
    status = open_outbox(made, stream, options_or_defaults(options), error_within(error));
    client_unlock(client);
    if (status == STATUS_OK) {
        *publisher = made;
    } else {
        seula_publisher_close(made);
    }
    return public_status(status);
}

void seula_publisher_close(seula_publisher *publisher)
{
    if (publisher == NULL) {
        return;
    }
    client_lock(publisher->client);
    outbox_hurry(&publisher->outbox);
    outbox_release(&publisher->outbox);
    roster_leave(&publisher->client->publishers, &publisher->place);
    client_unlock(publisher->client);
    pthread_cond_destroy(&publisher->changed);
    free(publisher);
}

seula_status seula_publish(seula_publisher *publisher, const seula_event *event, int timeout_ms,
                           seula_error *error)
{
    if (publisher == NULL || event == NULL) {
        return refuse_null(__func__, error);
    }
    struct error *within = error_within(error);
    const struct event *view;
    /* The server would refuse the whole batch, and end the publisher. */
    enum status status = event_view_within(event, &publisher->outbox.limits, &view, within);
    if (status != STATUS_OK) {
        return public_status(status);
    }
    struct patience patience = patience_of(timeout_ms);
    client_lock(publisher->client);
    while ((status = outbox_add(&publisher->outbox, view, within)) == STATUS_TIMEOUT &&
           client_wait(publisher->client, &publisher->changed, &patience)) {
    }
    client_unlock(publisher->client);
    if (status == STATUS_TIMEOUT) {
        error_set(within, status,
                  "the server is behind or away, and had no room for the event in time");
    }
    return public_status(status);
}

seula_status seula_flush(seula_publisher *publisher, int timeout_ms, seula_error *error)
{
    if (publisher == NULL) {
        return refuse_null(__func__, error);
    }
    struct outbox *outbox = &publisher->outbox;
    struct patience patience = patience_of(timeout_ms);
    enum status status = STATUS_OK;
    client_lock(publisher->client);
    uint64_t wanted = outbox->queued;
    outbox_hurry(outbox);
    while (outbox->acknowledged < wanted && status == STATUS_OK) {
        status = failure_give(&outbox->failure, error_within(error));
        if (status == STATUS_OK &&
            !client_wait(publisher->client, &publisher->changed, &patience)) {
            status = FAIL(error_within(error), STATUS_TIMEOUT,
                          "some events were not acknowledged in time");
        }
    }
    client_unlock(publisher->client);
    return public_status(status);
}

uint64_t seula_publisher_acknowledged(seula_publisher *publisher)
{
    if (publisher == NULL) {
        return 0;
    }
    client_lock(publisher->client);
    uint64_t acknowledged = publisher->outbox.acknowledged;
    client_unlock(publisher->client);
    return acknowledged;
}

uint64_t seula_publisher_repeats(seula_publisher *publisher)
{
    if (publisher == NULL) {
        return 0;
    }
    client_lock(publisher->client);
    uint64_t repeats = publisher->outbox.acknowledged - publisher->outbox.stored;
    client_unlock(publisher->client);
    return repeats;
}
