#include "broker/greeting.h"

#include "proto/base/must.h"

enum {
    PING_EVERY_MS = 500,
    BROKERS_LISTED_MAX = 16
};

struct greeting {
    struct broker *broker;
    struct link *link;
    struct roster_place place;
};

struct broker_list {
    ProtobufCBinaryData addresses[BROKERS_LISTED_MAX];
    size_t count;
    uint64_t digest;
};

static struct broker_list list_brokers(const struct cluster *cluster)
{
    struct broker_list list = {0};
    for (size_t i = 0;
         i < cluster->sites.count && list.count < BROKERS_LISTED_MAX && !cluster_is_alone(cluster);
         i++) {
        struct bytes address = bytes_from_text(cluster->sites.items[i]->address.text);
        if (cluster_lists_broker(cluster, cluster->sites.items[i])) {
            list.addresses[list.count++] = bytes_to_wire(address);
            list.digest = hash_bytes(address, list.digest);
        }
    }
    return list;
}

static void welcome(const struct greeting *greeting, struct broker_list *list)
{
    const struct cluster *cluster = greeting->broker->cluster;
    const struct limits *limits = &greeting->broker->config.settings.limits;
    link_send(
        greeting->link,
        ENVELOPE(WELCOME, Welcome, welcome, .event_bytes = limits->event_bytes,
                 .event_attributes = limits->event_attributes, .event_depth = limits->event_depth,
                 .filter_bytes = limits->filter_bytes, .filter_depth = limits->filter_depth,
                 .address = bytes_to_wire(
                     bytes_from_text(cluster_is_alone(cluster) ? "" : cluster->self->address.text)),
                 .n_brokers = list->count, .brokers = list->addresses));
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct greeting *greeting = owner;
    roster_leave(&greeting->broker->greetings, &greeting->place);
    free(greeting);
}

void greeting_accept(struct broker *broker, struct link *link)
{
    static const struct link_handler handler = {link_receive_nothing, NULL, ended};
    struct greeting *greeting = must_allocate(sizeof *greeting);
    *greeting = (struct greeting){.broker = broker, .link = link};
    roster_join(&broker->greetings, &greeting->place, greeting);
    link_adopt(link, &handler, greeting, 0);
    struct broker_list list = list_brokers(broker->cluster);
    welcome(greeting, &list);
}

uint64_t greetings_advance(struct broker *broker)
{
    if (cluster_is_alone(broker->cluster) || broker->greetings.count == 0 ||
        !broker->cluster->is_reachable) {
        return DEADLINE_NEVER;
    }
    if (broker->now.steady_ms < broker->greet_ms) {
        return broker->greet_ms;
    }
    struct broker_list list = list_brokers(broker->cluster);
    for (const struct greeting *greeting = roster_first(&broker->greetings); greeting != NULL;
         greeting = roster_after(&greeting->place)) {
        if (list.digest != broker->brokers_digest) {
            welcome(greeting, &list);
        } else {
            link_ping(greeting->link);
        }
    }
    broker->brokers_digest = list.digest;
    return broker->greet_ms = broker->now.steady_ms + PING_EVERY_MS;
}

void greetings_free(struct broker *broker)
{
    while (broker->greetings.count > 0) {
        free(roster_take(&broker->greetings));
    }
}
