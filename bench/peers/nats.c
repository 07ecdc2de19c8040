/* NATS, with and without JetStream. */
#include "bench/peers/nats.h"

#include <jansson.h>

#include "bench/common/clock.h"
#include "bench/peers/contender.h"
#include "proto/base/must.h"

/* The subjects of replies. No event has either. */
#define ACK "a"
#define ANSWER "r"

#define CONFIG "nats.conf"

enum {
    ELECTION_TRIES = 60,
    ELECTION_PATIENCE_MS = 1000,
    PLACEMENT_TRIES = 100,
};

static enum status start_one(struct site *site, size_t number, const uint16_t *route_ports,
                             struct error *error)
{
    /* No subscriber is cut off as slow. The cache holds 1,024 subjects, so among many more it only
     * costs time. JetStream is no faster without it. */
    struct buffer text = {0};
    buffer_print(&text,
                 "listen: 127.0.0.1:%u\nserver_name: n%zu\nmax_pending: 1GB\n"
                 "write_deadline: \"60s\"\ndisable_sublist_cache: %s\n%s",
                 site->ports[number], number, site->replicas == 0 ? "true" : "false",
                 site->replicas > 0 ? "jetstream { store_dir: data }\n" : "");
    if (site->replicas > 1) {
        buffer_print(&text, "cluster { name: peers, listen: 127.0.0.1:%u, routes: [\n",
                     route_ports[number]);
        for (size_t i = 0; i < site->replicas; i++) {
            buffer_print(&text, "\"nats://127.0.0.1:%u\"\n", route_ports[i]);
        }
        buffer_append_text(&text, "] }\n");
    }
    /* Under load, Go may spend memory to collect its garbage less often. */
    const char *const command[] = {"/usr/bin/env", site->aim == AIM_REST ? "GOGC=100" : "GOGC=800",
                                   "nats-server",  "-c",
                                   CONFIG,         NULL};
    enum status status = site_add(site, (struct file[]){{CONFIG, buffer_text(&text)}, {0}}, command,
                                  "Server is ready", error);
    buffer_release(&text);
    return status;
}

enum status nats_start(struct site *site, struct error *error)
{
    uint16_t ports[2 * COPIES_MAX];
    scratch_find_ports(ports, COUNT_OF(ports));
    memcpy(site->ports, ports, sizeof site->ports);
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < MAX(site->replicas, 1); i++) {
        status = start_one(site, i, ports + COPIES_MAX, error);
    }
    return status;
}

static enum status take_message(struct client *client, struct bytes line, struct bytes body,
                                struct error *error)
{
    if (bytes_starts_with(line, bytes_from_text("MSG " ANSWER " "))) {
        client_answer(client, body);
    } else if (!bytes_starts_with(line, bytes_from_text("MSG " ACK " "))) {
        client_deliver(client, body);
    } else if (bytes_starts_with(body, bytes_from_text("{\"stream\""))) {
        client->acknowledged++;
    } else {
        return FAIL(error, STATUS_PROTOCOL, "an event was refused: %.*s", BYTES_PRINT(body));
    }
    return STATUS_OK;
}

static enum status read_one(struct client *client, struct cursor *input, struct error *error)
{
    struct bytes line = cursor_line(input);
    if (bytes_starts_with(line, bytes_from_text("MSG "))) {
        struct bytes body = cursor_take(input, last_number(line));
        cursor_take(input, 2);
        return input->failed ? STATUS_OK : take_message(client, line, body, error);
    }
    if (input->failed || bytes_starts_with(line, bytes_from_text("INFO "))) {
        return STATUS_OK;
    }
    if (bytes_equal(line, bytes_from_text("PING"))) {
        buffer_append_text(&client->out, "PONG\r\n");
    } else if (bytes_equal(line, bytes_from_text("PONG"))) {
        client_answer(client, line);
    } else {
        return FAIL(error, STATUS_PROTOCOL, "the server said %.*s", BYTES_PRINT(line));
    }
    return STATUS_OK;
}

static enum status settle(struct client *client, struct error *error)
{
    buffer_append_text(&client->out, "PING\r\n");
    return client_ask(client, CLIENT_PATIENCE_MS, error);
}

static void add_subject(void *context, const char *subject)
{
    struct client *client = context;
    buffer_print(&client->out, "SUB %s %zu\r\n", subject, (size_t)client->pending++);
}

static enum status open_client(struct client *client, struct error *error)
{
    buffer_append_text(&client->out, "CONNECT {\"verbose\":false,\"pedantic\":false}\r\n");
    add_subject(client, ANSWER);
    enum status status = client_connect(client, client->channel->port, read_one, error);
    return status == STATUS_OK ? settle(client, error) : status;
}

static enum status subscribe(struct client *client, const struct subscription *subscription,
                             struct error *error)
{
    enum status status = open_client(client, error);
    protocol_each_topic(client, subscription, add_subject);
    return status == STATUS_OK ? settle(client, error) : status;
}

static size_t encode(const struct channel *channel, const struct message *message,
                     struct buffer *out)
{
    buffer_print(out, "PUB %s %s%zu\r\n", message->topic,
                 channel->site->replicas > 0 ? ACK " " : "",
                 message->attributes.size + channel->payload_bytes);
    buffer_append(out, message->attributes);
    size_t place = reserve_payload(out, channel);
    buffer_append_text(out, "\r\n");
    return place;
}

/* Asks JetStream something about the channel's stream, and frees `request`. `*port`, which may be
 * NULL, takes that of the server which leads what was made, if there is a cluster. */
