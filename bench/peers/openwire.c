/*     frame   = u32 size, u8 type, fields
 *     command = a frame whose fields begin with a u32 id and whether it wants a response
 *
 * Numbers are big-endian. Any other field is a zero if it is absent, or else a one and then its
 * value. That of an object begins with its type. */
#include "bench/peers/openwire.h"

#include "proto/base/must.h"

/* Types. */
enum {
    WIRE_FORMAT_INFO = 1,
    CONNECTION_INFO = 3,
    SESSION_INFO = 4,
    PRODUCER_INFO = 6,
    CONNECTION_ERROR = 16,
    BYTES_MESSAGE = 24,
    RESPONSE = 30,
    EXCEPTION_RESPONSE = 31,
    TOPIC = 101,
    MESSAGE_ID = 110,
    CONNECTION_ID = 120,
    SESSION_ID = 121,
    PRODUCER_ID = 123,
};

enum {
    VERSION = 1,
    INTEGER_PROPERTY = 5,
    USUAL_PRIORITY = 4,
};

static void put_number(struct buffer *out, uint64_t value, size_t size)
{
    uint64_t big = htobe64(value);
    buffer_append(out, bytes_after(bytes_of(&big, sizeof big), sizeof big - size));
}

/* Fields that are absent, false or 0. */
static void put_zeros(struct buffer *out, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        buffer_append_u8(out, 0);
    }
}

static void put_name(struct buffer *out, struct bytes name)
{
    put_number(out, name.size, 2);
    buffer_append(out, name);
}

/* Every object here begins with a string, for which the channel's name serves. An id goes on with
 * the numbers of its session and producer, which are 0. */
static void put_object(struct buffer *out, uint8_t type, const struct channel *channel)
{
    buffer_append(out, bytes_of((uint8_t[]){true, type, true}, 3));
    put_name(out, bytes_from_text(channel->name.text));
    put_zeros(out, type == PRODUCER_ID ? 16 : type == SESSION_ID ? 8 : 0);
}

/* Leaves room for a size, and returns the place for end_size. */
static size_t begin_size(struct buffer *out)
{
    put_zeros(out, 4);
    return out->size;
}

static void end_size(struct buffer *out, size_t place)
{
    MUST(!out->failed);
    memcpy(out->data + place - 4, &(uint32_t){htobe32((uint32_t)(out->size - place))}, 4);
}

static size_t begin_command(struct buffer *out, uint8_t type, bool wants_response)
{
    size_t place = begin_size(out);
    buffer_append_u8(out, type);
    put_zeros(out, 4);
    buffer_append_u8(out, wants_response);
    return place;
}

static enum status read_one(struct client *client, struct cursor *input, struct error *error)
{
    struct cursor frame = cursor_over(cursor_take(input, __builtin_bswap32(cursor_u32(input))));
    uint8_t type = cursor_u8(&frame);
    if (type == RESPONSE) {
        client_answer(client, frame.rest);
    }
    return type == EXCEPTION_RESPONSE || type == CONNECTION_ERROR
               ? FAIL(error, STATUS_PROTOCOL, "the server refused a command; see --log")
               : STATUS_OK;
}

/* The broker handles a connection's commands one by one, a topic's selectors included. */
enum status openwire_settle(struct client *client, struct error *error)
{
    size_t place = begin_command(&client->out, SESSION_INFO, true);
    put_object(&client->out, SESSION_ID, client->channel);
    end_size(&client->out, place);
    return client_ask(client, CLIENT_PATIENCE_MS, error);
}

enum status openwire_open(struct client *client, struct error *error)
{
    struct buffer *out = &client->out;
    size_t place = begin_size(out);
    buffer_append_u8(out, WIRE_FORMAT_INFO);
    buffer_append_text(out, "ActiveMQ");
    put_number(out, VERSION, 4);
    put_zeros(out, 1); /* No options. */
    end_size(out, place);

    place = begin_command(out, CONNECTION_INFO, false);
    put_object(out, CONNECTION_ID, client->channel);
    buffer_append_u8(out, true);
    put_name(out, bytes_from_text(client->channel->name.text)); /* The client's id. */
    put_zeros(out, 5); /* Password, user, path of brokers and two flags. */
    end_size(out, place);

    enum status status = client_connect(client, client->channel->port, read_one, error);
    status = status == STATUS_OK ? openwire_settle(client, error) : status;

    place = begin_command(out, PRODUCER_INFO, true);
    put_object(out, PRODUCER_ID, client->channel);
    put_object(out, TOPIC, client->channel);
    put_zeros(out, 1); /* Path of brokers. */
    end_size(out, place);
    return status == STATUS_OK ? client_ask(client, CLIENT_PATIENCE_MS, error) : status;
}

static void put_properties(struct buffer *out, const struct event *event)
{
    uint32_t key;
    struct value value;
    size_t count = 0;
    for (struct bytes rest = event->members; event_next_member(&rest, &key, &value);) {
        count++;
    }
    buffer_append_u8(out, true);
    size_t place = begin_size(out);
    put_number(out, count, 4);
    for (struct bytes rest = event->members; event_next_member(&rest, &key, &value);) {
        MUST(value.type == VALUE_INTEGER && value.integer == (int32_t)value.integer);
        put_name(out, names_get(event->names, key));
        buffer_append_u8(out, INTEGER_PROPERTY);
        put_number(out, (uint64_t)value.integer, 4);
    }
    end_size(out, place);
}

/* Up to the message's number. Returns the place of its size. */
static size_t begin_message(struct buffer *out, const struct channel *channel)
{
    size_t place = begin_command(out, BYTES_MESSAGE, false);
    put_object(out, PRODUCER_ID, channel);
    put_object(out, TOPIC, channel);
    put_zeros(out, 2); /* Transaction and first destination. */
    buffer_append(out, bytes_of((uint8_t[]){true, MESSAGE_ID}, 2));
    put_object(out, PRODUCER_ID, channel);
    return place;
}

size_t openwire_encode(const struct channel *channel, const struct message *message,
                       struct buffer *out)
{
    size_t place = begin_message(out, channel);
    put_zeros(out, 8 + 8);                 /* Our number for it, and the broker's. */
    put_zeros(out, 1 + 1 + 4 + 1 + 1 + 8); /* Transaction, group, correlation, storage, expiry. */
    buffer_append_u8(out, USUAL_PRIORITY);
    put_zeros(out, 1 + 8 + 1); /* Where to reply, time and type. */
    buffer_append_u8(out, true);
    put_number(out, channel->payload_bytes, 4);
    size_t payload = reserve_payload(out, channel);
    put_properties(out, message->event);
    put_zeros(out, 1 + 1 + 1 + 4 + 1 + 8 + 1 + 1); /* What brokers fill in. */
    end_size(out, place);
    return payload;
}

void openwire_number(struct client *client, uint8_t *encoded)
{
    struct buffer *head = &client->answer; /* Free until the next question. */
    buffer_clear(head);
    begin_message(head, client->channel);
    memcpy(encoded + head->size, &(uint64_t){htobe64(++client->pending)}, 8);
}
