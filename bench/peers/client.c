#include "bench/peers/client.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench/common/clock.h"
#include "bench/run/load.h"
#include "proto/base/must.h"

#define READ_BYTES (256 * KIB)

enum {
    TURN_MS = 100
};

static void set_timeout(const struct client *client, int option, int timeout_ms)
{
    struct timeval time = {timeout_ms / 1000, timeout_ms % 1000 * 1000};
    MUST(setsockopt(client->socket, SOL_SOCKET, option, &time, sizeof time) == 0);
}

enum status client_connect(struct client *client, uint16_t port, client_reader *read,
                           struct error *error)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    client->read = read;
    client->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (client->socket < 0 ||
        setsockopt(client->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0 ||
        connect(client->socket, (struct sockaddr *)&address, sizeof address) != 0) {
        return FAIL(error, STATUS_UNAVAILABLE, "cannot connect to 127.0.0.1:%u: %m", port);
    }
    set_timeout(client, SO_SNDTIMEO, CLIENT_PATIENCE_MS);
    return STATUS_OK;
}

void client_release(struct client *client)
{
    if (client->read != NULL) {
        close(client->socket);
    }
    buffer_release(&client->out);
    buffer_release(&client->in);
    buffer_release(&client->answer);
    bands_free(client->bands);
    *client = (struct client){.channel = client->channel};
}

enum status client_send(struct client *client, struct error *error)
{
    MUST(!client->out.failed);
    for (struct bytes rest = buffer_bytes(&client->out); rest.size > 0;) {
        ssize_t size = send(client->socket, rest.data, rest.size, MSG_NOSIGNAL);
        if (size < 0 && errno != EINTR) {
            return FAIL(error, STATUS_UNAVAILABLE, "cannot write to the server: %m");
        }
        rest = bytes_after(rest, (size_t)MAX(size, 0));
    }
    buffer_clear(&client->out);
    return STATUS_OK;
}

static enum status read_messages(struct client *client, struct error *error)
{
    struct bytes rest = buffer_bytes(&client->in);
    struct cursor input = cursor_over(rest);
    enum status status = STATUS_OK;
    while (status == STATUS_OK && input.rest.size > 0) {
        status = client->read(client, &input, error);
        rest = input.failed ? rest : input.rest;
    }
    memmove(client->in.data, rest.data, rest.size);
    client->in.size = rest.size;
    return status;
}

enum status client_hear(struct client *client, int timeout_ms, struct error *error)
{
    if (timeout_ms > 0 && timeout_ms != client->timeout_ms) {
        set_timeout(client, SO_RCVTIMEO, client->timeout_ms = timeout_ms);
    }
    ssize_t size = recv(client->socket, must_have(buffer_reserve(&client->in, READ_BYTES)),
                        READ_BYTES, timeout_ms > 0 ? 0 : MSG_DONTWAIT);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) {
        return STATUS_OK;
    }
    if (size <= 0) {
        return FAIL(error, STATUS_UNAVAILABLE, "the server closed a connection");
    }
    client->in.size += (size_t)size;
    enum status status = read_messages(client, error);
    return status == STATUS_OK ? client_send(client, error) : status;
}

enum status client_ask(struct client *client, int patience_ms, struct error *error)
{
    double end_s = steady_seconds() + patience_ms / 1000.0;
    client->is_answered = false;
    enum status status = client_send(client, error);
    while (status == STATUS_OK && !client->is_answered) {
        status = steady_seconds() < end_s
                     ? load_check_signals(error)
                     : FAIL(error, STATUS_UNAVAILABLE, "no answer came in %d ms", patience_ms);
        status = status == STATUS_OK ? client_hear(client, TURN_MS, error) : status;
    }
    return status;
}

void client_answer(struct client *client, struct bytes answer)
{
    client->is_answered = true;
    buffer_clear(&client->answer);
    buffer_append(&client->answer, answer);
}

void client_deliver(struct client *client, struct bytes body)
{
    if (client->bands == NULL) {
        receiver_take(client->receiver, body, NULL, 0);
        return;
    }
    struct event event = event_take(&body, &client->channel->names);
    const uint64_t *matched = NULL;
    size_t count = bands_match(client->bands, &event, &matched);
    if (count > 0) {
        receiver_take(client->receiver, body, matched, count);
    }
}

struct bytes cursor_until(struct cursor *cursor, char end)
{
    const uint8_t *found = memchr(cursor->rest.data, end, cursor->rest.size);
    struct bytes taken =
        cursor_take(cursor, found != NULL ? (uint64_t)(found - cursor->rest.data) : UINT64_MAX);
    cursor_u8(cursor);
    return taken;
}

struct bytes cursor_line(struct cursor *cursor)
{
    struct bytes line = cursor_until(cursor, '\r');
    cursor_u8(cursor);
    return line;
}

uint64_t last_number(struct bytes text)
{
    uint64_t number = 0;
    for (uint64_t unit = 1; text.size > 0 && (uint8_t)(text.data[text.size - 1] - '0') < 10;
         unit *= 10) {
        number += unit * (uint8_t)(text.data[--text.size] - '0');
    }
    return number;
}

size_t reserve_payload(struct buffer *out, const struct channel *channel)
{
    memset(must_have(buffer_reserve(out, channel->payload_bytes)), 0, channel->payload_bytes);
    out->size += channel->payload_bytes;
    return out->size - channel->payload_bytes;
}