static enum status call(struct client *client, const char *verb, const char *suffix,
                        json_t *request, int patience_ms, uint16_t *port, struct error *error)
{
    char *text = request != NULL ? must_have(json_dumps(request, JSON_COMPACT)) : NULL;
    buffer_print(&client->out, "PUB $JS.API.%s.%s%s " ANSWER " %zu\r\n%s\r\n", verb,
                 client->channel->name.text, suffix, text != NULL ? strlen(text) : 0,
                 text != NULL ? text : "");
    free(text);
    json_decref(request);
    enum status status = client_ask(client, patience_ms, error);
    if (status != STATUS_OK) {
        return status;
    }
    json_t *answer = json_loads(buffer_text(&client->answer), 0, NULL);
    const char *leader = NULL;
    if (answer == NULL || json_object_get(answer, "error") != NULL) {
        status = FAIL(error, STATUS_UNAVAILABLE, "%s: %s", verb, buffer_text(&client->answer));
    } else if (port != NULL && json_unpack(answer, "{s{ss}}", "cluster", "leader", &leader) == 0) {
        *port = client->channel->site->ports[last_number(bytes_from_text(leader)) % COPIES_MAX];
    }
    json_decref(answer);
    return status;
}

enum status nats_open_stream_client(struct client *client, struct error *error)
{
    enum status status = open_client(client, error);
    add_subject(client, ACK);
    return status == STATUS_OK ? settle(client, error) : status;
}

/* A new cluster refuses or ignores this until it has a leader that knows every server. Afterwards
 * clients connect to the stream's own leader, which saves them a hop. */
enum status nats_make_stream(struct client *client, struct error *error)
{
    struct channel *channel = client->channel;
    bool is_cluster = channel->site->replicas > 1;
    for (int tries = 1;; tries++) {
        double next_s = steady_seconds() + ELECTION_PATIENCE_MS / 1000.0;
        json_t *request = json_pack("{ss ss si}", "name", channel->name.text, "storage", "file",
                                    "num_replicas", (int)channel->site->replicas);
        enum status status =
            call(client, "STREAM.CREATE", "", request,
                 is_cluster ? ELECTION_PATIENCE_MS : CLIENT_PATIENCE_MS, &channel->port, error);
        if (status != STATUS_UNAVAILABLE || !is_cluster || tries == ELECTION_TRIES ||
            (status = load_check_signals(error)) != STATUS_OK) {
            return status;
        }
        sleep_until(next_s);
    }
}

enum status nats_remove_stream(struct client *client, struct error *error)
{
    return call(client, "STREAM.DELETE", "", NULL, CLIENT_PATIENCE_MS, NULL, error);
}

/* A consumer's server is picked at random, so we ask until it is the stream's leader. */
enum status nats_place_consumer(struct client *client, size_t number, struct topic *name,
                                struct error *error)
{
    const struct channel *channel = client->channel;
    enum status status = open_client(client, error);
    for (int i = 0; status == STATUS_OK && i < PLACEMENT_TRIES; i++) {
        char suffix[1 + sizeof name->text];
        snprintf(name->text, sizeof name->text, "c%zu-%d-%.16s", number, i, channel->name.text);
        snprintf(suffix, sizeof suffix, ".%s", name->text);
        json_t *request = json_pack("{ss s{ss ss ss sb si}}", "stream_name", channel->name.text,
                                    "config", "name", name->text, "deliver_subject", name->text,
                                    "ack_policy", "none", "mem_storage", true, "num_replicas", 1);
        uint16_t port = channel->port;
        status = call(client, "CONSUMER.CREATE", suffix, request, CLIENT_PATIENCE_MS, &port, error);
        if (status != STATUS_OK || port == channel->port) {
            return status;
        }
        status = call(client, "CONSUMER.DELETE", suffix, NULL, CLIENT_PATIENCE_MS, NULL, error);
    }
    return status == STATUS_OK
               ? FAIL(error, STATUS_UNAVAILABLE, "no consumer was put on the stream's leader")
               : status;
}

static enum status add_consumer(struct client *client, const struct subscription *subscription,
                                struct error *error)
{
    struct topic name;
    enum status status = nats_place_consumer(client, subscription->number, &name, error);
    if (status != STATUS_OK) {
        return status;
    }
    add_subject(client, name.text);
    return settle(client, error);
}

const struct program nats_program = {"nats-server", "nats-server --version", "nats-server: v"};

const struct contender nats_contender = {
    .name = "nats",
    .program = &nats_program,
    .setup = "Core NATS, with 1 GB pending for each client, no subject cache, and GOGC=800",
    .acknowledgement = NATS_ACKNOWLEDGEMENT,
    .start = nats_start,
    .run = protocol_run,
    .protocol = &(const struct protocol){open_client, subscribe, encode, .settle = settle},
};

const struct contender jetstream_contender = {
    .name = "jetstream",
    .program = &nats_program,
    .setup = "NATS with file storage, asynchronous publishes, and a push consumer that "
             "acknowledges nothing; both clients and the consumer are on the stream's leader",
    .acknowledgement = JETSTREAM_ACKNOWLEDGEMENT,
    .start = nats_start,
    .run = protocol_run,
    .add_stream = protocol_add_stream,
    .protocol = &(const struct protocol){nats_open_stream_client, add_consumer, encode,
                                         .make_stream = nats_make_stream,
                                         .remove_stream = nats_remove_stream},
};
