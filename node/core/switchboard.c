#include "node/core/switchboard.h"

#include "controller/controller.h"
#include "matcher/matcher.h"
#include "proto/base/fifo.h"
#include "proto/base/must.h"
#include "proto/base/random.h"

struct switchboard {
    struct switchboard_config config;
    FIFO(struct kept_frame) local; /* Bounded by the links' credit. */

    struct cluster *cluster;
    struct broker *broker; /* Without the role, it still tells clients where to go. */
    struct matcher *matcher;
    struct sequencer *sequencer;
    struct controller *controller;
    struct core cores[ROLE_COUNT]; /* There is none for ROLE_CLIENT. */

    bool is_leaving;
};

static void send_frame(void *host, uint64_t peer, const struct frame *frame)
{
    struct switchboard *board = host;
    if (peer != PEER_SELF) {
        board->config.cluster.outlet.send(board->config.cluster.outlet.host, peer, frame);
        return;
    }
    struct kept_frame local;
    MUST(frame_keep(&local, frame));
    MUST(FIFO_PUSH(&board->local, local));
}

static void end_peer(void *board, uint64_t peer, const struct error *reason)
{
    switchboard_end_peer(board, peer, reason);
}

static struct node_facts read_facts(void *host)
{
    const struct switchboard *board = host;
    uint64_t (*read_cpu_ns)(void) = board->config.read_process_cpu_ns;
    uint64_t (*read_bytes)(void) = board->config.read_resident_bytes;
    return (struct node_facts){.filters = matcher_filters_held(board->matcher),
                               .events = matcher_events_examined(board->matcher),
                               .matching_ns = matcher_matching_ns(board->matcher),
                               .cpu_ns = read_cpu_ns == NULL ? 0 : read_cpu_ns(),
                               .resident_bytes = read_bytes == NULL ? 0 : read_bytes(),
                               .units = sequencer_unit_count(board->sequencer),
                               .has_guests = matcher_has_guests(board->matcher) ||
                                             sequencer_has_guests(board->sequencer)};
}

static void read_sample(void *host, struct sample *sample)
{
    const struct switchboard *board = host;
    broker_sample(board->broker, sample);
    matcher_sample(board->matcher, sample);
    sequencer_sample(board->sequencer, sample);
}

static void obey(void *host, const Wire__Message *order)
{
    struct switchboard *board = host;
    broker_obey(board->broker, order);
}

static enum status ask_controller(void *host, struct link *link, const Wire__Request *request,
                                  struct error *error)
{
    return controller_ask(((struct switchboard *)host)->controller, link, request, error);
}

static void expose_scaling(void *host, struct exposition *out)
{
    controller_expose(((const struct switchboard *)host)->controller, out);
}

struct switchboard *switchboard_new(const struct switchboard_config *config)
{
    struct switchboard *board = must_allocate(sizeof *board);
    board->config = *config;
    struct cluster_config cluster = config->cluster;
    cluster.outlet = (struct outlet){send_frame, board};
    cluster.end_peer = end_peer;
    board->cluster = cluster_new(&cluster);
    board->broker =
        broker_new(&(struct broker_config){board->cluster, config->settings, config->disk,
                                           read_facts, ask_controller, expose_scaling, board});
    struct meter meter = {.read_cpu_ns = config->read_cpu_ns,
                          .events_per_s_max = config->events_per_s_max};
    board->matcher = matcher_new(board->cluster, meter);
    board->sequencer = sequencer_new(&(struct sequencer_config){
        board->cluster, config->settings.connections_max, config->delivery, meter});
    board->controller = controller_new(
        &(struct controller_config){board->cluster, config->scaling, read_sample, obey, board});

    board->cores[ROLE_MESH] = cluster_core(board->cluster);
    board->cores[ROLE_BROKER] = broker_core(board->broker);
    board->cores[ROLE_MATCHER] = matcher_core(board->matcher);
    board->cores[ROLE_SEQUENCER] = sequencer_core(board->sequencer);
    board->cores[ROLE_CONTROLLER] = controller_core(board->controller);
    return board;
}

void switchboard_free(struct switchboard *board)
{
    if (board == NULL) {
        return;
    }
    broker_free(board->broker);
    matcher_free(board->matcher);
    sequencer_free(board->sequencer);
    controller_free(board->controller);
    cluster_free(board->cluster);
    for (size_t i = 0; i < board->local.count; i++) {
        kept_frame_release(&FIFO_AT(&board->local, i));
    }
    FIFO_RELEASE(&board->local);
    free(board);
}

