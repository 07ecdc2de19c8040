#include "tests/rig/rig.h"

#include "proto/base/must.h"

enum {
    SERVER_PEER = 1,
    SERVER_SILENCE_MS = 16000,
    RECONNECT_MS = 60000,
    CLOCK_TICK_MS = 100
};

static struct rig_frame encode(uint64_t peer, const struct frame *frame)
{
    struct rig_frame queued = {.peer = peer};
    frame_encode(frame, must_have(slice_allocate(&queued.encoded, frame_size(frame))));
    return queued;
}

static void send_to_client(void *host, uint64_t peer, const struct frame *frame)
{
    struct rig *rig = host;
    if (peer <= rig->clients.count && !rig->clients.items[peer - 1]->is_cut_off) {
        MUST(FIFO_PUSH(&rig->to_clients, encode(peer, frame)));
    }
}

static void send_to_server(void *host, uint64_t peer, const struct frame *frame)
{
    struct rig_client *client = host;
    MUST(peer == SERVER_PEER);
    if (!client->is_cut_off) {
        MUST(FIFO_PUSH(&client->rig->to_server, encode(client->peer, frame)));
    }
}

static void submit(void *host, struct disk_job *job)
{
    MUST(FIFO_PUSH(&((struct rig *)host)->jobs, job));
}

static void notify(void *host, enum severity severity, const char *text)
{
    (void)severity;
    error_set(&((struct rig *)host)->last_notice, STATUS_OK, "%s", text);
}

struct rig *rig_new(uint64_t seed)
{
    struct rig *rig = must_allocate(sizeof *rig);
    rig->now = (struct moment){1000, 1700000000000};
    rig->config = (struct switchboard_config){
        .cluster = {.seed = seed,
                    .roles = ROLES_ALL,
                    .timeout_ms = 1000,
                    .outlet = {send_to_client, rig},
                    .guard = GUARD_OPEN,
                    .notify = notify,
                    .host = rig},
        .settings = {.storage = WIRE__STORAGE__STORAGE_DISK,
                     .retain_ms = UINT64_MAX,
                     .retain_bytes = UINT64_MAX,
                     .absence_ms = 60000,
                     .ids_max = 1000000,
                     .subscribers_max = 100000,
                     .memory_retain_bytes = 256 * MIB,
                     .segment_bytes = 64 * MIB,
                     .limits = LIMITS_DEFAULT,
                     .subscriptions_max = 10000000,
                     .streams_max = 1000,
                     .connections_max = 20000,
                     .replicas = 3},
        .disk = {submit, rig},
        .delivery = SEQUENCER_SETTINGS_DEFAULT,
    };
    return rig;
}

static void kill_server(struct rig *rig)
{
    switchboard_free(rig->board);
    for (; rig->jobs.count > 0; FIFO_DROP(&rig->jobs)) {
        disk_job_free(FIFO_FIRST(&rig->jobs));
    }
    for (; rig->to_server.count > 0; FIFO_DROP(&rig->to_server)) {
        slice_release(&FIFO_FIRST(&rig->to_server).encoded);
    }
    for (; rig->to_clients.count > 0; FIFO_DROP(&rig->to_clients)) {
        slice_release(&FIFO_FIRST(&rig->to_clients).encoded);
    }
}

void rig_free(struct rig *rig)
{
    kill_server(rig);
    for (size_t i = 0; i < rig->clients.count; i++) {
        links_mute(rig->clients.items[i]->session.links);
        session_release(&rig->clients.items[i]->session);
        links_free(rig->clients.items[i]->session.links);
        free(rig->clients.items[i]);
    }
    ARRAY_RELEASE(&rig->clients);
    FIFO_RELEASE(&rig->to_server);
    FIFO_RELEASE(&rig->to_clients);
    FIFO_RELEASE(&rig->jobs);
    memory_disk_release(&rig->disk);
    free(rig);
}

void rig_start(struct rig *rig)
{
    struct error reason;
    error_set(&reason, STATUS_UNAVAILABLE, "the connection was lost");
    for (size_t i = 0; i < rig->clients.count; i++) {
        links_end_remote(rig->clients.items[i]->session.links, &reason);
    }
    kill_server(rig);
    rig->config.cluster.seed++;
    rig->board = switchboard_new(&rig->config);
    memory_disk_restore(&rig->disk, switchboard_broker(rig->board));
}

