#include "tests/sim/node.h"

#include <inttypes.h>
#include <stdio.h>

#define EPOCH_MS UINT64_C(1700000000000)

enum {
    BUSY_STEPS_MAX = 100000
};

static void send_frame(void *host, uint64_t peer, const struct frame *frame)
{
    struct node *node = host;
    network_send(node->network, peer, &node->endpoint, frame);
}

static uint64_t dial(void *host, const char *address)
{
    struct node *node = host;
    return network_dial(node->network, &node->endpoint,
                        must_have(network_find(node->network, address)));
}

static void hang_up(void *host, uint64_t peer)
{
    struct node *node = host;
    network_hang_up(node->network, peer, &node->endpoint, false);
}

static void submit(void *host, struct disk_job *job)
{
    drive_submit(&((struct node *)host)->drive, job);
}

static void notify(void *host, enum severity severity, const char *text)
{
    (void)severity;
    const struct node *node = host;
    stage_note(node->stage, "#", "%s says: %s", node->endpoint.name, text);

    /* A stream is about to move, which its groups may feel. */
    if (strstr(text, ": note: ") != NULL) {
        stage_note(node->stage, "-", "fault stall 0");
    }
}

static void wake(struct node *node)
{
    node->busy_steps = 0;
    stage_set(node->stage, &node->turn, node->stage->now_ms);
}

static uint64_t step(struct node *node)
{
    uint64_t now_ms = node->stepped_ms = node->stage->now_ms;
    return switchboard_step(node->board, (struct moment){now_ms, EPOCH_MS + now_ms});
}

/* What arrives is stamped with the time of the last step. */
void node_prepare_for_input(void *owner)
{
    struct node *node = owner;
    if (node->stepped_ms != node->stage->now_ms) {
        step(node);
    }
    wake(node);
}

static void count_input(struct node *node)
{
    if (node->trap_inputs > 1) {
        node->trap_inputs--;
    }
}

static void count_message(struct node *node, const Wire__Message *message)
{
    Wire__Message__BodyCase kind = message->body_case;
    uint64_t *counts = node->stage->tally->counts;
    counts[HAPPENED_COPY_SEEDED] += kind == WIRE__MESSAGE__BODY_SEED;
    counts[HAPPENED_LANE_INHERITED] +=
        kind == WIRE__MESSAGE__BODY_OPEN_LANE && message->open_lane->is_inherited;
    counts[HAPPENED_WINDOW_SPLIT] += kind == WIRE__MESSAGE__BODY_WINDOW && message->window->is_run;
    counts[HAPPENED_SET_STEERED] += kind == WIRE__MESSAGE__BODY_STEER;
    counts[HAPPENED_RECUT] += kind == WIRE__MESSAGE__BODY_RECUT;
    counts[HAPPENED_STREAM_WIDENED] += kind == WIRE__MESSAGE__BODY_WIDEN;
    counts[HAPPENED_LINK_RELAYED] += kind == WIRE__MESSAGE__BODY_ATTACH;
    if (kind == WIRE__MESSAGE__BODY_BECOME) {
        bool rests = message->become->state == WIRE__STATE__STATE_RESTING;
        counts[rests ? HAPPENED_NODE_RESTED : HAPPENED_NODE_DRAINED]++;
        stage_note(node->stage, "-", "fault stall 0");
    }
    node->window_ms = kind == WIRE__MESSAGE__BODY_WINDOW ? node->stage->now_ms : node->window_ms;
    node->part_ms = kind == WIRE__MESSAGE__BODY_PART ? node->stage->now_ms : node->part_ms;
    count_input(node);
}

static void receive(void *owner, uint64_t connection, struct bytes encoded)
{
    struct node *node = owner;
    struct error error;
    struct frame frame;
    MUST(frame_decode((struct slice){.bytes = encoded}, &frame, NULL) == STATUS_OK);
    if (frame.kind != FRAME_CREDIT && frame.from != ROLE_CLIENT) {
        struct arena arena = {0};
        count_message(node,
                      must_have(wire_unpack(&wire__message__descriptor, frame.envelope, &arena)));
        arena_release(&arena);
    }
    node_prepare_for_input(node);
    if (switchboard_receive(node->board, connection, (struct slice){.bytes = encoded}, &error) !=
        STATUS_OK) {
        stage_fail(node->stage, "[protocol] the server refused a frame: %s", error.message);
    }
}

