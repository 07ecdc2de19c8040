#include "bench/papers/fleet.h"

#include <signal.h>

#include "bench/common/progress.h"
#include "bench/common/scratch_cluster.h"
#include "proto/base/must.h"

enum status fleet_start(struct fleet *fleet, size_t matchers, const char *node_timeout,
                        bool shows_log, struct error *error)
{
    progress_show("Starting etcd and %zu nodes", FLEET_OTHERS + matchers);
    struct url url;
    fleet->node_count = 0;
    enum status status = scratch_start_etcd(&fleet->etcd, &url, error);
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
    status = status == STATUS_OK
                 ? scratch_await_nodes(fleet->nodes, FLEET_BROKERS, fleet->node_count, error)
                 : status;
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
