#include "tests/sim/node.h"

#define EPOCH_MS UINT64_C(1700000000000)

enum {
    BUSY_STEPS_MAX = 100000
};

static void send_frame(void *host, uint64_t peer, const struct frame *frame)
{
    struct node *node = host;
    network_send(node->network, peer, &node->endpoint, frame);
}

static void submit(void *host, struct disk_job *job)
{
    drive_submit(&((struct node *)host)->drive, job);
}

static void notify(void *host, const char *text)
{
    stage_note(((struct node *)host)->stage, "#", "the server says: %s", text);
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
static void prepare_for_input(struct node *node)
{
    if (node->stepped_ms != node->stage->now_ms) {
        step(node);
    }
    wake(node);
}

static void receive(void *owner, uint64_t connection, struct bytes encoded)
{
    struct node *node = owner;
    struct error error;
    prepare_for_input(node);
    if (switchboard_receive(node->board, connection, (struct slice){.bytes = encoded}, &error) !=
        STATUS_OK) {
        stage_fail(node->stage, "[protocol] the server refused a frame: %s", error.message);
    }
}

static void lose(void *owner, uint64_t connection)
{
    struct node *node = owner;
    prepare_for_input(node);
    switchboard_end_peer(node->board, connection,
                         &(struct error){STATUS_UNAVAILABLE, "the connection was lost"});
}

static void finish_job(void *owner, struct disk_job *job)
{
    struct node *node = owner;
    broker_finish_job(switchboard_broker(node->board), job);
    wake(node);
}

static void end_process(struct node *node, bool lingers, uint64_t silent_ms)
{
    network_unplug(node->network, &node->endpoint, lingers, silent_ms);
    switchboard_free(node->board);
    node->board = NULL;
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
    if (node->drained_by_ms != 0 &&
        (switchboard_has_left(node->board) || stage->now_ms >= node->drained_by_ms)) {
        switchboard_end_remote(node->board,
                               &(struct error){STATUS_UNAVAILABLE, "the server has shut down"});
        stage_count(stage, HAPPENED_SERVER_DRAINED);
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
    node->endpoint.is_listening = true;
    drive_restore(&node->drive, switchboard_broker(node->board));
    stage_note(node->stage, "#", "the server starts");
    wake(node);
}

/* The stream is given its own retention, so that none takes the dead letters. */
static struct switchboard_config configure(struct node *node, const struct settings *settings)
{
    return (struct switchboard_config){
        .cluster = {.roles = ROLES_ALL,
                    .timeout_ms = 1000,
                    .outlet = {send_frame, node},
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
                     .connections_max = 100000},
        .disk = {submit, node},
        .delivery = {.unit_queue_bytes = settings->unit_queue_bytes,
                     .node_queue_bytes = settings->node_queue_bytes,
                     .ack_timeout_ms = settings->ack_timeout_ms,
                     .tries_max = settings->tries_max},
    };
}

struct node *node_new(struct network *network, const struct settings *settings)
{
    struct node *node = must_allocate(sizeof *node);
    *node = (struct node){
        .stage = network->stage,
        .network = network,
        .config = configure(node, settings),
        .endpoint = {.name = "server", .receive = receive, .lose = lose, .owner = node},
        .drive = {.stage = network->stage,
                  .delay_ms = settings->disk_delay_ms,
                  .finish = finish_job,
                  .owner = node},
        .turn = {take_turn, node, &node->endpoint.stalled_until_ms, 0, 0},
        .start = {start, node, &node->down_until_ms, 0, 0},
    };
    MUST(ARRAY_PUSH(&network->servers, &node->endpoint));
    drive_begin(&node->drive, &node->endpoint.stalled_until_ms);
    start(node);
    return node;
}

void node_free(struct node *node)
{
    if (node != NULL) {
        switchboard_free(node->board);
        drive_release(&node->drive);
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