static void lose(void *owner, uint64_t connection)
{
    struct node *node = owner;
    node_prepare_for_input(node);
    switchboard_end_peer(node->board, connection,
                         &(struct error){STATUS_UNAVAILABLE, "the connection was lost"});
}

static void finish_job(void *owner, struct disk_job *job)
{
    struct node *node = owner;
    count_input(node);
    node_prepare_for_input(node);
    broker_finish_job(switchboard_broker(node->board), job);
}

static void end_process(struct node *node, bool lingers, uint64_t silent_ms)
{
    network_unplug(node->network, &node->endpoint, lingers, silent_ms);
    if (node->etcd.etcd != NULL) {
        etcd_disconnect(&node->etcd, lingers);
    }
    switchboard_free(node->board);
    node->board = NULL;
    node->trap_inputs = 0;
    node->drained_by_ms = 0;
    drive_abandon_jobs(&node->drive);
    alarm_cancel(&node->turn);
    stage_set(node->stage, &node->start, node->down_until_ms);
}

static void take_turn(void *owner)
{
    struct node *node = owner;
    struct stage *stage = node->stage;
    uint64_t due_ms = step(node);
    if (node->trap_inputs == 1 && stage->now_ms < node->trap_until_ms) {
        stage_count(stage, HAPPENED_TRAP_SPRUNG);
        stage_note(stage, "-", "fault crash %" PRIu64, node->trap_down_ms);
        node_kill(node, node->trap_down_ms);
        return;
    }
    if (switchboard_is_orphan(node->board)) {
        node_power_off(node);
        return;
    }
    if (node->drained_by_ms != 0 &&
        (switchboard_has_left(node->board) || stage->now_ms >= node->drained_by_ms)) {
        switchboard_end_remote(node->board,
                               &(struct error){STATUS_UNAVAILABLE, "the server has shut down"});
        stage_count(stage, HAPPENED_SERVER_DRAINED);
        stage_note(stage, "-", "fault crash 0"); /* What is in memory is lost only now. */
        end_process(node, true, 0);
        return;
    }
    node->busy_steps = due_ms <= stage->now_ms ? node->busy_steps + 1 : 0;
    if (node->busy_steps > BUSY_STEPS_MAX) {
        stage_fail(stage, "[progress] the server spins");
    }
    stage_set(stage, &node->turn,
              node->drained_by_ms == 0 ? due_ms : MIN(due_ms, node->drained_by_ms));
}

static void start(void *owner)
{
    struct node *node = owner;
    node->config.cluster.seed = random_next(&node->stage->random);
    node->board = switchboard_new(&node->config);
    node->stepped_ms = 0;
    node->run++;
    node->endpoint.is_listening = true;
    drive_restore(&node->drive, switchboard_broker(node->board));
    if (node->etcd.etcd != NULL) {
        etcd_connect(&node->etcd, switchboard_listener(node->board));
    }
    stage_note(node->stage, "#", "%s starts, with disk %" PRIu64, node->endpoint.name,
               node->config.cluster.disk);
    wake(node);
}

