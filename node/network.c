#include "node/network.h"

#include <errno.h>
#include <zmq.h>

#include "node/access/gate.h"
#include "node/access/node_key.h"
#include "node/access/zap.h"
#include "node/dials.h"
#include "node/port.h"
#include "node/say.h"
#include "proto/base/must.h"

/* Longer than any peer with links is silent. */
#define FORGET_S 30.0
#define SAY_DENIAL_EVERY_S 10.0

enum {
    SOCKETS_MAX = 4096 /* A dial takes three. */
};

struct network {
    void *context;
    struct port *port;
    struct dials dials;
    struct switchboard *board;

    struct gate *gate; /* NULL without keys. */
    struct curve_keys keys;
    struct zap zap;
    double quiet_until_s;
};

static void send_frame(void *host, uint64_t peer, const struct frame *frame)
{
    struct network *network = host;
    if ((peer & PEER_DIALLED) != 0) {
        dials_send(&network->dials, peer, frame);
    } else {
        port_send(network->port, peer, frame);
    }
}

static bool receive_frame(void *owner, uint64_t peer, struct slice encoded)
{
    const struct network *network = owner;
    struct error error;
    return switchboard_receive(network->board, peer, encoded, &error) == STATUS_OK;
}

static void receive_reply(void *owner, uint64_t peer, struct slice encoded)
{
    receive_frame(owner, peer, encoded);
}

static void end_peer(void *owner, uint64_t peer, const struct error *reason)
{
    switchboard_end_peer(((struct network *)owner)->board, peer, reason);
}

/* The mesh dials again several times a second, and says nothing of a node that has never answered.
 */
static void lose_dial(void *owner, uint64_t peer, const struct error *reason)
{
    struct network *network = owner;
    double now_s = ev_now(network->dials.loop);
    if (reason->status == STATUS_DENIED && now_s >= network->quiet_until_s) {
        network->quiet_until_s = now_s + SAY_DENIAL_EVERY_S;
        say_warning("%s; every node needs the same --node-key", reason->message);
    }
    end_peer(network, peer, reason);
}

static bool passes(void *owner, uint64_t peer, const char *key)
{
    return gate_passes(((struct network *)owner)->gate, peer, key);
}

static bool is_node(void *owner, uint64_t peer)
{
    return switchboard_is_node(((struct network *)owner)->board, peer);
}

/* A peer that we have dialled has proved the node key, as the server. */
static bool permits(void *host, uint64_t peer, enum right right, struct bytes stream)
{
    return peer == PEER_SELF || (peer & PEER_DIALLED) != 0 ||
           gate_permits(((struct network *)host)->gate, peer, right, stream);
}

/* An event and its names can each be as large as the limit, on top of a batch that was nearly full.
 */
static size_t largest_frame(const struct limits *limits)
{
    return MAX(2 * limits->event_bytes, limits->filter_bytes) + 2 * DEALER_PART_BYTES;
}

static enum status open_gate(struct network *network, struct ev_loop *loop,
                             const struct settings *settings, struct error *error)
{
    enum status status = node_key_read(settings->node_key, &network->keys, error);
    if (status == STATUS_OK) {
        status = gate_new(&(struct gate_config){loop, network->keys.own_public, settings->access,
                                                FORGET_S, end_peer, network, say, say_warning},
                          &network->gate, error);
    }
    if (status == STATUS_OK) {
        network->zap = (struct zap){.loop = loop, .admits = gate_admits, .owner = network->gate};
        zap_open(&network->zap, network->context);
    }
    return status;
}

enum status network_open(struct ev_loop *loop, struct settings *settings, struct network **network,
                         struct error *error)
{
    struct network *made = must_allocate(sizeof *made);
    made->context = must_have(zmq_ctx_new());
    zmq_ctx_set(made->context, ZMQ_MAX_SOCKETS, SOCKETS_MAX);
    bool has_keys = settings->node_key[0] != '\0';
    made->dials = (struct dials){.loop = loop,
                                 .config = {.context = made->context,
                                            .keys = has_keys ? &made->keys : NULL,
                                            .sends_parts = true,
                                            .receive = receive_reply,
                                            .lose = lose_dial,
                                            .owner = made}};
    enum status status = has_keys ? open_gate(made, loop, settings, error) : STATUS_OK;
    if (status == STATUS_OK) {
        status = port_open(
            &(struct port_config){.loop = loop,
                                  .context = made->context,
                                  .frame_bytes_max = largest_frame(&settings->broker.limits),
                                  .secret_key = has_keys ? made->keys.own_secret : NULL,
                                  .insecure = settings->insecure,
                                  .passes = passes,
                                  .is_node = is_node,
                                  .receive = receive_frame,
                                  .lose = end_peer,
                                  .owner = made},
            &settings->listen, &made->port, error);
    }
    if (status != STATUS_OK) {
        network_close(made);
        return status;
    }
    *network = made;
    return STATUS_OK;
}

void network_close(struct network *network)
{
    if (network == NULL) {
        return;
    }
    port_close(network->port);
    dials_close(&network->dials);
    if (network->gate != NULL) {
        zap_close(&network->zap);
        gate_free(network->gate);
    }
    while (zmq_ctx_term(network->context) != 0 && errno == EINTR) {
    }
    free(network);
}

void network_equip(struct network *network, struct cluster_config *config)
{
    config->outlet = (struct outlet){send_frame, network};
    config->dialler = dials_dialler(&network->dials);
    config->guard = network->gate == NULL ? GUARD_OPEN : (struct guard){permits, network};
}

void network_serve(struct network *network, struct switchboard *board)
{
    network->board = board;
}

void network_poll(struct network *network)
{
    port_poll(network->port);
    dials_poll(&network->dials);
}

bool network_is_dirty(const struct network *network)
{
    return port_is_dirty(network->port) || dials_are_dirty(&network->dials);
}

const struct curve_keys *network_keys(const struct network *network)
{
    return network->gate == NULL ? NULL : &network->keys;
}

struct gate *network_gate(const struct network *network)
{
    return network->gate;
}