static void ignore(void *owner)
{
    (void)owner;
}

static uint64_t dial(void *host, const char *address)
{
    (void)host;
    (void)address;
    return SERVER_PEER;
}

static void hang_up(void *host, uint64_t peer)
{
    (void)host;
    (void)peer;
}

struct watcher rig_watcher(void)
{
    return (struct watcher){ignore, NULL};
}

struct rig_client *rig_connect(struct rig *rig)
{
    struct rig_client *client = must_allocate(sizeof *client);
    MUST(ARRAY_PUSH(&rig->clients, client));
    client->rig = rig;
    client->peer = rig->clients.count;
    struct links_config config = {.role = ROLE_CLIENT,
                                  .outlet = {send_to_server, client},
                                  .seed = client->peer,
                                  .silence_ms = SERVER_SILENCE_MS};
    client->session = (struct session){.links = must_have(links_new(&config)),
                                       .limits = rig->config.settings.limits,
                                       .host = {{dial, hang_up, NULL}, ignore},
                                       .random = {client->peer},
                                       .patience_ms = RECONNECT_MS,
                                       .watcher = rig_watcher()};
    session_begin(&client->session, (const char *[]){"server"}, 1);
    return client;
}

static void deliver_to_server(struct rig *rig)
{
    struct rig_frame queued = FIFO_FIRST(&rig->to_server);
    FIFO_DROP(&rig->to_server);
    struct error error;
    /* Like seulad, it lends the frame and does not share it. */
    if (switchboard_receive(rig->board, queued.peer, (struct slice){.bytes = queued.encoded.bytes},
                            &error) != STATUS_OK) {
        rig->last_notice = error;
    }
    slice_release(&queued.encoded);
}

static void deliver_to_client(struct rig *rig)
{
    struct rig_frame queued = FIFO_FIRST(&rig->to_clients);
    FIFO_DROP(&rig->to_clients);
    struct rig_client *client = rig->clients.items[queued.peer - 1];
    struct frame frame;
    struct error error;
    client->received_bytes += queued.encoded.bytes.size;
    if (frame_decode(queued.encoded, &frame, &error) == STATUS_OK) {
        session_receive(&client->session, SERVER_PEER, &frame, rig->now.steady_ms);
    } else {
        links_end_peer(client->session.links, SERVER_PEER, &error);
    }
    slice_release(&queued.encoded);
}

static void do_job(struct rig *rig)
{
    struct disk_job *job = FIFO_FIRST(&rig->jobs);
    FIFO_DROP(&rig->jobs);
    memory_disk_run(&rig->disk, job);
    broker_finish_job(switchboard_broker(rig->board), job);
}

bool rig_step(struct rig *rig, enum rig_part part)
{
    if (part == RIG_SERVER) {
        return switchboard_step(rig->board, rig->now) <= rig->now.steady_ms;
    }
    if (part == RIG_TO_SERVER && rig->to_server.count > 0) {
        deliver_to_server(rig);
    } else if (part == RIG_TO_CLIENTS && rig->to_clients.count > 0) {
        deliver_to_client(rig);
    } else if (part == RIG_DISK && rig->jobs.count > 0 && !rig->disk_is_paused) {
        do_job(rig);
    } else {
        return false;
    }
    return true;
}

void rig_settle(struct rig *rig)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (enum rig_part part = 0; part < RIG_PART_COUNT; part++) {
            while (rig_step(rig, part)) {
                moved = true;
            }
        }
    }
}

void rig_wait_ms(struct rig *rig, uint64_t wait_ms)
{
    rig_settle(rig);
    for (uint64_t waited_ms = 0; waited_ms < wait_ms; waited_ms += CLOCK_TICK_MS) {
        rig->now.steady_ms += CLOCK_TICK_MS;
        rig->now.unix_ms += CLOCK_TICK_MS;
        rig_step(rig, RIG_SERVER);
        for (size_t i = 0; i < rig->clients.count; i++) {
            if (!rig->clients.items[i]->is_suspended) {
                session_step(&rig->clients.items[i]->session, rig->now.steady_ms);
            }
        }
        rig_settle(rig);
    }
}
