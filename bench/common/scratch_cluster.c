#include "bench/common/scratch_cluster.h"

#include <jansson.h>

#include "bench/common/caller.h"
#include "bench/common/clock.h"

#define LOOK_EVERY_S 0.05

static struct url url_of(uint16_t port)
{
    struct url url;
    snprintf(url.text, sizeof url.text, "http://127.0.0.1:%d", port);
    return url;
}

/* The user's variables could send its traffic through a proxy, or join it to a real etcd. It runs
 * on ARM only if told to. */
enum status scratch_start_etcd(struct scratch *etcd, struct url *clients, struct error *error)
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

enum status scratch_await_nodes(const struct scratch *brokers, size_t broker_count,
                                size_t node_count, struct error *error)
{
    double give_up_s = steady_seconds() + 1e-3 * PATIENCE_MS;
    bool is_in_time = true;
    for (size_t i = 0; is_in_time && i < broker_count; i++) {
        struct caller caller = caller_open(&(struct target){brokers[i].address, NULL});
        while (is_in_time && count_serving(&caller) < node_count) {
            sleep_until(steady_seconds() + LOOK_EVERY_S);
            is_in_time = steady_seconds() < give_up_s;
        }
        caller_close(&caller);
    }
    return is_in_time
               ? STATUS_OK
               : FAIL(error, STATUS_TIMEOUT, "the nodes did not all come up; --log shows why");
}
