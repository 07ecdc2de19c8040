/* NATS and JetStream through libnats, which carries every event. Servers, streams and consumers are
 * made as in nats.c. */
#include <nats/nats.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "bench/peers/contender.h"
#include "bench/peers/nats.h"
#include "proto/base/must.h"

enum {
    IO_BYTES = 256 << 10,
    NO_LIMIT = -1,
    TURN_MS = 100,
};

struct subscriber {
    struct client client; /* Never connected. It holds the bands and the receiver. */
    natsConnection *connection;
    jsCtx *jetstream;
    ARRAY(natsSubscription *) subscriptions;
    natsStatus outcome; /* Of making them. */
    sem_t ended;        /* Posted for each, once its callback cannot run again. */
};

struct publisher {
    void *session;
    natsConnection *connection;
    jsCtx *jetstream;
    struct buffer message;
    uint64_t sent;

    _Atomic uint64_t acknowledged;
    atomic_bool is_refused;
    struct error refusal;
};

static enum status pass_on(natsStatus outcome, struct error *error)
{
    const char *cause = outcome != NATS_OK ? nats_GetLastError(NULL) : NULL;
    return outcome == NATS_OK ? STATUS_OK
                              : FAIL(error, STATUS_UNAVAILABLE, "libnats: %s",
                                     cause != NULL ? cause : natsStatus_GetText(outcome));
}

/* By default each subscription has a thread, which is fastest for one. Bands need thousands, and
 * their events in order, so they share the library's pool, which is one thread. */
static natsStatus connect_to(const struct channel *channel, natsConnection **connection)
{
    char url[32];
    snprintf(url, sizeof url, "nats://127.0.0.1:%u", channel->port);
    natsOptions *options = NULL;
    MUST(natsOptions_Create(&options) == NATS_OK && natsOptions_SetURL(options, url) == NATS_OK &&
         natsOptions_SetTimeout(options, CLIENT_PATIENCE_MS) == NATS_OK &&
         natsOptions_SetAllowReconnect(options, false) == NATS_OK &&
         natsOptions_SetIOBufSize(options, IO_BYTES) == NATS_OK &&
         natsOptions_SetSendAsap(options, channel->site->aim == AIM_LATENCY) == NATS_OK &&
         natsOptions_UseGlobalMessageDelivery(options, channel->has_bands) == NATS_OK);
    natsStatus outcome = natsConnection_Connect(connection, options);
    natsOptions_Destroy(options);
    return outcome;
}

static void take_message(natsConnection *connection, natsSubscription *subscription,
                         natsMsg *message, void *client)
{
    (void)connection;
    (void)subscription;
    client_deliver(client,
                   bytes_of(natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)));
    natsMsg_Destroy(message);
}

static void note_end(void *ended)
{
    sem_post(ended);
}

/* The run's window bounds what is pending. `subscription` is NULL if it could not be made. */
static void keep(struct subscriber *subscriber, natsSubscription *subscription)
{
    natsStatus *outcome = &subscriber->outcome;
    if (*outcome == NATS_OK &&
        (*outcome = natsSubscription_SetPendingLimits(subscription, NO_LIMIT, NO_LIMIT)) ==
            NATS_OK &&
        (*outcome = natsSubscription_SetOnCompleteCB(subscription, note_end, &subscriber->ended)) ==
            NATS_OK) {
        MUST(ARRAY_PUSH(&subscriber->subscriptions, subscription));
    } else {
        natsSubscription_Destroy(subscription);
    }
}

static void add_subject(void *client, const char *subject)
{
    struct subscriber *subscriber = client;
    natsSubscription *subscription = NULL;
    if (subscriber->outcome == NATS_OK) {
        subscriber->outcome = natsConnection_Subscribe(&subscription, subscriber->connection,
                                                       subject, take_message, client);
        keep(subscriber, subscription);
    }
}

