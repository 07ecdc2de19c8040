#include "proto/socket/dealer.h"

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

enum status dealer_open(struct dealer *dealer, void *context, struct error *error)
{
    char monitor[sizeof "inproc://monitor--" + 40];
    char endpoint[sizeof "tcp://" + ADDRESS_TEXT_BYTES];
    /* A closed socket keeps its name for a while. */
    snprintf(monitor, sizeof monitor, "inproc://monitor-%" PRIu64 "-%" PRIu64, dealer->peer,
             dealer->openings++);
    dealer->is_broken = false;
    snprintf(endpoint, sizeof endpoint, "tcp://%s", address_text(&dealer->address).text);
    void *socket = dealer->socket = zmq_socket(context, ZMQ_DEALER);
    if (socket == NULL || (dealer->monitor = zmq_socket(context, ZMQ_PAIR)) == NULL ||
        !set_option(socket, ZMQ_SNDHWM, 0) || !set_option(socket, ZMQ_RCVHWM, 0) ||
        !set_option(socket, ZMQ_RECONNECT_IVL, RETRY_MS) ||
        !set_option(socket, ZMQ_RECONNECT_IVL_MAX, RETRY_MS_MAX) ||
        !set_option(socket, ZMQ_TCP_KEEPALIVE, 1) ||
        !set_option(socket, ZMQ_IPV6, address_is_ipv6(&dealer->address)) ||
        zmq_socket_monitor(socket, monitor, ZMQ_EVENT_DISCONNECTED) != 0 ||
        TEMP_FAILURE_RETRY(zmq_connect(dealer->monitor, monitor)) != 0 ||
        TEMP_FAILURE_RETRY(zmq_connect(socket, endpoint)) != 0) {
        enum status status = errno == EINVAL ? STATUS_INVALID : STATUS_SYSTEM;
        return FAIL(error, status, "cannot connect to %s: %s", address_text(&dealer->address).text,
                    zmq_strerror(errno));
    }
    return STATUS_OK;
}

void dealer_close(struct dealer *dealer, int linger_ms)
{
    if (dealer->socket != NULL) {
        /* A monitor whose reader has gone would block ZeroMQ's own thread at the next event. */
        zmq_socket_monitor(dealer->socket, NULL, 0);
        set_option(dealer->socket, ZMQ_LINGER, linger_ms);
        zmq_close(dealer->socket);
    }
    if (dealer->monitor != NULL) {
        zmq_close(dealer->monitor);
    }
    dealer->socket = dealer->monitor = NULL;
}

void dealer_describe(const struct dealer *dealer, struct pollfd *descriptors)
{
    bool is_open = dealer->socket != NULL;
    descriptors[0] = (struct pollfd){is_open ? get_option(dealer->socket, ZMQ_FD) : -1, POLLIN, 0};
    descriptors[1] = (struct pollfd){is_open ? get_option(dealer->monitor, ZMQ_FD) : -1, POLLIN, 0};
}

void dealer_send(struct dealer *dealer, const struct frame *frame)
{
    zmq_msg_t message;
    if (dealer->socket == NULL || zmq_msg_init_size(&message, frame_size(frame)) != 0) {
        dealer->is_broken = true;
        return;
    }
    frame_encode(frame, zmq_msg_data(&message));
    if (TEMP_FAILURE_RETRY(zmq_msg_send(&message, dealer->socket, ZMQ_DONTWAIT)) < 0) {
        zmq_msg_close(&message);
        dealer->is_broken = true;
    }
}

bool dealer_has_input(const struct dealer *dealer)
{
    return dealer->socket != NULL &&
           (dealer->is_broken || (get_option(dealer->socket, ZMQ_EVENTS) & ZMQ_POLLIN) != 0);
}

bool dealer_receive(struct dealer *dealer, struct links *links)
{
    if (dealer->socket == NULL) {
        return false;
    }
    /* The monitor is asked first, so that all that came before a break is read before it. */
    dealer->is_broken |= (get_option(dealer->monitor, ZMQ_EVENTS) & ZMQ_POLLIN) != 0;
    struct error reason = {0};
    zmq_msg_t message;
    zmq_msg_init(&message);
    size_t frames = 0;
    for (; frames < FRAMES_AT_ONCE && zmq_msg_recv(&message, dealer->socket, ZMQ_DONTWAIT) >= 0;
         frames++) {
        struct frame frame;
        struct slice encoded = {.bytes = bytes_of(zmq_msg_data(&message), zmq_msg_size(&message))};
        if (frame_decode(encoded, &frame, &reason) != STATUS_OK) {
            break;
        }
        links_receive(links, dealer->peer, &frame);
    }
    zmq_msg_close(&message);
    if (reason.status == STATUS_OK && frames < FRAMES_AT_ONCE && dealer->is_broken) {
        error_set(&reason, STATUS_UNAVAILABLE, "the connection to %s was lost",
                  address_text(&dealer->address).text);
    }
    if (reason.status != STATUS_OK) {
        dealer_close(dealer, 0);
        links_end_peer(links, dealer->peer, &reason);
    }
    return frames == FRAMES_AT_ONCE;
}
