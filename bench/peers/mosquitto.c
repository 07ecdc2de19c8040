/* Mosquitto, over MQTT 3.1.1 at QoS 0. */
#include <stdio.h>

#include "bench/peers/contender.h"
#include "bench/peers/protocol.h"

#define CONFIG "mosquitto.conf"

/* A packet's first byte. A varint size follows, as ours are written. */
enum {
    CONNECT = 0x10,
    CONNACK = 0x20,
    PUBLISH = 0x30,
    SUBSCRIBE = 0x82,
    SUBACK = 0x90,
    PINGREQ = 0xc0,
    PINGRESP = 0xd0,
};

/* It writes each message by itself, so for a flood Nagle's algorithm is its only batching. */
static enum status start(struct site *site, struct error *error)
{
    char text[256];
    scratch_find_ports(site->ports, 1);
    snprintf(text, sizeof text,
             "listener %u 127.0.0.1\nallow_anonymous true\npersistence false\nsys_interval 0\n"
             "connection_messages false\nmax_queued_messages 10000000\nset_tcp_nodelay %s\n",
             site->ports[0], site->aim == AIM_LATENCY ? "true" : "false");
    return site_add(site, (struct file[]){{CONFIG, text}, {0}},
                    (const char *[]){"mosquitto", "-c", CONFIG, NULL}, " running", error);
}

static enum status read_one(struct client *client, struct cursor *input, struct error *error)
{
    uint8_t kind = cursor_u8(input);
    struct bytes body = cursor_sized(input);
    if (input->failed) {
        return STATUS_OK;
    }
    bool is_consent =
        (kind == CONNACK || kind == SUBACK) && body.size > 0 && body.data[body.size - 1] == 0;
    if (kind == PUBLISH) {
        struct cursor rest = cursor_over(body);
        unsigned high = cursor_u8(&rest);
        cursor_take(&rest, high << 8 | cursor_u8(&rest)); /* The topic. */
        client_deliver(client, rest.rest);
    } else if (kind == PINGRESP) {
        client_answer(client, body);
    } else if (!is_consent) {
        return FAIL(error, STATUS_PROTOCOL, "the server refused us with a packet of kind %#x",
                    kind);
    }
    return STATUS_OK;
}

static void append_header(struct buffer *out, uint8_t kind, size_t size)
{
    buffer_append_u8(out, kind);
    buffer_append_varint(out, size);
}

static void append_u16(struct buffer *out, size_t value)
{
    buffer_append(out, bytes_of(&(uint16_t){htobe16((uint16_t)value)}, 2));
}

static enum status settle(struct client *client, struct error *error)
{
    append_header(&client->out, PINGREQ, 0);
    return client_ask(client, CLIENT_PATIENCE_MS, error);
}

static enum status open_client(struct client *client, struct error *error)
{
    /* Level 4, a clean session, no keep-alive and no name. */
    static const uint8_t hello[] = {0, 4, 'M', 'Q', 'T', 'T', 4, 2, 0, 0, 0, 0};
    append_header(&client->out, CONNECT, sizeof hello);
    buffer_append(&client->out, bytes_of(hello, sizeof hello));
    enum status status = client_connect(client, client->channel->port, read_one, error);
    return status == STATUS_OK ? settle(client, error) : status;
}

static void add_topic(void *context, const char *topic)
{
    struct client *client = context;
    append_header(&client->out, SUBSCRIBE, 2 + 2 + strlen(topic) + 1);
    append_u16(&client->out, 1 + client->pending++ % UINT16_MAX);
    append_u16(&client->out, strlen(topic));
    buffer_append_text(&client->out, topic);
    buffer_append_u8(&client->out, 0); /* The QoS. */
}

static enum status subscribe(struct client *client, const struct subscription *subscription,
                             struct error *error)
{
    enum status status = open_client(client, error);
    protocol_each_topic(client, subscription, add_topic);
    return status == STATUS_OK ? settle(client, error) : status;
}

static size_t encode(const struct channel *channel, const struct message *message,
                     struct buffer *out)
{
    size_t topic_bytes = strlen(message->topic);
    append_header(out, PUBLISH,
                  2 + topic_bytes + message->attributes.size + channel->payload_bytes);
    append_u16(out, topic_bytes);
    buffer_append_text(out, message->topic);
    buffer_append(out, message->attributes);
    return reserve_payload(out, channel);
}

const struct contender mosquitto_contender = {
    .name = "mosquitto",
    .program = &(const struct program){"mosquitto", "mosquitto -h", "mosquitto version "},
    .setup = "QoS 0, with queues that never fill; Nagle's algorithm is on for rates, and off for "
             "latency",
    .acknowledgement = "There is none at QoS 0. Mosquitto keeps no log, so it is in no stored row",
    .start = start,
    .run = protocol_run,
    .protocol = &(const struct protocol){open_client, subscribe, encode, .settle = settle},
};
