#include "node/server.h"

#include <inttypes.h>
#include <signal.h>
#include <systemd/sd-daemon.h>

#include "node/access/gate.h"
#include "node/disk/keeper.h"
#include "node/disk/restore.h"
#include "node/disk/workers.h"
#include "node/drivers/process.h"
#include "node/drivers/script.h"
#include "node/drivers/thread.h"
#include "node/http/frontend.h"
#include "node/membership.h"
#include "node/network.h"
#include "node/say.h"
#include "node/turns.h"
#include "proto/base/must.h"

enum {
    STOP_MARGIN_MS = 15000
};

struct server {
    struct ev_loop *loop;
    const struct settings *settings;
    struct membership membership;
    struct workers *workers; /* NULL for a node that is no broker. */
    struct keeper keeper;    /* Only for a broker without etcd. */
    struct network *network;
    struct frontend *frontend; /* NULL without HTTP. */
    struct agenda *agenda;     /* NULL without a driver. */
    struct exchange *exchange; /* These two are NULL but for the thread driver. */
    struct mailbox *mailbox;
    struct address_text parent;
    struct switchboard *board;
    struct turns turns;
    ev_signal signals[2];
    ev_signal hangup;
    bool is_stopping;
    bool is_hurried;
    bool has_failed_to_keep;
};

static void submit_job(void *host, struct disk_job *job)
{
    workers_submit(((struct server *)host)->workers, job);
}

static void finish_job(void *owner, struct disk_job *job)
{
    broker_finish_job(switchboard_broker(((struct server *)owner)->board), job);
}

static void finish_keeping(void *owner, const struct error *failure)
{
    struct server *server = owner;
    if (failure != NULL && !server->has_failed_to_keep) {
        say_warning("%s; no node is started until that works", failure->message);
    }
    server->has_failed_to_keep = failure != NULL;
    switchboard_kept(server->board, failure == NULL);
}

static bool must_stop(void *owner)
{
    struct server *server = owner;
    if (switchboard_is_orphan(server->board)) {
        error_set(&server->membership.failure, STATUS_UNAVAILABLE,
                  "the node at %s is gone, or does not take this one; to be joined it needs the "
                  "same --node-key, no etcd, and a --driver other than thread",
                  server->parent.text);
    }
    return server->membership.failure.status != STATUS_OK;
}

static void tell_readiness(const struct server *server)
{
    frontend_set_readiness(server->frontend, server->is_stopping
                                                 ? "the node is stopping"
                                                 : switchboard_obstacle(server->board));
}

static void receive(void *owner)
{
    struct server *server = owner;
    network_poll(server->network);
    tell_readiness(server);
    if (server->mailbox != NULL) {
        mailbox_deliver(server->mailbox, server->board);
    }
}

static bool has_more(void *owner)
{
    return network_is_dirty(((struct server *)owner)->network);
}

static void begin_drain(struct ev_loop *loop, ev_signal *watcher, int events)
{
    (void)loop;
    (void)events;
    struct server *server = watcher->data;
    server->is_hurried = server->is_stopping;
    server->is_stopping = true;
    say(server->is_hurried ? "stopping at once" : "stopping; a second signal stops it at once");
    /* The driver's nodes drain after this one, and may take as long. */
    sd_notifyf(false, "STOPPING=1\nSTATUS=Draining\nEXTEND_TIMEOUT_USEC=%" PRIu64,
               (2 * settings_drain_ms(server->settings) + STOP_MARGIN_MS) * 1000);
    if (server->board != NULL) {
        turns_drain(&server->turns, server->is_hurried ? 0 : settings_drain_ms(server->settings));
    }
}

/* Whatever follows a file has a watcher of its own. Without this one, a reload could end us. */
static void on_hangup(struct ev_loop *loop, ev_signal *watcher, int events)
{
    (void)loop;
    (void)watcher;
    (void)events;
    say("SIGHUP renews who has access; other settings change only at a restart");
}

static void watch(struct server *server)
{
    static const int signals[COUNT_OF(server->signals)] = {SIGTERM, SIGINT};
    server->turns = (struct turns){server->loop, must_stop, receive, has_more, .owner = server};
    turns_start(&server->turns, server->board);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        ev_signal_init(&server->signals[i], begin_drain, signals[i]);
        server->signals[i].data = server;
        ev_signal_start(server->loop, &server->signals[i]);
    }
    ev_signal_init(&server->hangup, on_hangup, SIGHUP);
    ev_signal_start(server->loop, &server->hangup);
}

static enum status open_keeper(struct server *server, struct error *error)
{
    struct folder *folder = server->membership.folder;
    if (folder == NULL || !settings_are_alone(server->settings)) {
        return STATUS_OK;
    }
    server->keeper = (struct keeper){server->loop, folder, finish_keeping, .owner = server};
    struct error problem;
    if (keeper_open(&server->keeper, &problem) != STATUS_OK) {
        return FAIL(error, problem.status,
                    "%s. Removing %s/" KEEPER_FILE_NAME " loses only what `seula scale` and `seula "
                    "scaling` have set, and what was known of the driver's nodes",
                    problem.message, server->settings->data);
    }
    return STATUS_OK;
}

