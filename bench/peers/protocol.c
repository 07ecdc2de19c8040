#include "bench/peers/protocol.h"

#include "bench/peers/contender.h"
#include "proto/base/must.h"

#define BATCH_BYTES (256 * KIB)

enum {
    FLUSH_TURN_MS = 100
};

/* Places in a session's `encoded`. */
struct form {
    size_t start;
    size_t payload;
    size_t end;
};

struct session {
    struct channel channel;
    struct client keeper; /* Makes and removes the stream. */
    struct buffer encoded;
    ARRAY(struct form) forms; /* One for each of the workload's events. */
};

struct publisher {
    struct client client;
    const struct session *session;
    uint64_t sent;
};

static const struct protocol *protocol_of(const struct channel *channel)
{
    return channel->site->contender->protocol;
}

void protocol_each_topic(struct client *client, const struct subscription *subscription,
                         topic_taker *take)
{
    if (client->channel->has_bands) {
        client->bands = bands_new(subscription->filters, subscription->filter_count, take, client);
    } else {
        take(client, client->channel->name.text);
    }
}

static void encode_events(struct session *session, const struct tape *events)
{
    struct channel *channel = &session->channel;
    struct player player = {.tape = events};
    for (size_t i = 0; i < events->count; i++) {
        struct event event = player_next(&player);
        struct message message = {.topic = channel->name.text, .event = &event};
        struct topic topic;
        if (channel->has_bands) {
            topic = bands_topic(&event);
            message = (struct message){topic.text, event.encoded, &event};
            MUST(names_load(&channel->names, names_encoded(event.names), NULL) == STATUS_OK);
        }
        size_t start = session->encoded.size;
        size_t payload = protocol_of(channel)->encode(channel, &message, &session->encoded);
        MUST(!session->encoded.failed &&
             ARRAY_PUSH(&session->forms, (struct form){start, payload, session->encoded.size}));
    }
    player_release(&player);
}

static struct channel next_channel(struct site *site, size_t payload_bytes)
{
    return (struct channel){site_name_stream(site), site->ports[0], site,
                            .payload_bytes = payload_bytes};
}

static enum status make_stream(struct client *keeper, struct error *error)
{
    const struct protocol *protocol = protocol_of(keeper->channel);
    enum status status = protocol->open_publisher(keeper, error);
    return status == STATUS_OK ? protocol->make_stream(keeper, error) : status;
}

enum status protocol_open(void *settings, const struct plan *plan, void **opened,
                          struct error *error)
{
    struct session *session = must_allocate(sizeof *session);
    session->channel = next_channel(settings, plan->payload_bytes);
    session->channel.has_bands =
        plan->workload->filters.count > 0 && !protocol_of(&session->channel)->has_selectors;
    session->channel.window = plan->window;
    session->keeper.channel = &session->channel;
    enum status status = protocol_of(&session->channel)->make_stream != NULL
                             ? make_stream(&session->keeper, error)
                             : STATUS_OK;
    if (status != STATUS_OK) {
        client_release(&session->keeper);
        free(session);
        return status;
    }
    encode_events(session, &plan->workload->events);
    *opened = session;
    return STATUS_OK;
}

void protocol_close(void *opened)
{
    struct session *session = opened;
    if (protocol_of(&session->channel)->remove_stream != NULL) {
        /* A server that cannot do this fails its next run. */
        protocol_of(&session->channel)->remove_stream(&session->keeper, NULL);
    }
    client_release(&session->keeper);
    names_release(&session->channel.names);
    buffer_release(&session->encoded);
    ARRAY_RELEASE(&session->forms);
    free(session);
}

enum status protocol_usage(void *opened, struct usage *usage, struct error *error)
{
    const struct session *session = opened;
    return site_usage(session->channel.site, usage, error);
}

struct channel *protocol_channel(void *opened)
{
    return &((struct session *)opened)->channel;
}

uint8_t *protocol_append(const void *opened, size_t event, struct bytes payload, struct buffer *out)
{
    const struct session *session = opened;
    struct form form = session->forms.items[event];
    uint8_t *to = must_have(buffer_reserve(out, form.end - form.start));
    memcpy(to, session->encoded.data + form.start, form.end - form.start);
    memcpy(to + (form.payload - form.start), payload.data, payload.size);
    out->size += form.end - form.start;
    return to;
}

