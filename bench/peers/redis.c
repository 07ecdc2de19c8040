/* Redis, with pub/sub and with streams. */
#include "bench/peers/contender.h"
#include "bench/peers/protocol.h"
#include "proto/base/must.h"

#define CONFIG "redis.conf"

/* More than any window, so no event is trimmed before it is read. */
#define STREAM_EVENTS "2000000"

/* A rewrite of the log would run into the next contender's turn. */
static enum status start_one(struct site *site, size_t number, struct error *error)
{
    struct buffer text = {0};
    buffer_print(&text,
                 "bind 127.0.0.1\nport %u\nsave \"\"\nappendonly %s\nappendfsync always\n"
                 "auto-aof-rewrite-percentage 0\nrepl-diskless-sync no\nlatency-tracking no\n"
                 "client-output-buffer-limit pubsub 0 0 0\n"
                 "client-output-buffer-limit replica 0 0 0\n",
                 site->ports[number], site->replicas > 0 ? "yes" : "no");
    if (number > 0) {
        buffer_print(&text, "replicaof 127.0.0.1 %u\n", site->ports[0]);
    }
    enum status status = site_add(site, (struct file[]){{CONFIG, buffer_text(&text)}, {0}},
                                  (const char *[]){"redis-server", CONFIG, NULL},
                                  number > 0 ? "Finished with success" : "Ready to accept", error);
    buffer_release(&text);
    return status;
}

static enum status start(struct site *site, struct error *error)
{
    scratch_find_ports(site->ports, COPIES_MAX);
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < MAX(site->replicas, 1); i++) {
        status = start_one(site, i, error);
    }
    return status;
}

/* A string, a line, or the head of an array, whose elements follow it. */
struct token {
    char kind;
    struct bytes text;
};

static struct token take_token(struct cursor *input)
{
    struct token token = {.kind = (char)cursor_u8(input)};
    token.text = cursor_line(input);
    if (token.kind == '$') {
        token.text = cursor_take(input, last_number(token.text));
        cursor_take(input, 2);
    }
    return token;
}

static struct token take_last_of(struct cursor *input, uint64_t count)
{
    struct token token = {0};
    for (uint64_t i = 0; i < count && !input->failed; i++) {
        token = take_token(input);
    }
    return token;
}

static enum status refuse(struct token token, struct error *error)
{
    return FAIL(error, STATUS_PROTOCOL, "the server said %c%.*s", token.kind,
                BYTES_PRINT(token.text));
}

/* XADD is answered with a string, and WAIT with a number. */
static enum status read_reply(struct client *client, struct cursor *input, struct error *error)
{
    struct token token = take_token(input);
    if (input->failed) {
        return STATUS_OK;
    }
    if (token.kind == '-') {
        return refuse(token, error);
    }
    client->pending += token.kind == '$';
    if (token.kind == '+') {
        client_answer(client, token.text);
    } else if (token.kind == ':' || client->channel->site->replicas == 1) {
        client->acknowledged = client->pending;
    }
    return STATUS_OK;
}

/* Of [message, CHANNEL, BODY], [subscribe, CHANNEL, COUNT] and [pong, ""]. */
static enum status read_push(struct client *client, struct cursor *input, struct error *error)
{
    struct token head = take_token(input);
    uint64_t count = head.kind == '*' ? last_number(head.text) : 0;
    struct token last = take_last_of(input, count);
    if (input->failed) {
        return STATUS_OK;
    }
    if (count == 2) {
        client_answer(client, last.text);
    } else if (last.kind == '$') {
        client_deliver(client, last.text);
    }
    return count > 0 ? STATUS_OK : refuse(head, error);
}

/* Replies to PUBLISH are turned off, as nobody would read them. */
static enum status settle(struct client *client, struct error *error)
{
    buffer_append_text(&client->out, "CLIENT REPLY ON\r\nCLIENT REPLY OFF\r\n");
    return client_ask(client, CLIENT_PATIENCE_MS, error);
}

static enum status ping(struct client *client, struct error *error)
{
    buffer_append_text(&client->out, "PING\r\n");
    return client_ask(client, CLIENT_PATIENCE_MS, error);
}

static enum status open_publisher(struct client *client, struct error *error)
{
    enum status status = client_connect(client, client->channel->port, read_reply, error);
    return status == STATUS_OK && client->channel->site->replicas == 0 ? settle(client, error)
                                                                       : status;
}

static void add_channel(void *context, const char *topic)
{
    struct client *client = context;
    buffer_print(&client->out, "SUBSCRIBE %s\r\n", topic);
}

