/* The public subscriber: a subscription set and its inbox, with locking and waiting. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "client/client.h"
#include "client/event.h"
#include "client/options.h"
#include "proto/base/stream_name.h"

enum {
    CLOSING_COMMIT_MS = 2000
};

struct seula_subscriber {
    seula_client *client;
    struct subscription_set set;
    bool is_claimed; /* A caller is making a change. */
    pthread_cond_t changed;
    int descriptor; /* -1 until it is asked for. */
    bool is_readable;
    struct roster_place place;
};

static void update_descriptor(seula_subscriber *subscriber)
{
    bool has_news = subscription_set_has_news(&subscriber->set);
    if (subscriber->descriptor < 0 || has_news == subscriber->is_readable) {
        return;
    }
    subscriber->is_readable = has_news;
    if (has_news) {
        eventfd_write(subscriber->descriptor, 1);
    } else {
        eventfd_read(subscriber->descriptor, &(eventfd_t){0});
    }
}

static void on_change(void *owner)
{
    seula_subscriber *subscriber = owner;
    update_descriptor(subscriber);
    pthread_cond_broadcast(&subscriber->changed);
    transport_recall(&subscriber->client->transport);
}

static seula_status change_filters(seula_subscriber *subscriber, struct filter_change change,
                                   uint64_t *first_id, seula_error *error)
{
    if (subscriber == NULL || (change.adds == NULL && change.add_count > 0) ||
        (change.removes == NULL && change.remove_count > 0)) {
        return refuse_null("a change of filters", error);
    }
    seula_client *client = subscriber->client;
    struct patience patience = patience_of(SEULA_FOREVER);
    client_lock(client);
    while (subscriber->is_claimed) {
        client_wait(client, &subscriber->changed, &patience);
    }
    subscriber->is_claimed = true;
    subscription_set_change(&subscriber->set, &change);
    while (subscriber->set.changer.is_changing) {
        client_wait(client, &subscriber->changed, &patience);
    }
    enum status status = failure_give(&subscriber->set.changer.outcome, error_within(error));
    uint64_t id = subscriber->set.changer.first_id;
    subscriber->is_claimed = false;
    pthread_cond_broadcast(&subscriber->changed);
    client_unlock(client);
    if (status == STATUS_OK && first_id != NULL) {
        *first_id = id;
    }
    return public_status(status);
}

seula_status seula_subscribe(seula_subscriber *subscriber, const char *const *filters, size_t count,
                             uint64_t *first_id, seula_error *error)
{
    return change_filters(subscriber, (struct filter_change){.adds = filters, .add_count = count},
                          first_id, error);
}

seula_status seula_unsubscribe(seula_subscriber *subscriber, const uint64_t *ids, size_t count,
                               seula_error *error)
{
    return change_filters(subscriber, (struct filter_change){.removes = ids, .remove_count = count},
                          NULL, error);
}

seula_status seula_swap(seula_subscriber *subscriber, const char *const *filters, size_t count,
                        uint64_t *first_id, seula_error *error)
{
    return change_filters(
        subscriber,
        (struct filter_change){.removes_all = true, .adds = filters, .add_count = count}, first_id,
        error);
}

static enum status open_set(seula_subscriber *subscriber, const char *stream,
                            struct filter_change first, const seula_options *options,
                            struct error *error)
{
    seula_client *client = subscriber->client;
    struct subscription_set *set = &subscriber->set;
    struct patience patience = patience_of(SEULA_FOREVER);
    client_lock(client);
    roster_join(&client->subscribers, &subscriber->place, subscriber);
    subscription_set_open(set, &client->transport.session, stream, &options->start, first.adds,
                          first.add_count, (struct watcher){on_change, subscriber});
    while (!set->is_placed && set->failure.status == STATUS_OK) {
        client_wait(client, &subscriber->changed, &patience);
    }
    enum status status = set->is_placed ? STATUS_OK : failure_give(&set->failure, error);
    client_unlock(client);
    return status;
}

seula_status seula_subscriber_open(seula_client *client, const char *stream,
                                   const char *const *filters, size_t count,
                                   const seula_options *options, seula_subscriber **subscriber,
                                   seula_error *error)
{
    if (client == NULL || stream == NULL || subscriber == NULL || (filters == NULL && count > 0)) {
        return refuse_null(__func__, error);
    }
    *subscriber = NULL;
    seula_status status =
        public_status(stream_name_check(bytes_from_text(stream), error_within(error)));
    if (status != SEULA_OK) {
        return status;
    }
    seula_subscriber *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return public_status(FAIL_NO_MEMORY(error_within(error)));
    }
    made->client = client;
    made->descriptor = -1;
    pthread_cond_init(&made->changed, NULL);
    status = public_status(open_set(made, stream,
                                    (struct filter_change){.adds = filters, .add_count = count},
                                    options_or_defaults(options), error_within(error)));
    if (status == SEULA_OK) {
        *subscriber = made;
    } else {
        seula_subscriber_close(made);
    }
    return status;
}

