#include "proto/socket/dealer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "proto/socket/part.h"

/* A server that is started with its clients is found quickly. */
enum {
    RETRY_MS = 20,
    RETRY_MS_MAX = 250,
    FRAMES_AT_ONCE = 64,
    REBUFFS_MAX = 4,
    WATCHED_EVENTS = ZMQ_EVENT_CLOSED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED |
                     ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                     ZMQ_EVENT_HANDSHAKE_FAILED_AUTH
};

static bool set_option(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static int get_option(void *socket, int option)
{
    int value = 0;
    TEMP_FAILURE_RETRY(zmq_getsockopt(socket, option, &value, &(size_t){sizeof value}));
    return value;
}

static bool set_keys(void *socket, const struct curve_keys *keys)
{
    return keys == NULL ||
           (zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, keys->server, KEY_TEXT_BYTES) == 0 &&
            zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, keys->own_public, KEY_TEXT_BYTES) == 0 &&
            zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, keys->own_secret, KEY_TEXT_BYTES) == 0);
}

static bool connect_to(struct dealer *dealer, const struct address *address)
{
    const struct dealer_config *config = &dealer->config;
    char monitor[sizeof "inproc://monitor-" + 20];
    char endpoint[sizeof "tcp://" + ADDRESS_TEXT_BYTES];
    snprintf(monitor, sizeof monitor, "inproc://monitor-%" PRIu64, config->peer);
    snprintf(endpoint, sizeof endpoint, "tcp://%s", dealer->address.text);
    void *socket = dealer->socket = zmq_socket(config->context, ZMQ_DEALER);
    return socket != NULL && (dealer->monitor = zmq_socket(config->context, ZMQ_PAIR)) != NULL &&
           set_option(socket, ZMQ_SNDHWM, 0) && set_option(socket, ZMQ_RCVHWM, 0) &&
           set_option(socket, ZMQ_RECONNECT_IVL, RETRY_MS) &&
           set_option(socket, ZMQ_RECONNECT_IVL_MAX, RETRY_MS_MAX) &&
           set_option(socket, ZMQ_TCP_KEEPALIVE, 1) &&
           set_option(socket, ZMQ_IPV6, address_is_ipv6(address)) &&
           set_keys(socket, config->keys) &&
           zmq_socket_monitor(socket, monitor, WATCHED_EVENTS) == 0 &&
           TEMP_FAILURE_RETRY(zmq_connect(dealer->monitor, monitor)) == 0 &&
           TEMP_FAILURE_RETRY(zmq_connect(socket, endpoint)) == 0;
}

void dealer_open(struct dealer *dealer, const struct dealer_config *config, const char *address)
{
    *dealer = (struct dealer){.config = *config};
    struct address parsed;
    if (address_parse(bytes_from_text(address), &parsed, &dealer->failure) != STATUS_OK) {
        return;
    }
    dealer->address = address_text(&parsed);
    if (!connect_to(dealer, &parsed)) {
        int code = errno;
        dealer_close(dealer, 0);
        error_set(&dealer->failure, code == EINVAL ? STATUS_INVALID : STATUS_SYSTEM,
                  "cannot connect to %s: %s", address, zmq_strerror(code));
    }
}

void dealer_close(struct dealer *dealer, int linger_ms)
{
    if (dealer->socket != NULL) {
        /* A monitor whose reader has gone would block ZeroMQ's own thread at the next event. */
        zmq_socket_monitor(dealer->socket, NULL, 0);
        set_option(dealer->socket, ZMQ_LINGER, dealer->has_shaken_hands ? linger_ms : 0);
        zmq_close(dealer->socket);
    }
    if (dealer->monitor != NULL) {
        zmq_close(dealer->monitor);
    }
    dealer->socket = dealer->monitor = NULL;
    dealer->failure.status = STATUS_OK;
}

void dealer_describe(const struct dealer *dealer, struct pollfd *descriptors)
{
    bool is_open = dealer->socket != NULL;
    descriptors[0] = (struct pollfd){is_open ? get_option(dealer->socket, ZMQ_FD) : -1, POLLIN, 0};
    descriptors[1] = (struct pollfd){is_open ? get_option(dealer->monitor, ZMQ_FD) : -1, POLLIN, 0};
}

static void note_loss(struct dealer *dealer)
{
    if (dealer->failure.status == STATUS_OK) {
        error_set(&dealer->failure, STATUS_UNAVAILABLE, "the connection to %s was lost",
                  dealer->address.text);
    }
}

static void deny(struct dealer *dealer, const char *cause)
{
    error_set(&dealer->failure, STATUS_DENIED, "the server at %s %s", dealer->address.text, cause);
}

/* A server hangs up with no word if we have its key wrong, and mostly also if only one side uses
 * keys. So does one that dies just then, but not several times in a row. */
