#include "bench/run/seula_system.h"

#include <jansson.h>
#include <poll.h>
#include <stdio.h>

#include "bench/run/deck.h"
#include "client/include/seula.h"
#include "proto/base/must.h"

enum {
    WAIT_MS = 100,
    COPIES_LOOKS_MAX = 100,
    EVENTS_IN_ONE_RECEIVE = 4096
};

#define REQUEST_TIMEOUT "10s"

struct session {
    const struct seula_settings *settings;
    struct deck deck;
    seula_options *options;
    seula_error *error;
    seula_client *client;              /* For requests. */
    ARRAY(seula_client *) connections; /* The subscribers'. */
    bool has_stream;

    json_t *spent; /* By node: its CPU time when it was last seen. */
    double cpu_s;
};

/* A publisher or a subscriber. */
struct end {
    const struct session *session;
    seula_event *event;
    seula_error *error;

    seula_client *client;
    seula_publisher *publisher;
    struct buffer body;

    seula_subscriber *subscriber;
    struct receiver *receiver;
};

static enum status pass_on(seula_status status, const seula_error *cause, struct error *error)
{
    return status == SEULA_OK ? STATUS_OK
                              : FAIL(error, (enum status)status, "%s", seula_error_message(cause));
}

static enum status set_options(struct session *session, struct error *error)
{
    const struct seula_settings *settings = session->settings;
    const char *const pairs[][2] = {
        {"client-key", settings->client_key}, {"server-key", settings->server_key},
        {"storage", settings->storage},       {"sync", settings->sync},
        {"retain", settings->retain},         {"replicas", settings->replicas},
        {"matchers", settings->matchers},     {"sequencers", settings->sequencers},
        {"request-timeout", REQUEST_TIMEOUT}};
    seula_status status = SEULA_OK;
    for (size_t i = 0; status == SEULA_OK && i < COUNT_OF(pairs); i++) {
        if (pairs[i][1] != NULL) {
            status = seula_options_set(session->options, pairs[i][0], pairs[i][1], session->error);
        }
    }
    return pass_on(status, session->error, error);
}

static enum status connect_to(struct session *session, seula_client **client, struct error *error)
{
    return pass_on(
        seula_connect(session->settings->server, session->options, client, session->error),
        session->error, error);
}

static enum status request(struct session *session, const char *command, const char *name,
                           char **json, struct error *error)
{
    return pass_on(
        seula_request(session->client, command, name, session->options, json, session->error),
        session->error, error);
}

static void close_session(void *argument)
{
    struct session *session = argument;
    for (size_t i = 0; i < session->connections.count; i++) {
        seula_close(session->connections.items[i]);
    }
    struct error error;
    const char *stream = session->settings->stream;
    if (session->has_stream &&
        request(session, "stream-delete", stream, NULL, &error) != STATUS_OK) {
        fprintf(stderr, "seula-bench: could not delete the stream %s: %s\n", stream, error.message);
    }
    seula_close(session->client);
    ARRAY_RELEASE(&session->connections);
    seula_options_free(session->options);
    seula_error_free(session->error);
    json_decref(session->spent);
    deck_release(&session->deck);
    free(session);
}

/* The run deletes its stream, so it must never take over one that is somebody's. */
static enum status make_stream(struct session *session, struct error *error)
{
    const char *stream = session->settings->stream;
    enum status status = request(session, "stream-info", stream, NULL, error);
    if (status == STATUS_OK) {
        return FAIL(error, STATUS_INVALID,
                    "the stream %s exists; name one that the run may make, "
                    "and delete",
                    stream);
    }
    if (status == STATUS_NOT_FOUND) {
        status = request(session, "stream-create", stream, NULL, error);
    }
    session->has_stream = status == STATUS_OK;
    return status;
}

/* A stream takes any number of replicas, and makes do with the brokers that there are. Figures from
 * fewer copies than were asked for would mislead. */
static enum status await_copies(struct session *session, struct error *error)
{
    const char *asked = session->settings->replicas;
    json_int_t wanted = asked == NULL ? 0 : strtoll(asked, NULL, 10);
    json_int_t copies = 1;
    bool is_in_cluster = true;
    for (int looks = 0; copies < wanted && is_in_cluster && looks < COPIES_LOOKS_MAX; looks++) {
        poll(NULL, 0, looks == 0 ? 0 : WAIT_MS);
        char *text = NULL;
        enum status status =
            request(session, "stream-info", session->settings->stream, &text, error);
        if (status != STATUS_OK) {
            return status;
        }
        json_t *json = json_loads(text, 0, NULL);
        is_in_cluster = json_unpack(json, "{sI}", "in_sync", &copies) == 0;
        json_decref(json);
        free(text);
    }
    return copies >= wanted
               ? STATUS_OK
               : FAIL(error, STATUS_UNAVAILABLE,
                      "only %lld of %s replicas came into sync; each needs a broker of "
                      "a cluster",
                      copies, asked);
}

static enum status open_session(void *settings, const struct plan *plan, void **made,
                                struct error *error)
{
    struct session *session = must_allocate(sizeof *session);
    session->settings = settings;
    session->deck = deck_of(&plan->workload->events);
    session->spent = must_have(json_object());
    MUST(seula_options_new(&session->options) == SEULA_OK &&
         seula_error_new(&session->error) == SEULA_OK);
    enum status status;
    if ((status = set_options(session, error)) != STATUS_OK ||
        (status = connect_to(session, &session->client, error)) != STATUS_OK ||
        (status = make_stream(session, error)) != STATUS_OK ||
        (status = await_copies(session, error)) != STATUS_OK) {
        close_session(session);
        return status;
    }
    *made = session;
    return STATUS_OK;
}

/* Nodes come and go, so each adds what it has spent since it was last seen. One that is a thread
 * has no memory of its own, and its time is in its process's. */
