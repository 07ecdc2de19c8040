#include "node/server.h"

#include <signal.h>
#include <sys/random.h>
#include <time.h>

#include "node/core/switchboard.h"
#include "node/disk/restore.h"
#include "node/disk/workers.h"
#include "node/port.h"
#include "node/say.h"
#include "proto/base/must.h"

/* The roles work for about this long before the socket and the disk are looked at again. */
#define TURN_NS UINT64_C(500000)
#define NS_PER_MS UINT64_C(1000000)

enum {
    DRAIN_MS = 3000
};

struct server {
    struct ev_loop *loop;
    struct folder folder;
    struct workers *workers;
    struct port *port;
    struct switchboard *board;
    ev_prepare before_wait;
    ev_idle keep_turning;
    ev_timer deadline;
    ev_signal signals[2];
    uint64_t drained_by_ms; /* DEADLINE_NEVER while it serves. */
};

static uint64_t read_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000 * NS_PER_MS + (uint64_t)now.tv_nsec;
}

static void send_frame(void *host, uint64_t peer, const struct frame *frame)
{
    port_send(((struct server *)host)->port, peer, frame);
}

static void submit_job(void *host, struct disk_job *job)
{
    workers_submit(((struct server *)host)->workers, job);
}

static void notify(void *host, const char *text)
{
    (void)host;
    say("%s", text);
}

static void finish_job(void *owner, struct disk_job *job)
{
    broker_finish_job(switchboard_broker(((struct server *)owner)->board), job);
}

static bool receive_frame(void *owner, uint64_t peer, struct bytes encoded)
{
    struct server *server = owner;
    struct error error;
    return switchboard_receive(server->board, peer, (struct slice){.bytes = encoded}, &error) ==
           STATUS_OK;
}

static void lose_peer(void *owner, uint64_t peer)
{
    struct error reason;
    error_set(&reason, STATUS_UNAVAILABLE, "the connection was lost");
    switchboard_end_peer(((struct server *)owner)->board, peer, &reason);
}

static void wait_until(struct server *server, uint64_t deadline_ms, uint64_t now_ms)
{
    ev_timer_stop(server->loop, &server->deadline);
    if (deadline_ms <= now_ms || port_is_dirty(server->port)) {
        ev_idle_start(server->loop, &server->keep_turning);
        return;
    }
    ev_idle_stop(server->loop, &server->keep_turning);
    if (deadline_ms != DEADLINE_NEVER) {
        ev_now_update(server->loop);
        ev_timer_set(&server->deadline, (double)(deadline_ms - now_ms) / 1000, 0);
        ev_timer_start(server->loop, &server->deadline);
    }
}

static void take_turn(struct ev_loop *loop, ev_prepare *watcher, int events)
{
    (void)events;
    struct server *server = watcher->data;
    uint64_t began_ns = read_clock_ns(CLOCK_MONOTONIC);
    struct moment now = {began_ns / NS_PER_MS, read_clock_ns(CLOCK_REALTIME) / NS_PER_MS};
    /* This step comes first so that what arrives is stamped with the right time. */
    switchboard_step(server->board, now);
    port_poll(server->port);
    uint64_t deadline_ms;
    do {
        deadline_ms = switchboard_step(server->board, now);
    } while (deadline_ms <= now.steady_ms && read_clock_ns(CLOCK_MONOTONIC) - began_ns < TURN_NS);

    if (server->drained_by_ms != DEADLINE_NEVER &&
        (switchboard_has_left(server->board) || now.steady_ms >= server->drained_by_ms)) {
        ev_break(loop, EVBREAK_ALL);
    }
    wait_until(server, MIN(deadline_ms, server->drained_by_ms), now.steady_ms);
}

static void begin_drain(struct ev_loop *loop, ev_signal *watcher, int events)
{
    (void)loop;
    (void)events;
    struct server *server = watcher->data;
    bool is_first = server->drained_by_ms == DEADLINE_NEVER;
    server->drained_by_ms = is_first ? read_clock_ns(CLOCK_MONOTONIC) / NS_PER_MS + DRAIN_MS : 0;
    switchboard_leave(server->board);
}

/* These two only wake the loop, which then takes a turn. */
static void on_idle(struct ev_loop *loop, ev_idle *watcher, int events)
{
    (void)loop;
    (void)watcher;
    (void)events;
}

static void on_deadline(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop;
    (void)watcher;
    (void)events;
}

static void watch(struct server *server)
{
    static const int signals[COUNT_OF(server->signals)] = {SIGTERM, SIGINT};
    ev_idle_init(&server->keep_turning, on_idle);
    ev_timer_init(&server->deadline, on_deadline, 0, 0);
    ev_prepare_init(&server->before_wait, take_turn);
    server->before_wait.data = server;
    ev_prepare_start(server->loop, &server->before_wait);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        ev_signal_init(&server->signals[i], begin_drain, signals[i]);
        server->signals[i].data = server;
        ev_signal_start(server->loop, &server->signals[i]);
    }
}

/* An event and its names can each be as large as the limit, on top of a batch that was nearly full.
 */
static size_t largest_frame(const struct limits *limits)
{
    return MAX(2 * limits->event_bytes, limits->filter_bytes) + 512 * KIB;
}

static enum status start(struct server *server, struct settings *settings, struct error *error)
{
    enum status status =
        port_open(&(struct port_config){.loop = server->loop,
                                        .frame_bytes_max = largest_frame(&settings->broker.limits),
                                        .insecure = settings->insecure,
                                        .receive = receive_frame,
                                        .lost = lose_peer,
                                        .owner = server},
                  &settings->listen, &server->port, error);
    if (status != STATUS_OK) {
        return status;
    }

    uint64_t seed;
    MUST(getrandom(&seed, sizeof seed, 0) == sizeof seed);
    server->workers = workers_new(server->loop, &server->folder, finish_job, server);
    server->board = switchboard_new(
        &(struct switchboard_config){.cluster = {.seed = seed,
                                                 .address = address_text(&settings->listen),
                                                 .roles = ROLES_ALL,
                                                 .timeout_ms = 1000,
                                                 .outlet = {send_frame, server},
                                                 .guard = GUARD_OPEN,
                                                 .notify = notify,
                                                 .host = server},
                                     .settings = settings->broker,
                                     .disk = {submit_job, server},
                                     .delivery = settings->delivery});
    watch(server);
    return restore_streams(&server->folder, switchboard_broker(server->board), say, error);
}

enum status server_run(struct settings *settings, struct error *error)
{
    struct server server = {.drained_by_ms = DEADLINE_NEVER};
    enum status status = folder_open(&server.folder, settings->data, error);
    if (status != STATUS_OK) {
        return status;
    }
    server.loop = must_have(ev_default_loop(EVFLAG_NOENV));
    status = start(&server, settings, error);
    if (status == STATUS_OK) {
        say("version " SEULA_BUILD_VERSION ", data in %s, listening on %s", settings->data,
            address_text(&settings->listen).text);
        ev_run(server.loop, 0);
        struct error reason;
        error_set(&reason, STATUS_UNAVAILABLE, "the server at %s has shut down",
                  address_text(&settings->listen).text);
        switchboard_end_remote(server.board, &reason);
        say("stopped");
    }
    port_close(server.port);
    workers_free(server.workers);
    switchboard_free(server.board);
    ev_loop_destroy(server.loop);
    folder_close(&server.folder);
    return status;
}
