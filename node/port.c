#include "node/port.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>

#include "node/loopback.h"
#include "proto/base/array.h"
#include "proto/base/buffer.h"
#include "proto/base/must.h"
#include "proto/socket/part.h"

/* ZeroMQ names a connection with a zero and a 32-bit counter, unless the peer names itself. Ours
 * never do, so the counter can be the peer's number, with a bit that keeps it from PEER_SELF. */
enum {
    ROUTING_ID_BYTES = 5
};
#define PEER_REMOTE (UINT64_C(1) << 32)

enum {
    FRAMES_AT_ONCE = 256,
    LINGER_MS = 1000,
    BACKLOG = 4096
};
#define BYTES_AT_ONCE (2 * MIB)

struct port {
    struct port_config config;
    void *socket;
    ev_io readable;
    bool is_dirty;
    ARRAY(uint64_t) lost;
};

/* ZeroMQ binds to numbers and interfaces, not to names. */
enum status port_resolve(struct address *address, bool may_be_public, struct error *error)
{
    struct addrinfo wanted = {.ai_family = address_is_ipv6(address) ? AF_INET6 : AF_INET,
                              .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    int code = getaddrinfo(address->host, NULL, &wanted, &found);
    if (code != 0) {
        return FAIL(error, STATUS_INVALID, "--listen: cannot listen on %s: %s",
                    address_text(address).text, gai_strerror(code));
    }
    enum status status = STATUS_OK;
    if (!may_be_public && !is_loopback(found->ai_addr)) {
        status =
            FAIL(error, STATUS_INVALID,
                 "--listen: %s is not a loopback address, and anyone who can reach it could read, "
                 "publish and delete; give --node-key, or add --insecure if the network is trusted",
                 address_text(address).text);
    }
    getnameinfo(found->ai_addr, found->ai_addrlen, address->host, sizeof address->host, NULL, 0,
                NI_NUMERICHOST);
    freeaddrinfo(found);
    return status;
}

static void set_option(struct port *port, int option, int value)
{
    MUST(zmq_setsockopt(port->socket, option, &value, sizeof value) == 0);
}

static enum status bind_socket(struct port *port, struct address *address, struct error *error)
{
    int64_t frame_bytes_max = (int64_t)port->config.frame_bytes_max;
    MUST(zmq_setsockopt(port->socket, ZMQ_MAXMSGSIZE, &frame_bytes_max, sizeof(int64_t)) == 0);
    set_option(port, ZMQ_ROUTER_MANDATORY, 1);
    set_option(port, ZMQ_SNDHWM, 0);
    set_option(port, ZMQ_RCVHWM, FRAMES_AT_ONCE);
    set_option(port, ZMQ_LINGER, LINGER_MS);
    set_option(port, ZMQ_BACKLOG, BACKLOG);
    set_option(port, ZMQ_TCP_KEEPALIVE, 1);
    set_option(port, ZMQ_IPV6, address_is_ipv6(address));
    const char *key = port->config.secret_key;
    if (key != NULL) {
        set_option(port, ZMQ_CURVE_SERVER, 1);
        MUST(zmq_setsockopt(port->socket, ZMQ_CURVE_SECRETKEY, key, strlen(key) + 1) == 0 &&
             zmq_setsockopt(port->socket, ZMQ_ZAP_DOMAIN, "seula", strlen("seula")) == 0);
    }
    char endpoint[sizeof "tcp://" + ADDRESS_TEXT_BYTES];
    size_t size = sizeof endpoint;
    snprintf(endpoint, size, "tcp://%s", address_text(address).text);
    if (zmq_bind(port->socket, endpoint) != 0) {
        return FAIL(error, STATUS_SYSTEM, "cannot listen on %s: %s%s", address_text(address).text,
                    zmq_strerror(errno),
                    errno == EADDRINUSE ? "; choose another with --listen" : "");
    }
    MUST(zmq_getsockopt(port->socket, ZMQ_LAST_ENDPOINT, endpoint, &size) == 0);
    return address_parse(bytes_from_text(endpoint + strlen("tcp://")), address, error);
}

static void mark_dirty(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop;
    (void)events;
    ((struct port *)watcher->data)->is_dirty = true;
}

enum status port_open(const struct port_config *config, struct address *address, struct port **port,
                      struct error *error)
{
    enum status status =
        port_resolve(address, config->insecure || config->secret_key != NULL, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct port *opened = must_allocate(sizeof *opened);
    *opened = (struct port){.config = *config, .is_dirty = true};
    opened->socket = must_have(zmq_socket(config->context, ZMQ_ROUTER));
    int descriptor;
    MUST(zmq_getsockopt(opened->socket, ZMQ_FD, &descriptor, &(size_t){sizeof descriptor}) == 0);
    ev_io_init(&opened->readable, mark_dirty, descriptor, EV_READ);
    opened->readable.data = opened;
    ev_io_start(config->loop, &opened->readable);
    status = bind_socket(opened, address, error);
    if (status != STATUS_OK) {
        port_close(opened);
        return status;
    }
    *port = opened;
    return STATUS_OK;
}

void port_close(struct port *port)
{
    if (port == NULL) {
        return;
    }
    ev_io_stop(port->config.loop, &port->readable);
    zmq_close(port->socket);
    ARRAY_RELEASE(&port->lost);
    free(port);
}

/* Sends `message` to the peer, or notes the peer lost. Either way the message is used up. */
static void send_message(struct port *port, uint64_t peer, zmq_msg_t *message)
{
    uint8_t id[ROUTING_ID_BYTES] = {0};
    store_u32(id + 1, (uint32_t)peer);
    port->is_dirty = true;
    if (TEMP_FAILURE_RETRY(zmq_send(port->socket, id, sizeof id, ZMQ_SNDMORE | ZMQ_DONTWAIT)) < 0 ||
        TEMP_FAILURE_RETRY(zmq_msg_send(message, port->socket, ZMQ_DONTWAIT)) < 0) {
        zmq_msg_close(message);
        if (port->lost.count == 0 || port->lost.items[port->lost.count - 1] != peer) {
            MUST(ARRAY_PUSH(&port->lost, peer));
        }
    }
}

void port_send(struct port *port, uint64_t peer, const struct frame *frame)
{
    zmq_msg_t message;
    MUST(zmq_msg_init_size(&message, frame_size(frame)) == 0);
    frame_encode(frame, zmq_msg_data(&message));
    send_message(port, peer, &message);
}

/* Any version of a client can read this one byte, and say what is wrong. */
static void send_our_version(struct port *port, uint64_t peer)
{
    zmq_msg_t message;
    MUST(zmq_msg_init_size(&message, 1) == 0);
    *(uint8_t *)zmq_msg_data(&message) = PROTOCOL_VERSION;
    send_message(port, peer, &message);
}

static bool receive_part(struct port *port, zmq_msg_t *part)
{
    return TEMP_FAILURE_RETRY(zmq_msg_recv(part, port->socket, ZMQ_DONTWAIT)) >= 0;
}

static bool passes(const struct port *port, uint64_t peer, const zmq_msg_t *part)
{
    if (port->config.secret_key == NULL) {
        return true;
    }
    const char *key = zmq_msg_gets(part, "User-Id");
    return key != NULL && port->config.passes(port->config.owner, peer, key);
}

static struct slice join_parts(struct port *port, zmq_msg_t *part)
{
    struct buffer joined = {0};
    do {
        buffer_append(&joined, bytes_of(zmq_msg_data(part), zmq_msg_size(part)));
    } while (zmq_msg_more(part) && receive_part(port, part));
    struct slice whole;
    MUST(slice_from_buffer(&whole, &joined));
    return whole;
}

/* False if nothing has come. */
static bool receive_one(struct port *port, zmq_msg_t *part, size_t *received_bytes)
{
    if (!receive_part(port, part)) {
        return false;
    }
    const uint8_t *id = zmq_msg_data(part);
    bool is_ours = zmq_msg_size(part) == ROUTING_ID_BYTES && id[0] == 0;
    uint64_t peer = is_ours ? PEER_REMOTE | load_u32(id + 1) : 0;
    bool is_taken = receive_part(port, part) && is_ours && passes(port, peer, part) &&
                    (!zmq_msg_more(part) || port->config.is_node(port->config.owner, peer));
    while (!is_taken && zmq_msg_more(part)) {
        MUST(receive_part(port, part));
    }
    struct slice encoded = zmq_msg_more(part) ? join_parts(port, part) : part_take(part);
    *received_bytes += encoded.bytes.size;
    if (is_taken && !port->config.receive(port->config.owner, peer, encoded)) {
        send_our_version(port, peer);
    }
    slice_release(&encoded);
    return true;
}

void port_poll(struct port *port)
{
    /* Telling a lost peer's links fails too, and adds it again; the second time it has none. */
    while (port->lost.count > 0) {
        port->config.lose(port->config.owner, port->lost.items[--port->lost.count],
                          &(struct error){STATUS_UNAVAILABLE, "the connection was lost"});
    }
    zmq_msg_t part;
    zmq_msg_init(&part);
    size_t received_bytes = 0;
    for (size_t frames = 0;
         port->is_dirty && frames < FRAMES_AT_ONCE && received_bytes < BYTES_AT_ONCE; frames++) {
        /* A receive that finds nothing has first taken in the socket's commands, which re-arms the
         * descriptor. */
        bool received = receive_one(port, &part, &received_bytes);
        port->is_dirty = received;
    }
    zmq_msg_close(&part);
}

bool port_is_dirty(const struct port *port)
{
    return port->is_dirty || port->lost.count > 0;
}