static enum status add_consumer(struct subscriber *subscriber, size_t number, struct error *error)
{
    struct client keeper = {.channel = subscriber->client.channel};
    struct topic name;
    enum status status = nats_place_consumer(&keeper, number, &name, error);
    client_release(&keeper);
    if (status == STATUS_OK && subscriber->outcome == NATS_OK) {
        jsSubOptions options;
        MUST(jsSubOptions_Init(&options) == NATS_OK &&
             natsConnection_JetStream(&subscriber->jetstream, subscriber->connection, NULL) ==
                 NATS_OK);
        options.Stream = keeper.channel->name.text;
        options.Consumer = name.text;
        options.Config.MemoryStorage = true; /* It must agree with the consumer that it joins. */
        natsSubscription *subscription = NULL;
        subscriber->outcome = js_Subscribe(&subscription, subscriber->jetstream, options.Stream,
                                           take_message, &subscriber->client, NULL, &options, NULL);
        keep(subscriber, subscription);
    }
    return status;
}

static void unsubscribe(void *opened)
{
    struct subscriber *subscriber = opened;
    natsConnection_Close(subscriber->connection);
    for (size_t i = 0; i < subscriber->subscriptions.count; i++) {
        natsSubscription_Destroy(subscriber->subscriptions.items[i]);
    }
    for (size_t ended = 0; ended < subscriber->subscriptions.count;) {
        ended += sem_wait(&subscriber->ended) == 0;
    }
    jsCtx_Destroy(subscriber->jetstream);
    natsConnection_Destroy(subscriber->connection);
    ARRAY_RELEASE(&subscriber->subscriptions);
    sem_destroy(&subscriber->ended);
    client_release(&subscriber->client);
    free(subscriber);
}

static enum status subscribe(void *session, const struct subscription *subscription, void **made,
                             struct error *error)
{
    struct channel *channel = protocol_channel(session);
    struct subscriber *subscriber = must_allocate(sizeof *subscriber);
    subscriber->client = (struct client){.channel = channel, .receiver = subscription->receiver};
    MUST(sem_init(&subscriber->ended, 0, 0) == 0);
    subscriber->outcome = connect_to(channel, &subscriber->connection);
    enum status status = STATUS_OK;
    if (channel->site->replicas > 0) {
        status = add_consumer(subscriber, subscription->number, error);
    } else {
        protocol_each_topic(&subscriber->client, subscription, add_subject);
    }
    if (status != STATUS_OK || (status = pass_on(subscriber->outcome, error)) != STATUS_OK ||
        (status = pass_on(natsConnection_FlushTimeout(subscriber->connection, CLIENT_PATIENCE_MS),
                          error)) != STATUS_OK) {
        unsubscribe(subscriber);
        return status;
    }
    *made = subscriber;
    return STATUS_OK;
}

static void take_acknowledgement(jsCtx *jetstream, natsMsg *message, jsPubAck *acknowledgement,
                                 jsPubAckErr *refusal, void *opened)
{
    (void)jetstream;
    struct publisher *publisher = opened;
    if (acknowledgement != NULL) {
        publisher->acknowledged++;
    } else if (!publisher->is_refused) {
        publisher->refusal.status =
            FAIL(&publisher->refusal, STATUS_PROTOCOL, "%s",
                 refusal->ErrText != NULL ? refusal->ErrText : natsStatus_GetText(refusal->Err));
        publisher->is_refused = true;
    }
    natsMsg_Destroy(message);
}

static enum status open_publisher(void *session, size_t number, void **made, struct error *error)
{
    MUST(number == 0);
    const struct channel *channel = protocol_channel(session);
    struct publisher *publisher = channel->site->context;
    publisher->session = session;
    natsStatus outcome = connect_to(channel, &publisher->connection);
    if (outcome == NATS_OK && channel->site->replicas > 0) {
        jsOptions options;
        MUST(jsOptions_Init(&options) == NATS_OK);
        options.PublishAsync.MaxPending = (int64_t)channel->window;
        options.PublishAsync.StallWait = TURN_MS;
        options.PublishAsync.AckHandler = take_acknowledgement;
        options.PublishAsync.AckHandlerClosure = publisher;
        MUST(natsConnection_JetStream(&publisher->jetstream, publisher->connection, &options) ==
             NATS_OK);
    }
    *made = publisher;
    return pass_on(outcome, error);
}

static void close_publisher(void *opened)
{
    struct publisher *publisher = opened;
    jsCtx_Destroy(publisher->jetstream);
    natsConnection_Destroy(publisher->connection);
    buffer_release(&publisher->message);
}