static void take_event(struct dealer *dealer, uint16_t event, uint32_t value)
{
    static const char wants_keys[] = "refuses the handshake; it probably admits only those with "
                                     "keys, and none were given";
    bool has_keys = dealer->config.keys != NULL;
    if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
        dealer->has_shaken_hands = true;
    } else if (dealer->has_shaken_hands) {
        note_loss(dealer);
    } else if (event == ZMQ_EVENT_CLOSED) {
        dealer->rebuffs = 0;
    } else if (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH) {
        deny(dealer, "does not admit this key; it was never added there, or was revoked");
    } else if (event == ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL &&
               value == ZMQ_PROTOCOL_ERROR_ZMTP_MECHANISM_MISMATCH) {
        deny(dealer, has_keys ? "uses no keys, but keys were given" : wants_keys);
    } else if (event == ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL) {
        note_loss(dealer);
    } else if (event == ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL && !dealer->config.has_proven_keys &&
               (value == EPIPE || value == ECONNRESET) && ++dealer->rebuffs == REBUFFS_MAX) {
        deny(dealer, has_keys ? "refuses the handshake; probably the key given for it is not its "
                                "own, or it uses no keys"
                              : wants_keys);
    }
}

static void read_monitor(struct dealer *dealer)
{
    uint16_t event;
    uint32_t value;
    uint8_t part[sizeof event + sizeof value];
    while (dealer->failure.status == STATUS_OK &&
           TEMP_FAILURE_RETRY(zmq_recv(dealer->monitor, part, sizeof part, ZMQ_DONTWAIT)) >= 0) {
        /* The last part is only the address. */
        if (get_option(dealer->monitor, ZMQ_RCVMORE) != 0) {
            memcpy(&event, part, sizeof event);
            memcpy(&value, part + sizeof event, sizeof value);
            take_event(dealer, event, value);
        }
    }
}

static bool send_parts(void *socket, struct bytes rest)
{
    for (size_t size; rest.size > 0; rest = bytes_after(rest, size)) {
        size = MIN(rest.size, (size_t)DEALER_PART_BYTES);
        int flags = ZMQ_DONTWAIT | (size < rest.size ? ZMQ_SNDMORE : 0);
        if (TEMP_FAILURE_RETRY(zmq_send(socket, rest.data, size, flags)) < 0) {
            return false;
        }
    }
    return true;
}

void dealer_send(struct dealer *dealer, const struct frame *frame)
{
    if (dealer->socket == NULL || dealer->failure.status != STATUS_OK) {
        return;
    }
    zmq_msg_t message;
    size_t size = frame_size(frame);
    if (zmq_msg_init_size(&message, size) != 0) {
        note_loss(dealer);
        return;
    }
    frame_encode(frame, zmq_msg_data(&message));
    if (dealer->config.sends_parts && size > DEALER_PART_BYTES
            ? !send_parts(dealer->socket, bytes_of(zmq_msg_data(&message), size))
            : TEMP_FAILURE_RETRY(zmq_msg_send(&message, dealer->socket, ZMQ_DONTWAIT)) < 0) {
        read_monitor(dealer); /* It may know why. */
        note_loss(dealer);
    }
    zmq_msg_close(&message);
}

bool dealer_has_input(const struct dealer *dealer)
{
    return dealer->failure.status != STATUS_OK ||
           (dealer->socket != NULL && (get_option(dealer->socket, ZMQ_EVENTS) & ZMQ_POLLIN) != 0);
}

static bool receive_one(struct dealer *dealer)
{
    zmq_msg_t message;
    zmq_msg_init(&message);
    bool has_come = dealer->socket != NULL &&
                    TEMP_FAILURE_RETRY(zmq_msg_recv(&message, dealer->socket, ZMQ_DONTWAIT)) >= 0;
    if (has_come) {
        struct slice encoded = part_take(&message);
        dealer->config.receive(dealer->config.owner, dealer->config.peer, encoded);
        slice_release(&encoded);
    }
    zmq_msg_close(&message);
    return has_come;
}

bool dealer_receive(struct dealer *dealer)
{
    /* The monitor is asked first, so that all that came before a break is read before it. */
    if (dealer->monitor != NULL) {
        read_monitor(dealer);
    }
    size_t frames = 0;
    while (frames < FRAMES_AT_ONCE && receive_one(dealer)) {
        frames++;
    }
    if (frames < FRAMES_AT_ONCE && dealer->failure.status != STATUS_OK) {
        struct error reason = dealer->failure;
        dealer_close(dealer, 0);
        dealer->config.lose(dealer->config.owner, dealer->config.peer, &reason);
    }
    return frames == FRAMES_AT_ONCE;
}
