#include "broker/metrics/node_metrics.h"

static void expose_timings(const struct timings *timings, struct exposition *out)
{
    expose_histogram(out,
                     METRIC("seula_publish_duration_seconds",
                            "From an event's receipt to its commit and acknowledgement."),
                     NULL, &timings->publishing);
    expose_histogram(out, METRIC("seula_disk_sync_duration_seconds", "Syncs of logs."), NULL,
                     &timings->syncing);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        expose_histogram(
            out,
            METRIC("seula_waiting_seconds",
                   "A layer's share of the time from an event's commit to its queues."),
            LABELS("layer", layer_name(layer)), &timings->waiting[layer]);
    }
    expose_histogram(out,
                     METRIC("seula_delivery_latency_seconds",
                            "From an event's commit until it is sent to a subscriber."),
                     NULL, &timings->delivering);
}

/* STATUS_UNAVAILABLE is left out. It only sends a client elsewhere, or tells it to come again. */
static void expose_clients(const struct broker *broker, struct exposition *out)
{
    static const enum status reasons[] = {STATUS_INVALID,   STATUS_LIMIT,    STATUS_DENIED,
                                          STATUS_NOT_FOUND, STATUS_CONFLICT, STATUS_FULL,
                                          STATUS_DAMAGED,   STATUS_SYSTEM,   STATUS_PROTOCOL,
                                          STATUS_RESET,     STATUS_EXPIRED,  STATUS_SUPERSEDED};
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        expose_count(out, METRIC("seula_refusals_total", "Failures that clients were given."),
                     LABELS("reason", status_name(reasons[i])),
                     links_refusal_count(broker->links, reasons[i]));
    }
    expose_count(out, METRIC("seula_connections", "Clients and nodes that talk to the broker."),
                 NULL, links_peer_count(broker->links));
    expose_count(out, METRIC("seula_max_connections", "The setting max-connections."), NULL,
                 broker->config.settings.connections_max);
}

static void expose_nodes(const struct cluster *cluster, struct exposition *out)
{
    static const struct {
        const char *name;
        bool is_alive;
        Wire__State state;
    } states[] = {{"serving", true, WIRE__STATE__STATE_SERVING},
                  {"quarantined", true, WIRE__STATE__STATE_RESTING},
                  {"draining", true, WIRE__STATE__STATE_DRAINING},
                  {"leaving", true, WIRE__STATE__STATE_LEAVING},
                  {.name = "unreachable"}};
    for (enum role role = ROLE_BROKER; role <= ROLE_SEQUENCER; role++) {
        for (size_t i = 0; i < COUNT_OF(states); i++) {
            uint64_t count = 0;
            for (size_t j = 0; j < cluster->sites.count; j++) {
                const struct site *site = cluster->sites.items[j];
                count += site_has_role(site, role) && site->is_alive == states[i].is_alive &&
                         (!site->is_alive || site->state == states[i].state);
            }
            expose_count(out, METRIC("seula_nodes", "Nodes, once for each role that they have."),
                         LABELS("role", role_name(role), "state", states[i].name), count);
        }
    }
}

void node_metrics_expose(const struct broker *broker, struct exposition *out)
{
    const struct cluster *cluster = broker->cluster;
    bool is_controller = cluster_controller(cluster) == cluster->self;
    expose_timings(&broker->timings, out);
    expose_clients(broker, out);
    if (!cluster_is_alone(cluster)) {
        expose_count(out, METRIC("seula_etcd_reachable", "Whether the broker can reach etcd."),
                     NULL, cluster->is_reachable);
    }
    expose_count(out, METRIC("seula_controller", "Whether the broker is the controller."), NULL,
                 is_controller);
    if (is_controller) {
        expose_nodes(cluster, out);
    }
}