static enum status subscribe(struct client *client, const struct subscription *subscription,
                             struct error *error)
{
    enum status status = client_connect(client, client->channel->port, read_push, error);
    protocol_each_topic(client, subscription, add_channel);
    return status == STATUS_OK ? ping(client, error) : status;
}

/* The command is `words` and then the message's body. */
static size_t encode_command(const struct channel *channel, const struct message *message,
                             const char *const *words, size_t count, struct buffer *out)
{
    buffer_print(out, "*%zu\r\n", count + 1);
    for (size_t i = 0; i < count; i++) {
        buffer_print(out, "$%zu\r\n%s\r\n", strlen(words[i]), words[i]);
    }
    buffer_print(out, "$%zu\r\n", message->attributes.size + channel->payload_bytes);
    buffer_append(out, message->attributes);
    size_t place = reserve_payload(out, channel);
    buffer_append_text(out, "\r\n");
    return place;
}

static size_t encode_publish(const struct channel *channel, const struct message *message,
                             struct buffer *out)
{
    const char *const words[] = {"PUBLISH", message->topic};
    return encode_command(channel, message, words, COUNT_OF(words), out);
}

static size_t encode_add(const struct channel *channel, const struct message *message,
                         struct buffer *out)
{
    const char *const words[] = {"XADD", message->topic, "MAXLEN", "~", STREAM_EVENTS, "*", "e"};
    return encode_command(channel, message, words, COUNT_OF(words), out);
}

static void wait_for_replicas(struct client *client)
{
    if (client->channel->site->replicas > 1) {
        buffer_print(&client->out, "WAIT %u 0\r\n", client->channel->site->replicas - 1);
    }
}

/* Redis syncs after each small read from a socket. A transaction makes that once for each write. */
static void wrap(struct client *client)
{
    struct buffer *out = &client->out;
    if (client->channel->site->aim == AIM_RATE) {
        struct bytes begin = bytes_from_text("MULTI\r\n");
        must_have(buffer_reserve(out, begin.size));
        memmove(out->data + begin.size, out->data, out->size);
        memcpy(out->data, begin.data, begin.size);
        out->size += begin.size;
        buffer_append_text(out, "EXEC\r\n");
    }
    wait_for_replicas(client);
}

static void read_after(struct client *client, struct bytes id)
{
    buffer_print(&client->out, "XREAD BLOCK 0 STREAMS %s %.*s\r\n", client->channel->name.text,
                 BYTES_PRINT(id));
}

/* XREAD is answered with [[STREAM, [[ID, [FIELD, BODY]]...]]], which is taken an entry at a time.
 */
static enum status read_entry(struct client *client, struct cursor *input, struct error *error)
{
    struct token head = take_token(input);
    if (!input->failed && head.kind != '*') {
        return refuse(head, error);
    }
    if (client->pending == 0) {
        uint64_t count = last_number(take_last_of(input, 3).text);
        client->pending = input->failed ? 0 : count;
        return STATUS_OK;
    }
    struct bytes id = take_token(input).text;
    struct bytes body = take_last_of(input, 3).text;
    if (!input->failed) {
        client_deliver(client, body);
        if (--client->pending == 0) {
            read_after(client, id);
        }
    }
    return STATUS_OK;
}

static enum status follow(struct client *client, const struct subscription *subscription,
                          struct error *error)
{
    (void)subscription;
    enum status status = client_connect(client, client->channel->port, read_entry, error);
    read_after(client, bytes_from_text("0"));
    return status == STATUS_OK ? client_send(client, error) : status;
}

/* The first XADD makes a stream, so making one only has to clear its place. */
static enum status clear_stream(struct client *client, struct error *error)
{
    buffer_print(&client->out, "DEL %s\r\n", client->channel->name.text);
    wait_for_replicas(client);
    return ping(client, error);
}

static const struct program program = {"redis-server", "redis-server --version", " v="};

const struct contender redis_contender = {
    .name = "redis",
    .program = &program,
    .setup = "Pub/sub, pipelined with replies off, and with no limit on output buffers",
    .acknowledgement = "There is none, and a subscriber that is away loses events",
    .start = start,
    .run = protocol_run,
    .protocol =
        &(const struct protocol){open_publisher, subscribe, encode_publish, .settle = settle},
};

const struct contender redis_streams_contender = {
    .name = "redis-streams",
    .program = &program,
    .setup = "XADD in pipelined transactions and blocking XREAD, with appendfsync always; with "
             "replicas, a WAIT after each transaction",
    .acknowledgement = "Synced by the primary, and received by its replicas",
    .start = start,
    .run = protocol_run,
    .add_stream = protocol_add_stream,
    .protocol =
        &(const struct protocol){open_publisher, follow, encode_add, .wrap = wrap,
                                 .make_stream = clear_stream, .remove_stream = clear_stream},
};
