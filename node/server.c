#include "node/server.h"

#include <signal.h>
#include <sys/random.h>
#include <time.h>

#include "node/core/switchboard.h"
#include "node/disk/restore.h"
#include "node/disk/workers.h"
#include "node/membership.h"
#include "node/network.h"
#include "node/say.h"
#include "proto/base/must.h"

/* The roles work for about this long before the socket and the disk are looked at again. */
#define TURN_NS UINT64_C(500000)
#define NS_PER_MS UINT64_C(1000000)

enum {
    DRAIN_ALONE_MS = 3000,
    DRAIN_IN_CLUSTER_MS = 30000
};

struct server {
    struct ev_loop *loop;
    struct membership membership;
    struct workers *workers; /* NULL for a node that is no broker. */
    struct network *network;
    struct switchboard *board;
    ev_prepare before_wait;
    ev_idle keep_turning;
    ev_timer deadline;
    ev_signal signals[2];
    uint64_t drain_ms;
    uint64_t drained_by_ms; /* DEADLINE_NEVER while it serves. */
};

static uint64_t read_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000 * NS_PER_MS + (uint64_t)now.tv_nsec;
}

static uint64_t read_cpu_ns(void)
{
    return read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static uint64_t read_process_cpu_ns(void)
{
    return read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static void submit_job(void *host, struct disk_job *job)
{
    workers_submit(((struct server *)host)->workers, job);
}

static void finish_job(void *owner, struct disk_job *job)
{
    broker_finish_job(switchboard_broker(((struct server *)owner)->board), job);
}

static void wait_until(struct server *server, uint64_t deadline_ms, uint64_t now_ms)
{
    ev_timer_stop(server->loop, &server->deadline);
    if (deadline_ms <= now_ms || network_is_dirty(server->network)) {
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
    if (server->membership.failure.status != STATUS_OK) {
        ev_break(loop, EVBREAK_ALL);
        return;
    }
    uint64_t began_ns = read_clock_ns(CLOCK_MONOTONIC);
    struct moment now = {began_ns / NS_PER_MS, read_clock_ns(CLOCK_REALTIME) / NS_PER_MS};
    /* This step comes first so that what arrives is stamped with the right time. */
    switchboard_step(server->board, now);
    network_poll(server->network);
    uint64_t deadline_ms;
    do {
        deadline_ms = switchboard_step(server->board, now);
    } while (deadline_ms <= now.steady_ms && read_clock_ns(CLOCK_MONOTONIC) - began_ns < TURN_NS);

    if (server->drained_by_ms != DEADLINE_NEVER &&
        (switchboard_has_left(server->board) || now.steady_ms >= server->drained_by_ms)) {
        if (server->drained_by_ms != 0 && !switchboard_has_left(server->board)) {
            say("drain-timeout has passed, with work still to hand over");
        }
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
    say(is_first ? "stopping; a second signal stops it at once" : "stopping at once");
    server->drained_by_ms =
        is_first ? read_clock_ns(CLOCK_MONOTONIC) / NS_PER_MS + server->drain_ms : 0;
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

static bool is_wildcard(const struct address *address)
{
    return strspn(address->host, "0.:") == strlen(address->host);
}

static enum status choose_address(const struct settings *settings, struct address_text *text,
                                  struct error *error)
{
    struct address address =
        settings->advertise.host[0] != '\0' ? settings->advertise : settings->listen;
    address.port = address.port != 0 ? address.port : settings->listen.port;
    *text = address_text(&address);
    if (!settings_are_alone(settings) && is_wildcard(&address)) {
        return FAIL(error, STATUS_INVALID,
                    "other nodes cannot connect to %s; give --advertise HOST:PORT", text->text);
    }
    return STATUS_OK;
}

static void build_board(struct server *server, const struct settings *settings,
                        struct address_text address)
{
    struct switchboard_config config = {.cluster = {.disk = server->membership.identity.disk,
                                                    .address = address,
                                                    .roles = settings->roles,
                                                    .timeout_ms = settings->node_timeout_ms,
                                                    .notify = say_notice},
                                        .settings = settings->broker,
                                        .disk = {submit_job, server},
                                        .delivery = settings->delivery,
                                        .read_cpu_ns = read_cpu_ns,
                                        .read_process_cpu_ns = read_process_cpu_ns};
    MUST(getrandom(&config.cluster.seed, sizeof(uint64_t), 0) == sizeof(uint64_t));
    network_equip(server->network, &config.cluster);
    struct etcd *etcd = server->membership.etcd;
    if (etcd != NULL) {
        config.cluster.store = etcd_store(etcd);
    }
    server->board = switchboard_new(&config);
    network_serve(server->network, server->board);
    if (etcd != NULL) {
        etcd_start(etcd, switchboard_listener(server->board));
    }
}

static enum status start(struct server *server, struct settings *settings, struct error *error)
{
    struct address_text address;
    enum status status;
    if ((status = membership_open(&server->membership, error)) != STATUS_OK ||
        (status = network_open(server->loop, settings, &server->network, error)) != STATUS_OK ||
        (status = choose_address(settings, &address, error)) != STATUS_OK) {
        return status;
    }
    build_board(server, settings, address);
    watch(server);
    struct folder *folder = server->membership.folder;
    if (folder == NULL) {
        return STATUS_OK;
    }
    server->workers = workers_new(server->loop, folder, finish_job, server);
    return restore_streams(folder, switchboard_broker(server->board), say, error);
}

static enum status serve(struct server *server, const struct settings *settings,
                         struct error *error)
{
    bool has_data = server->membership.folder != NULL;
    say("version " SEULA_BUILD_VERSION ", %s%s, listening on %s", has_data ? "data in " : "no data",
        has_data ? settings->data : "", address_text(&settings->listen).text);
    ev_now_update(server->loop);
    ev_run(server->loop, 0);
    struct error reason;
    error_set(&reason, STATUS_UNAVAILABLE, "the server at %s has shut down",
              address_text(&settings->listen).text);
    switchboard_end_remote(server->board, &reason);
    say("stopped");
    *error = server->membership.failure;
    return error->status;
}

enum status server_run(struct settings *settings, struct error *error)
{
    struct folder folder;
    bool is_broker = (settings->roles & ROLE_BIT(ROLE_BROKER)) != 0;
    enum status status = settings_check(settings, error);
    if (status != STATUS_OK ||
        (is_broker && (status = folder_open(&folder, settings->data, error)) != STATUS_OK)) {
        return status;
    }
    struct ev_loop *loop = must_have(ev_default_loop(EVFLAG_NOENV));
    uint64_t usual_drain_ms = settings_are_alone(settings) ? DRAIN_ALONE_MS : DRAIN_IN_CLUSTER_MS;
    struct server server = {
        .loop = loop,
        .membership = {.loop = loop, .settings = settings, .folder = is_broker ? &folder : NULL},
        .drain_ms = settings->drain_ms != 0 ? settings->drain_ms : usual_drain_ms,
        .drained_by_ms = DEADLINE_NEVER};
    status = start(&server, settings, error);
    if (status == STATUS_OK) {
        status = serve(&server, settings, error);
    }
    network_close(server.network);
    membership_close(&server.membership);
    workers_free(server.workers);
    switchboard_free(server.board);
    ev_loop_destroy(loop);
    if (is_broker) {
        folder_close(&folder);
    }
    return status;
}