/* Why acknowledgements are awaited: STATUS_TIMEOUT if they may yet come. */
static enum status explain_wait(struct publisher *publisher, struct error *error)
{
    if (publisher->is_refused) {
        return FAIL(error, STATUS_PROTOCOL, "an event was refused: %s", publisher->refusal.message);
    }
    return natsConnection_IsClosed(publisher->connection)
               ? FAIL(error, STATUS_UNAVAILABLE, "the server closed a connection")
               : FAIL(error, STATUS_TIMEOUT, "some events are not acknowledged");
}

/* The subject, a zero, and the data. */
static size_t encode(const struct channel *channel, const struct message *message,
                     struct buffer *out)
{
    buffer_append(out, bytes_of(message->topic, strlen(message->topic) + 1));
    buffer_append(out, message->attributes);
    return reserve_payload(out, channel);
}

static enum status publish(void *opened, size_t event, struct bytes payload, struct error *error)
{
    struct publisher *publisher = opened;
    buffer_clear(&publisher->message);
    const char *subject =
        (const char *)protocol_append(publisher->session, event, payload, &publisher->message);
    struct bytes data = bytes_after(buffer_bytes(&publisher->message), strlen(subject) + 1);
    natsStatus outcome =
        publisher->jetstream != NULL
            ? js_PublishAsync(publisher->jetstream, subject, data.data, (int)data.size, NULL)
            : natsConnection_Publish(publisher->connection, subject, data.data, (int)data.size);
    publisher->sent += outcome == NATS_OK;
    /* A full window has no status of its own. */
    bool is_full = outcome == NATS_ERR && strstr(nats_GetLastError(NULL), "stalled") != NULL;
    return is_full || publisher->is_refused ? explain_wait(publisher, error)
                                            : pass_on(outcome, error);
}

static enum status flush(void *opened, struct error *error)
{
    struct publisher *publisher = opened;
    if (publisher->jetstream == NULL) {
        return pass_on(natsConnection_FlushTimeout(publisher->connection, CLIENT_PATIENCE_MS),
                       error);
    }
    js_PublishAsyncComplete(publisher->jetstream, &(jsPubOptions){.MaxWait = TURN_MS});
    return publisher->acknowledged == publisher->sent ? STATUS_OK : explain_wait(publisher, error);
}

static uint64_t count_acknowledged(void *publisher)
{
    return ((struct publisher *)publisher)->acknowledged;
}

/* The library's threads may use the publisher until they end, and none is to outlast its turn. */
static enum status run(struct site *site, const struct plan *plan, const struct oracle *oracle,
                       struct result *result, struct error *error)
{
    struct system system = {
        .open = protocol_open,
        .close = protocol_close,
        .usage = protocol_usage,
        .subscribe = subscribe,
        .unsubscribe = unsubscribe,
        .publisher_open = open_publisher,
        .publish = publish,
        .flush = flush,
        .acknowledged = site->replicas > 0 ? count_acknowledged : NULL,
        .publisher_close = close_publisher,
    };
    struct publisher publisher = {0};
    site->context = &publisher;
    MUST(nats_Open(-1) == NATS_OK); /* Its own count of spins for a lock. */
    enum status status = load_run(&system, site, plan, oracle, result, error);
    MUST(nats_CloseAndWait(CLIENT_PATIENCE_MS) == NATS_OK);
    site->context = NULL;
    return status;
}

#define LIBRARY "libnats " NATS_VERSION_STRING

const struct contender nats_libnats_contender = {
    .name = "nats-libnats",
    .program = &nats_program,
    .setup = "As nats, through " LIBRARY ", with callbacks, 256 KiB buffers and no pending limit; "
             "it sends at once only for latency",
    .acknowledgement = NATS_ACKNOWLEDGEMENT,
    .start = nats_start,
    .run = run,
    .protocol = &(const struct protocol){.encode = encode},
};

const struct contender jetstream_libnats_contender = {
    .name = "jetstream-libnats",
    .program = &nats_program,
    .setup = "As jetstream, through " LIBRARY ", set up as for nats-libnats, and with a window of "
             "asynchronous publishes",
    .acknowledgement = JETSTREAM_ACKNOWLEDGEMENT,
    .start = nats_start,
    .run = run,
    .protocol = &(const struct protocol){nats_open_stream_client, .encode = encode,
                                         .make_stream = nats_make_stream,
                                         .remove_stream = nats_remove_stream},
};
