#include "client/connection.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <zmq.h>

/* A server that is started with its clients is found quickly. */
enum {
    RETRY_MS = 20,
    RETRY_MS_MAX = 250,
    FRAMES_AT_ONCE = 64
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

enum status connection_open(struct connection *connection, void *context, struct error *error)
{
    char monitor[sizeof "inproc://monitor-" + 20];
    char endpoint[sizeof "tcp://" + ADDRESS_TEXT_BYTES];
    snprintf(monitor, sizeof monitor, "inproc://monitor-%" PRIu64, connection->peer);
    snprintf(endpoint, sizeof endpoint, "tcp://%s", address_text(&connection->address).text);
    void *socket = connection->socket = zmq_socket(context, ZMQ_DEALER);
    if (socket == NULL || (connection->monitor = zmq_socket(context, ZMQ_PAIR)) == NULL ||
        !set_option(socket, ZMQ_SNDHWM, 0) || !set_option(socket, ZMQ_RCVHWM, 0) ||
        !set_option(socket, ZMQ_RECONNECT_IVL, RETRY_MS) ||
        !set_option(socket, ZMQ_RECONNECT_IVL_MAX, RETRY_MS_MAX) ||
        !set_option(socket, ZMQ_TCP_KEEPALIVE, 1) ||
        !set_option(socket, ZMQ_IPV6, address_is_ipv6(&connection->address)) ||
        zmq_socket_monitor(socket, monitor, ZMQ_EVENT_DISCONNECTED) != 0 ||
        TEMP_FAILURE_RETRY(zmq_connect(connection->monitor, monitor)) != 0 ||
        TEMP_FAILURE_RETRY(zmq_connect(socket, endpoint)) != 0) {
        enum status status = errno == EINVAL ? STATUS_INVALID : STATUS_SYSTEM;
        return FAIL(error, status, "cannot connect to %s: %s",
                    address_text(&connection->address).text, zmq_strerror(errno));
    }
    return STATUS_OK;
}

void connection_close(struct connection *connection, int linger_ms)
{
    if (connection->socket != NULL) {
        /* A monitor whose reader has gone would block ZeroMQ's own thread at the next event. */
        zmq_socket_monitor(connection->socket, NULL, 0);
        set_option(connection->socket, ZMQ_LINGER, linger_ms);
        zmq_close(connection->socket);
    }
    if (connection->monitor != NULL) {
        zmq_close(connection->monitor);
    }
    connection->socket = connection->monitor = NULL;
}

void connection_describe(const struct connection *connection, struct pollfd *descriptors)
{
    bool is_open = connection->socket != NULL;
    descriptors[0] =
        (struct pollfd){is_open ? get_option(connection->socket, ZMQ_FD) : -1, POLLIN, 0};
    descriptors[1] =
        (struct pollfd){is_open ? get_option(connection->monitor, ZMQ_FD) : -1, POLLIN, 0};
}

void connection_send(struct connection *connection, const struct frame *frame)
{
    zmq_msg_t message;
    if (connection->socket == NULL || zmq_msg_init_size(&message, frame_size(frame)) != 0) {
        connection->is_broken = true;
        return;
    }
    frame_encode(frame, zmq_msg_data(&message));
    if (TEMP_FAILURE_RETRY(zmq_msg_send(&message, connection->socket, ZMQ_DONTWAIT)) < 0) {
        zmq_msg_close(&message);
        connection->is_broken = true;
    }
}

bool connection_has_input(const struct connection *connection)
{
    return connection->socket != NULL &&
           (connection->is_broken ||
            (get_option(connection->socket, ZMQ_EVENTS) & ZMQ_POLLIN) != 0);
}

bool connection_receive(struct connection *connection, struct links *links)
{
    if (connection->socket == NULL) {
        return false;
    }
    /* The monitor is asked first, so that all that came before a break is read before it. */
    connection->is_broken |= (get_option(connection->monitor, ZMQ_EVENTS) & ZMQ_POLLIN) != 0;
    struct error reason = {0};
    zmq_msg_t message;
    zmq_msg_init(&message);
    size_t frames = 0;
    for (; frames < FRAMES_AT_ONCE && zmq_msg_recv(&message, connection->socket, ZMQ_DONTWAIT) >= 0;
         frames++) {
        struct frame frame;
        struct slice encoded = {.bytes = bytes_of(zmq_msg_data(&message), zmq_msg_size(&message))};
        if (frame_decode(encoded, &frame, &reason) != STATUS_OK) {
            break;
        }
        links_receive(links, connection->peer, &frame);
    }
    zmq_msg_close(&message);
    if (reason.status == STATUS_OK && frames < FRAMES_AT_ONCE && connection->is_broken) {
        error_set(&reason, STATUS_UNAVAILABLE, "the connection to %s was lost",
                  address_text(&connection->address).text);
    }
    if (reason.status != STATUS_OK) {
        connection_close(connection, 0);
        links_end_peer(links, connection->peer, &reason);
    }
    return frames == FRAMES_AT_ONCE;
}