static struct backend make_backend(struct server *server, struct cluster_config *cluster)
{
    const struct settings *settings = server->settings;
    if (settings->driver == DRIVER_KIND_THREAD) {
        server->exchange = exchange_new();
        server->mailbox = mailbox_open(server->exchange, server->loop, cluster);
        return thread_driver_new(server->loop, settings, server->exchange);
    }
    return settings->driver == DRIVER_KIND_PROCESS ? process_driver_new(server->loop, settings)
                                                   : script_driver_new(server->loop, settings);
}

static void equip_scaling(struct server *server, struct switchboard_config *config)
{
    const struct settings *settings = server->settings;
    config->scaling.tuning = &settings->tuning;
    if (server->keeper.folder != NULL) {
        config->scaling.keep = keeper_keep;
        config->scaling.record = buffer_bytes(&server->keeper.record);
        config->scaling.host = &server->keeper;
    }
    if (settings->driver != DRIVER_KIND_NONE) {
        server->agenda = agenda_new(server->loop, make_backend(server, &config->cluster));
        config->scaling.driver = agenda_driver(server->agenda, driver_kind_name(settings->driver));
    }
}

static void build_board(struct server *server)
{
    const struct settings *settings = server->settings;
    struct address address = settings_own_address(settings);
    struct switchboard_config config = turns_usual_config(settings);
    config.disk = (struct disk){submit_job, server};
    config.cluster.disk = server->membership.identity.disk;
    config.cluster.address = address_text(&address);
    config.cluster.roles = settings->roles;
    config.cluster.name = settings->name[0] != '\0' ? settings->name : NULL;
    config.cluster.parent = settings_have_parent(settings) ? server->parent.text : NULL;
    network_equip(server->network, &config.cluster);
    equip_scaling(server, &config);
    struct etcd *etcd = server->membership.etcd;
    if (etcd != NULL) {
        config.cluster.store = etcd_store(etcd);
    }
    server->board = switchboard_new(&config);
    network_serve(server->network, server->board);
    if (server->agenda != NULL) {
        agenda_listen(server->agenda, switchboard_driver_listener(server->board));
    }
    if (etcd != NULL) {
        etcd_start(etcd, switchboard_listener(server->board));
    }
}

static void pass_on_rules(void *frontend, const struct rules *rules)
{
    frontend_set_rules(frontend, rules);
}

static enum status open_frontend(struct server *server, struct error *error)
{
    struct gate *gate = network_gate(server->network);
    enum status status =
        frontend_open(server->settings, network_keys(server->network),
                      gate == NULL ? NULL : gate_rules(gate), &server->frontend, error);
    if (gate != NULL) {
        gate_add_follower(gate, pass_on_rules, server->frontend);
    }
    return status;
}

static enum status start(struct server *server, struct settings *settings, struct error *error)
{
    enum status status;
    if ((status = membership_open(&server->membership, error)) != STATUS_OK ||
        (status = open_keeper(server, error)) != STATUS_OK ||
        (status = network_open(server->loop, settings, &server->network, error)) != STATUS_OK ||
        (status = settings_check_own_address(settings, error)) != STATUS_OK ||
        (status = open_frontend(server, error)) != STATUS_OK) {
        return status;
    }
    build_board(server);
    if (server->frontend != NULL) {
        switchboard_admit_frontend(server->board);
    }
    watch(server);
    struct folder *folder = server->membership.folder;
    if (folder == NULL) {
        return STATUS_OK;
    }
    server->workers = workers_new(server->loop, folder, finish_job, server);
    return restore_streams(folder, switchboard_broker(server->board), say_warning, error);
}

static enum status serve(struct server *server, struct error *error)
{
    const struct settings *settings = server->settings;
    bool has_data = server->membership.folder != NULL;
    tell_readiness(server);
    say_ready("version " SEULA_BUILD_VERSION ", %s%s, listening on %s",
              has_data ? "data in " : "no data", has_data ? settings->data : "",
              address_text(&settings->listen).text);
    sd_notifyf(false, "READY=1\nSTATUS=Listening on %s", address_text(&settings->listen).text);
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

/* The driver's own nodes go last, since the drain needed them. The loop runs while they end. */
static void close_server(struct server *server)
{
    turns_stop(&server->turns);
    mailbox_close(server->mailbox);
    network_close(server->network);
    frontend_close(server->frontend);
    membership_close(&server->membership);
    keeper_close(&server->keeper);
    workers_free(server->workers);
    switchboard_free(server->board);
    server->board = NULL;
    agenda_free(server->agenda, &server->is_hurried);
    exchange_free(server->exchange);
}

enum status server_run(struct settings *settings, struct error *error)
{
    struct folder folder;
    bool is_broker = (settings->roles & ROLE_BIT(ROLE_BROKER)) != 0;
    enum status status = settings_finish(settings, error);
    if (status != STATUS_OK ||
        (is_broker && (status = folder_open(&folder, settings->data, error)) != STATUS_OK)) {
        return status;
    }
    struct ev_loop *loop = must_have(ev_default_loop(EVFLAG_NOENV));
    struct server server = {
        .loop = loop,
        .settings = settings,
        .membership = {.loop = loop, .settings = settings, .folder = is_broker ? &folder : NULL},
        .parent = address_text(&settings->join)};
    status = start(&server, settings, error);
    if (status == STATUS_OK) {
        status = serve(&server, error);
    }
    close_server(&server);
    ev_loop_destroy(loop);
    if (is_broker) {
        folder_close(&folder);
    }
    return status;
}