static void add_node(struct session *session, json_t *node, struct usage *usage)
{
    const char *address = NULL;
    json_t *spent = NULL;
    json_int_t resident_bytes = 0;
    if (json_unpack(node, "{ss so s?I}", "address", &address, "cpu_seconds", &spent,
                    "resident_bytes", &resident_bytes) != 0 ||
        strchr(address, ':') == NULL) {
        return;
    }
    double now_s = json_number_value(spent);
    double before_s = json_number_value(json_object_get(session->spent, address));
    session->cpu_s += now_s >= before_s ? now_s - before_s : now_s;
    MUST(json_object_set(session->spent, address, spent) == 0);
    usage->resident_bytes += (uint64_t)resident_bytes;
}

static enum status read_usage(void *argument, struct usage *usage, struct error *error)
{
    struct session *session = argument;
    char *text = NULL;
    enum status status = request(session, "status", NULL, &text, error);
    if (status != STATUS_OK) {
        return status;
    }
    json_t *json = json_loads(text, 0, NULL);
    json_t *nodes = json_object_get(json, "nodes");
    *usage = (struct usage){0};
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        add_node(session, json_array_get(nodes, i), usage);
    }
    usage->cpu_s = session->cpu_s;
    json_decref(json);
    free(text);
    return STATUS_OK;
}

static struct end *end_new(const struct session *session)
{
    struct end *end = must_allocate(sizeof *end);
    end->session = session;
    MUST(seula_event_new(&end->event) == SEULA_OK && seula_error_new(&end->error) == SEULA_OK);
    return end;
}

static void end_free(void *argument)
{
    struct end *end = argument;
    seula_subscriber_close(end->subscriber);
    seula_close(end->client);
    seula_event_free(end->event);
    seula_error_free(end->error);
    buffer_release(&end->body);
    free(end);
}

static enum status hand_over(struct end *end, enum status status, void **made)
{
    *made = status == STATUS_OK ? end : NULL;
    if (status != STATUS_OK) {
        end_free(end);
    }
    return status;
}

static enum status subscribe(void *argument, const struct subscription *subscription, void **made,
                             struct error *error)
{
    struct session *session = argument;
    size_t most = session->settings->connections;
    size_t number = most == 0 ? subscription->number : subscription->number % most;
    if (number == session->connections.count) {
        seula_client *client;
        enum status status = connect_to(session, &client, error);
        if (status != STATUS_OK) {
            return status;
        }
        MUST(ARRAY_PUSH(&session->connections, client));
    }
    static const char *const everything[] = {""};
    struct end *end = end_new(session);
    end->receiver = subscription->receiver;
    seula_status status = seula_subscriber_open(
        session->connections.items[number], session->settings->stream,
        subscription->filter_count > 0 ? subscription->filters : everything,
        MAX(subscription->filter_count, 1), NULL, &end->subscriber, end->error);
    return hand_over(end, pass_on(status, end->error, error), made);
}

static enum status receive(void *subscriber, int timeout_ms, struct error *error)
{
    struct end *end = subscriber;
    for (int i = 0; i < EVENTS_IN_ONE_RECEIVE; i++) {
        seula_status status = seula_next(end->subscriber, end->event, timeout_ms, end->error);
        if (status == SEULA_TIMEOUT || status == SEULA_GAP) { /* The receiver counts a gap. */
            break;
        }
        if (status != SEULA_OK) {
            return pass_on(status, end->error, error);
        }
        size_t size;
        size_t count;
        const void *payload = seula_event_payload(end->event, &size);
        const uint64_t *matched = seula_event_matched(end->event, &count);
        /* NULL would excuse an event that came with no ids from the check of them. */
        receiver_take(end->receiver, bytes_of(payload, size), count > 0 ? matched : &(uint64_t){0},
                      count);
    }
    return STATUS_OK;
}

static enum status open_publisher(void *argument, size_t number, void **made, struct error *error)
{
    (void)number;
    struct session *session = argument;
    struct end *end = end_new(session);
    enum status status = connect_to(session, &end->client, error);
    if (status == STATUS_OK) {
        status = pass_on(seula_publisher_open(end->client, session->settings->stream, NULL,
                                              &end->publisher, end->error),
                         end->error, error);
    }
    return hand_over(end, status, made);
}

static enum status publish(void *publisher, size_t number, struct bytes payload,
                           struct error *error)
{
    struct end *end = publisher;
    const struct event *event = &end->session->deck.events.items[number];
    struct bytes names = names_encoded(event->names);
    struct buffer *body = &end->body;
    buffer_clear(body);
    buffer_append_varint(body, event->members.size);
    buffer_append_varint(body, payload.size);
    buffer_append(body, event->members);
    buffer_append(body, payload);
    MUST(!body->failed);
    seula_status status = seula_event_from_wire(end->event, names.data, names.size, body->data,
                                                body->size, end->error);
    if (status == SEULA_OK) {
        status = seula_publish(end->publisher, end->event, WAIT_MS, end->error);
    }
    return pass_on(status, end->error, error);
}

static enum status flush(void *publisher, struct error *error)
{
    struct end *end = publisher;
    return pass_on(seula_flush(end->publisher, WAIT_MS, end->error), end->error, error);
}

static uint64_t count_acknowledged(void *publisher)
{
    return seula_publisher_acknowledged(((struct end *)publisher)->publisher);
}

const struct system seula_system = {
    .open = open_session,
    .close = close_session,
    .usage = read_usage,
    .subscribe = subscribe,
    .receive = receive,
    .unsubscribe = end_free,
    .publisher_open = open_publisher,
    .publish = publish,
    .flush = flush,
    .acknowledged = count_acknowledged,
    .publisher_close = end_free,
};
