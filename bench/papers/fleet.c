#include "bench/papers/fleet.h"

#include <jansson.h>
#include <signal.h>

#include "bench/caller.h"
#include "bench/progress.h"
#include "proto/base/must.h"

#define LOOK_EVERY_S 0.05

struct url {
    char text[48];
};

static struct url url_of(uint16_t port)
{
    struct url url;
    snprintf(url.text, sizeof url.text, "http://127.0.0.1:%d", port);
    return url;
}

/* The user's variables could send its traffic through a proxy, or join it to a real etcd. It runs
 * on ARM only if told to. */
static enum status start_etcd(struct scratch *etcd, struct url *clients, struct error *error)
{
    uint16_t ports[2];
    scratch_find_ports(ports, COUNT_OF(ports));
    *clients = url_of(ports[0]);
    struct url peers = url_of(ports[1]);
    const char *folders = getenv("PATH");
    struct buffer path = {0};
    struct buffer members = {0};
    buffer_print(&path, "PATH=%s", folders != NULL ? folders : "/usr/bin");
    buffer_print(&members, "default=%s", peers.text);
    const char *command[] = {"env",
                             "-i",
                             buffer_text(&path),
                             "ETCD_UNSUPPORTED_ARCH=arm64",
                             "etcd",
                             "--logger=zap",
                             "--heartbeat-interval=20",
                             "--election-timeout=100",
                             "--listen-client-urls",
                             clients->text,
                             "--advertise-client-urls",
                             clients->text,
                             "--listen-peer-urls",
                             peers.text,
                             "--initial-advertise-peer-urls",
                             peers.text,
                             "--initial-cluster",
                             buffer_text(&members),
                             NULL};
    enum status status = scratch_start(etcd, command, "serving client traffic", false, error);
    if (status != STATUS_OK) {
        error_prefix(error, "this needs etcd, from Debian's etcd-server: ");
    }
    buffer_release(&path);
    buffer_release(&members);
    return status;
}

static size_t count_serving(struct caller *caller)
{
    char *text = NULL;
    if (seula_request(caller->client, "status", NULL, NULL, &text, caller->error) != SEULA_OK) {
        return 0;
    }
    json_t *status = json_loads(text, 0, NULL);
    json_t *nodes = json_object_get(status, "nodes");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const char *state = "";
        json_unpack(json_array_get(nodes, i), "{ss}", "state", &state);
        count += strcmp(state, "serving") == 0;
    }
    json_decref(status);
    free(text);
    return count;
}

/* Any broker may come to lead a stream, so each must have heard from all. */
static enum status await_nodes(const struct fleet *fleet, struct error *error)
{
    double give_up_s = steady_seconds() + 1e-3 * PATIENCE_MS;
    bool is_in_time = true;
    for (size_t i = 0; is_in_time && i < FLEET_BROKERS; i++) {
        struct caller caller = caller_open(&(struct target){fleet->nodes[i].address, NULL});
        while (is_in_time && count_serving(&caller) < fleet->node_count) {
            sleep_until(steady_seconds() + LOOK_EVERY_S);
            is_in_time = steady_seconds() < give_up_s;
        }
        caller_close(&caller);
    }
    return is_in_time
               ? STATUS_OK
               : FAIL(error, STATUS_TIMEOUT, "the nodes did not all come up; --log shows why");
}

enum status fleet_start(struct fleet *fleet, size_t matchers, const char *node_timeout,
                        bool shows_log, struct error *error)
{
    progress_show("Starting etcd and %zu nodes", FLEET_OTHERS + matchers);
    struct url url;
    fleet->node_count = 0;
    enum status status = start_etcd(&fleet->etcd, &url, error);
    if (status != STATUS_OK) {
        return status;
    }
    while (status == STATUS_OK && fleet->node_count < FLEET_OTHERS + matchers) {
        size_t number = fleet->node_count;
        const char *role = number < FLEET_BROKERS  ? "broker"
                           : number < FLEET_OTHERS ? "sequencer"
                                                   : "matcher";
        const char *flags[] = {"--etcd",
                               url.text,
                               "--role",
                               role,
                               "--node-timeout",
                               node_timeout,
                               "--drain-timeout=1s",
                               NULL};
        status = scratch_start_seulad(&fleet->nodes[number], flags, shows_log, error);
        fleet->node_count += status == STATUS_OK;
    }
    status = status == STATUS_OK ? await_nodes(fleet, error) : status;
    if (status != STATUS_OK) {
        fleet_stop(fleet);
    }
    return status;
}

/* Nothing of theirs is kept, so they need not drain. */
void fleet_stop(struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->node_count; i++) {
        kill(fleet->nodes[i].pid, SIGKILL);
    }
    for (size_t i = 0; i < fleet->node_count; i++) {
        scratch_stop(&fleet->nodes[i]);
    }
    scratch_stop(&fleet->etcd);
}

bool fleet_kill(const struct fleet *fleet, const char *address)
{
    for (size_t i = 0; address != NULL && i < fleet->node_count; i++) {
        if (strcmp(fleet->nodes[i].address, address) == 0) {
            return kill(fleet->nodes[i].pid, SIGKILL) == 0;
        }
    }
    return false;
}