void seula_subscriber_close(seula_subscriber *subscriber)
{
    if (subscriber == NULL) {
        return;
    }
    seula_commit(subscriber, CLOSING_COMMIT_MS, NULL);
    client_lock(subscriber->client);
    subscription_set_release(&subscriber->set);
    roster_leave(&subscriber->client->subscribers, &subscriber->place);
    client_unlock(subscriber->client);
    if (subscriber->descriptor >= 0) {
        close(subscriber->descriptor);
    }
    pthread_cond_destroy(&subscriber->changed);
    free(subscriber);
}

static enum status take_next(struct subscription_set *set, struct arrival *arrival,
                             struct error *error)
{
    enum status status;
    do {
        status = subscription_set_next(set, arrival, error);
    } while (status == STATUS_GAP && subscription_set_is_false_start(set, arrival));
    return status;
}

seula_status seula_next(seula_subscriber *subscriber, seula_event *event, int timeout_ms,
                        seula_error *error)
{
    if (subscriber == NULL || event == NULL) {
        return refuse_null(__func__, error);
    }
    struct error unwanted;
    struct error *within = error == NULL ? &unwanted : error_within(error);
    struct subscription_set *set = &subscriber->set;
    struct patience patience = patience_of(timeout_ms);
    struct arrival arrival;
    enum status status;
    client_lock(subscriber->client);
    while ((status = take_next(set, &arrival, within)) == STATUS_TIMEOUT) {
        update_descriptor(subscriber);
        if (!client_wait_for_events(subscriber->client, &subscriber->changed, &patience)) {
            error_set(within, status, "no event came in time");
            break;
        }
    }
    if (status == STATUS_OK && (status = event_receive(event, &arrival, within)) != STATUS_OK) {
        subscription_set_abandon(set, within);
    }
    client_unlock(subscriber->client);
    return public_status(status);
}

seula_status seula_ack(seula_subscriber *subscriber, uint64_t position, seula_error *error)
{
    if (subscriber == NULL) {
        return refuse_null(__func__, error);
    }
    client_lock(subscriber->client);
    enum status status = subscription_set_ack(&subscriber->set, position, error_within(error));
    client_unlock(subscriber->client);
    return public_status(status);
}

seula_status seula_commit(seula_subscriber *subscriber, int timeout_ms, seula_error *error)
{
    if (subscriber == NULL) {
        return refuse_null(__func__, error);
    }
    struct subscription_set *set = &subscriber->set;
    struct patience patience = patience_of(timeout_ms);
    enum status status = STATUS_OK;
    client_lock(subscriber->client);
    uint64_t wanted = subscription_set_commit(set);
    while (set->receipts.committed < wanted && status == STATUS_OK) {
        status = failure_give(&set->failure, error_within(error));
        if (status == STATUS_OK &&
            !client_wait(subscriber->client, &subscriber->changed, &patience)) {
            status = FAIL(error_within(error), STATUS_TIMEOUT, "the cursor was not stored in time");
        }
    }
    client_unlock(subscriber->client);
    return public_status(status);
}

seula_status seula_subscriber_fd(seula_subscriber *subscriber, int *fd, seula_error *error)
{
    if (subscriber == NULL || fd == NULL) {
        return refuse_null(__func__, error);
    }
    client_lock(subscriber->client);
    if (subscriber->descriptor < 0) {
        subscriber->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    }
    subscriber->client->has_descriptor = true;
    transport_recall(&subscriber->client->transport);
    char text[128];
    enum status status = subscriber->descriptor >= 0 ? STATUS_OK
                                                     : FAIL(error_within(error), STATUS_SYSTEM,
                                                            "cannot make a descriptor: %s",
                                                            strerror_r(errno, text, sizeof text));
    update_descriptor(subscriber);
    *fd = subscriber->descriptor;
    client_unlock(subscriber->client);
    return public_status(status);
}

uint64_t seula_subscriber_position(seula_subscriber *subscriber)
{
    if (subscriber == NULL) {
        return 0;
    }
    client_lock(subscriber->client);
    uint64_t position = subscriber->set.inbox.position;
    client_unlock(subscriber->client);
    return position;
}

void seula_subscriber_bookmark(seula_subscriber *subscriber, char text[SEULA_BOOKMARK_SIZE])
{
    if (subscriber == NULL || text == NULL) {
        return;
    }
    client_lock(subscriber->client);
    snprintf(text, SEULA_BOOKMARK_SIZE, "%" PRIu64 "@%016" PRIx64, subscriber->set.inbox.position,
             subscriber->set.incarnation);
    client_unlock(subscriber->client);
}

uint64_t seula_subscriber_first_id(seula_subscriber *subscriber)
{
    if (subscriber == NULL) {
        return 0;
    }
    client_lock(subscriber->client);
    uint64_t id = changer_list_id(&subscriber->set.changer);
    client_unlock(subscriber->client);
    return id;
}