/* The stream is given its own retention, so that none takes the dead letters. */
static struct switchboard_config configure(struct node *node, const struct settings *settings)
{
    return (struct switchboard_config){
        .cluster = {.timeout_ms = NODE_TIMEOUT_MS,
                    .outlet = {send_frame, node},
                    .dialler = {dial, hang_up, node},
                    .guard = GUARD_OPEN,
                    .notify = notify,
                    .host = node},
        .settings = {.storage = WIRE__STORAGE__STORAGE_DISK,
                     .retain_ms = UINT64_MAX,
                     .retain_bytes = UINT64_MAX,
                     .memory_retain_bytes = UINT64_MAX,
                     .segment_bytes = settings->segment_bytes,
                     .absence_ms = settings->absence_ms,
                     .ids_max = settings->ids_max,
                     .limits = LIMITS_DEFAULT,
                     .subscriptions_max = 10000000,
                     .subscribers_max = 100000,
                     .streams_max = 1000,
                     .connections_max = 100000,
                     .replicas = settings->replicas,
                     .replace_ms = settings->replace_ms},
        .disk = {submit, node},
        .events_per_s_max = settings->events_per_s_max,
        .delivery = {.unit_queue_bytes = settings->unit_queue_bytes,
                     .node_queue_bytes = settings->node_queue_bytes,
                     .ack_timeout_ms = settings->ack_timeout_ms,
                     .tries_max = settings->tries_max},
    };
}

struct node *node_new(struct network *network, struct etcd *etcd, const struct settings *settings,
                      size_t place, unsigned roles)
{
    struct node *node = must_allocate(sizeof *node);
    *node = (struct node){
        .stage = network->stage,
        .network = network,
        .config = configure(node, settings),
        .etcd = {.etcd = etcd,
                 .stalled_until_ms = &node->endpoint.stalled_until_ms,
                 .prepare = node_prepare_for_input,
                 .owner = node},
        .endpoint = {.name = node->config.cluster.address.text,
                     .receive = receive,
                     .lose = lose,
                     .owner = node},
        .drive = {.stage = network->stage,
                  .delay_ms = settings->disk_delay_ms,
                  .finish = finish_job,
                  .owner = node},
        .turn = {take_turn, node, &node->endpoint.stalled_until_ms, 0, 0},
        .start = {start, node, &node->down_until_ms, 0, 0},
    };
    struct cluster_config *cluster = &node->config.cluster;
    snprintf(cluster->address.text, sizeof cluster->address.text, "n%zu:1", place + 1);
    cluster->disk = place + 1;
    cluster->roles = roles;
    if (etcd != NULL) {
        cluster->store = etcd_store(&node->etcd);
        etcd_add_client(&node->etcd);
    }
    MUST(ARRAY_PUSH(&network->servers, &node->endpoint));
    drive_begin(&node->drive, &node->endpoint.stalled_until_ms);
    return node;
}

void node_free(struct node *node)
{
    if (node != NULL) {
        switchboard_free(node->board);
        drive_release(&node->drive);
        FIFO_RELEASE(&node->etcd.answers);
        free(node);
    }
}

static void stay_down(struct node *node, uint64_t down_ms)
{
    node->down_until_ms = MAX(node->down_until_ms, node->stage->now_ms + down_ms);
}

void node_kill(struct node *node, uint64_t down_ms)
{
    stage_count(node->stage, HAPPENED_SERVER_KILLED);
    stay_down(node, down_ms);
    end_process(node, false, 0);
}

void node_cut_power(struct node *node, uint64_t down_ms)
{
    stage_count(node->stage, HAPPENED_POWER_CUT);
    stay_down(node, down_ms);
    end_process(node, false, down_ms);
    drive_lose_power(&node->drive);
}

void node_stop(struct node *node, uint64_t down_ms)
{
    stay_down(node, down_ms);
    if (node->board != NULL && node->drained_by_ms == 0) {
        node->endpoint.stalled_until_ms = 0;
        node->drained_by_ms = node->stage->now_ms + NODE_DRAIN_MS;
        switchboard_leave(node->board);
        wake(node);
    }
}

void node_power_off(struct node *node)
{
    if (node->board != NULL) {
        end_process(node, false, NODE_TIMEOUT_MS);
    }
    alarm_cancel(&node->start);
}

void node_wipe(struct node *node, uint64_t down_ms)
{
    stage_count(node->stage, HAPPENED_DISK_WIPED);
    node_kill(node, down_ms);
    drive_lose_power(&node->drive);
    memory_disk_release(&node->drive.cache);
    node->config.cluster.disk += 1000000; /* Beyond the place of any node, rented ones too. */
}