struct broker *switchboard_broker(const struct switchboard *board)
{
    return board->broker;
}

const struct site *switchboard_site(const struct switchboard *board)
{
    return board->cluster->self;
}

struct store_listener switchboard_listener(struct switchboard *board)
{
    return cluster_listener(board->cluster);
}

struct driver_listener switchboard_driver_listener(struct switchboard *board)
{
    return controller_driver_listener(board->controller);
}

void switchboard_kept(struct switchboard *board, bool is_stored)
{
    controller_kept(board->controller, is_stored);
}

void switchboard_admit_frontend(struct switchboard *board)
{
    links_admit_own_peer(board->cores[ROLE_BROKER].links);
    links_admit_own_peer(board->cores[ROLE_SEQUENCER].links);
}

const char *switchboard_obstacle(const struct switchboard *board)
{
    const struct cluster *cluster = board->cluster;
    if (!cluster_is_alone(cluster) && !cluster->has_read) {
        return "the node has not reached etcd yet";
    }
    return cluster->self->state == WIRE__STATE__STATE_SERVING ? NULL : "the node is draining";
}

bool switchboard_is_orphan(const struct switchboard *board)
{
    return cluster_is_orphan(board->cluster);
}

bool switchboard_is_node(const struct switchboard *board, uint64_t peer)
{
    return cluster_is_node(board->cluster, peer);
}

/* Delivers the frames that are waiting, but not those that they give rise to. */
static void deliver_local(struct switchboard *board)
{
    for (size_t left = board->local.count; left > 0; left--) {
        struct kept_frame local = FIFO_FIRST(&board->local);
        FIFO_DROP(&board->local);
        links_receive(board->cores[local.frame.to].links, PEER_SELF, &local.frame);
        kept_frame_release(&local);
    }
}

void switchboard_take(struct switchboard *board, uint64_t peer, const struct frame *frame)
{
    /* A pulse may be queued behind seconds of records. */
    links_hear(board->cores[ROLE_MESH].links, peer);
    links_receive(board->cores[frame->to].links, peer, frame);
}

enum status switchboard_receive(struct switchboard *board, uint64_t peer, struct slice encoded,
                                struct error *error)
{
    struct frame frame;
    enum status status = frame_decode(encoded, &frame, error);
    if (status == STATUS_OK && frame.to == ROLE_CLIENT) {
        status = FAIL(error, STATUS_PROTOCOL, "it sent a frame that is meant for a client");
    }
    if (status != STATUS_OK) {
        switchboard_end_peer(board, peer, error);
        return status;
    }
    switchboard_take(board, peer, &frame);
    return STATUS_OK;
}

void switchboard_end_peer(struct switchboard *board, uint64_t peer, const struct error *reason)
{
    for (enum role role = ROLE_BROKER; role < ROLE_COUNT; role++) {
        links_end_peer(board->cores[role].links, peer, reason);
    }
}

void switchboard_end_remote(struct switchboard *board, const struct error *reason)
{
    board->cluster->has_stopped = true;
    for (enum role role = ROLE_BROKER; role < ROLE_COUNT; role++) {
        links_end_remote(board->cores[role].links, reason);
    }
}

uint64_t switchboard_step(struct switchboard *board, struct moment now)
{
    static const enum role order[] = {ROLE_MESH, ROLE_BROKER, ROLE_MATCHER, ROLE_SEQUENCER,
                                      ROLE_CONTROLLER};
    uint64_t deadline_ms = DEADLINE_NEVER;
    bool has_news = false;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        has_news |= i > 0 && board->local.count > 0;
        deliver_local(board);
        const struct core *core = &board->cores[order[i]];
        uint64_t due_ms = core->step(core->self, now);
        deadline_ms = MIN(deadline_ms, due_ms);
    }
    return has_news || board->local.count > 0 ? now.steady_ms : deadline_ms;
}

void switchboard_leave(struct switchboard *board)
{
    board->is_leaving = true;
    broker_leave(board->broker);
}

bool switchboard_has_left(const struct switchboard *board)
{
    bool has_left = board->is_leaving && board->local.count == 0;
    for (enum role role = ROLE_BROKER; role < ROLE_COUNT; role++) {
        const struct core *core = &board->cores[role];
        has_left &= core->is_idle == NULL || core->is_idle(core->self);
    }
    return has_left && !matcher_has_guests(board->matcher) &&
           !sequencer_has_guests(board->sequencer);
}