/* Of a subscriber, or of a publisher, which begins with one. */
static void free_client(void *client)
{
    client_release(client);
    free(client);
}

static enum status hand_over(enum status status, void *client, void **opened)
{
    if (status == STATUS_OK) {
        *opened = client;
    } else {
        free_client(client);
    }
    return status;
}

static enum status subscribe(void *opened, const struct subscription *subscription,
                             void **subscriber, struct error *error)
{
    struct session *session = opened;
    struct client *client = must_allocate(sizeof *client);
    *client = (struct client){.channel = &session->channel, .receiver = subscription->receiver};
    enum status status = protocol_of(client->channel)->open_subscriber(client, subscription, error);
    return hand_over(status, client, subscriber);
}

static enum status receive(void *subscriber, int timeout_ms, struct error *error)
{
    return client_hear(subscriber, timeout_ms, error);
}

static enum status open_publisher(void *opened, size_t number, void **made, struct error *error)
{
    MUST(number == 0);
    struct session *session = opened;
    struct publisher *publisher = must_allocate(sizeof *publisher);
    *publisher = (struct publisher){{.channel = &session->channel}, .session = session};
    enum status status = protocol_of(&session->channel)->open_publisher(&publisher->client, error);
    return hand_over(status, publisher, made);
}

static enum status push(void *publisher, struct error *error)
{
    struct client *client = publisher;
    if (client->out.size > 0 && protocol_of(client->channel)->wrap != NULL) {
        protocol_of(client->channel)->wrap(client);
    }
    enum status status = client_send(client, error);
    return status == STATUS_OK ? client_hear(client, 0, error) : status;
}

static enum status publish(void *opened, size_t event, struct bytes payload, struct error *error)
{
    struct publisher *publisher = opened;
    struct client *client = &publisher->client;
    uint8_t *to = protocol_append(publisher->session, event, payload, &client->out);
    if (protocol_of(client->channel)->number != NULL) {
        protocol_of(client->channel)->number(client, to);
    }
    publisher->sent++;
    return client->out.size < BATCH_BYTES ? STATUS_OK : push(publisher, error);
}

static enum status flush(void *opened, struct error *error)
{
    struct publisher *publisher = opened;
    struct client *client = &publisher->client;
    if (protocol_of(client->channel)->settle != NULL) {
        return protocol_of(client->channel)->settle(client, error);
    }
    enum status status = push(publisher, error);
    if (status == STATUS_OK && client->acknowledged < publisher->sent) {
        status = client_hear(client, FLUSH_TURN_MS, error);
    }
    return status == STATUS_OK && client->acknowledged < publisher->sent
               ? FAIL(error, STATUS_TIMEOUT, "some events are not acknowledged")
               : status;
}

static uint64_t count_acknowledged(void *publisher)
{
    return ((const struct client *)publisher)->acknowledged;
}

enum status protocol_run(struct site *site, const struct plan *plan, const struct oracle *oracle,
                         struct result *result, struct error *error)
{
    struct system system = {
        .open = protocol_open,
        .close = protocol_close,
        .usage = protocol_usage,
        .subscribe = subscribe,
        .receive = receive,
        .unsubscribe = free_client,
        .publisher_open = open_publisher,
        .publish = publish,
        .push = push,
        .flush = flush,
        .acknowledged = site->contender->protocol->make_stream != NULL ? count_acknowledged : NULL,
        .publisher_close = free_client,
    };
    return load_run(&system, site, plan, oracle, result, error);
}

enum status protocol_add_stream(struct site *site, struct error *error)
{
    struct channel channel = next_channel(site, STAMP_BYTES);
    struct publisher publisher = {{.channel = &channel}, .sent = 1};
    enum status status = make_stream(&publisher.client, error);
    if (status == STATUS_OK) {
        protocol_of(&channel)->encode(&channel, &(struct message){.topic = channel.name.text},
                                      &publisher.client.out);
        status = STATUS_TIMEOUT;
    }
    for (int ms = 0; status == STATUS_TIMEOUT && ms < CLIENT_PATIENCE_MS; ms += FLUSH_TURN_MS) {
        status = flush(&publisher, error);
    }
    client_release(&publisher.client);
    return status;
}
