/* The mirror of etcd, and this node's own keys in it.
 *
 *     nodes/ID        a wire.Node, under the node's lease
 *     controller      the same, of the broker that put it first
 *     streams/NAME    a wire.Charter
 *     fleet           the executor's record, which only the controller changes
 *
 * Each value is a byte for its version, and then the message. */
#include <inttypes.h>
#include <stdio.h>

#include "proto/base/must.h"
#include "proto/cluster/mesh.h"

#define NODES "nodes/"
#define STREAMS "streams/"
#define CONTROLLER "controller"
#define FLEET "fleet"

enum {
    VERSION = 1,
    ENROL_AGAIN_MS = 500
};

static uint64_t key_of(const struct cluster *cluster, struct bytes stream)
{
    return hash_bytes(stream, cluster->charters.seed);
}

const struct charter *cluster_charter(const struct cluster *cluster, struct bytes stream)
{
    return map_get(&cluster->charters, key_of(cluster, stream));
}

static const char *after(const char *key, const char *prefix)
{
    return strncmp(key, prefix, strlen(prefix)) == 0 ? key + strlen(prefix) : NULL;
}

/* One that cannot be read must not pass for one that was deleted, so it has no leader and no
 * incarnation, and nobody acts on it. */
static void put_charter(struct cluster *cluster, const char *stream, struct bytes message,
                        uint64_t revision)
{
    uint64_t key = key_of(cluster, bytes_from_text(stream));
    struct charter *charter = map_get(&cluster->charters, key);
    if (charter == NULL) {
        charter = must_allocate(sizeof *charter);
        MUST(map_put(&cluster->charters, key, charter));
    }
    map_remove(&cluster->unread, key);
    if (charter->revision != revision) {
        *charter = (struct charter){.stream = name_of_bytes(bytes_from_text(stream)),
                                    .revision = revision};
        if (!charter_decode(message, charter)) {
            struct error line;
            error_set(&line, STATUS_OK,
                      "what etcd holds of stream '%s' is from a later version of seulad", stream);
            cluster->config.notify(cluster->config.host, SEVERITY_WARNING, line.message);
        }
        cluster->observer.charter_changed(cluster->observer.owner, stream);
    }
}

static void set_fleet(struct cluster *cluster, struct bytes record, uint64_t revision)
{
    buffer_clear(&cluster->fleet);
    buffer_append(&cluster->fleet, record);
    MUST(!cluster->fleet.failed);
    cluster->fleet_revision = revision;
}

static void put(void *owner, const char *key, struct bytes value, uint64_t revision)
{
    struct cluster *cluster = owner;
    struct bytes message =
        value.size > 0 && value.data[0] == VERSION ? bytes_after(value, 1) : (struct bytes){0};
    const char *stream = after(key, STREAMS);
    if (stream != NULL) {
        if (stream_name_check(bytes_from_text(stream), NULL) == STATUS_OK) {
            put_charter(cluster, stream, message, revision);
        }
        return;
    }
    if (strcmp(key, FLEET) == 0) {
        set_fleet(cluster, value, revision);
        return;
    }
    struct arena arena = {0};
    const Wire__Node *node = wire_unpack(&wire__node__descriptor, message, &arena);
    if (node != NULL && node->id != 0 && after(key, NODES) != NULL) {
        cluster_meet(cluster, node)->is_registered = true;
    } else if (node != NULL && strcmp(key, CONTROLLER) == 0) {
        cluster->controller = node->id;
        cluster->term = revision;
    }
    arena_release(&arena);
}

static void remove_charter(struct cluster *cluster, uint64_t key)
{
    struct charter *charter = map_get(&cluster->charters, key);
    if (charter != NULL) {
        map_remove(&cluster->charters, key);
        cluster->observer.charter_changed(cluster->observer.owner, charter->stream.text);
        free(charter);
    }
}

static void remove_key(void *owner, const char *key)
{
    struct cluster *cluster = owner;
    struct site *site = after(key, NODES) == NULL
                            ? NULL
                            : cluster_find(cluster, strtoull(after(key, NODES), NULL, 16));
    if (site != NULL) {
        site->is_registered = false;
    } else if (after(key, STREAMS) != NULL) {
        remove_charter(cluster, key_of(cluster, bytes_from_text(after(key, STREAMS))));
    } else if (strcmp(key, CONTROLLER) == 0) {
        cluster->controller = 0;
    } else if (strcmp(key, FLEET) == 0) {
        set_fleet(cluster, (struct bytes){0}, 0);
    }
}

static void begin_reading(void *owner)
{
    struct cluster *cluster = owner;
    size_t place = 0;
    for (struct charter *charter; (charter = map_next(&cluster->charters, &place)) != NULL;) {
        MUST(map_put(&cluster->unread, key_of(cluster, name_bytes(&charter->stream)), charter));
    }
    for (size_t i = 0; i < cluster->sites.count; i++) {
        cluster->sites.items[i]->is_registered = false;
    }
    cluster->controller = 0;
    set_fleet(cluster, (struct bytes){0}, 0);
}

static void end_reading(void *owner)
{
    struct cluster *cluster = owner;
    size_t place = 0;
    for (const struct charter *charter; (charter = map_next(&cluster->unread, &place)) != NULL;) {
        remove_charter(cluster, key_of(cluster, name_bytes(&charter->stream)));
    }
    map_release(&cluster->unread);
    cluster->has_read = true;
    cluster->generation++;
}

static void answer(void *owner, uint64_t ticket, enum store_outcome outcome)
{
    const struct cluster *cluster = owner;
    cluster->observer.answer(cluster->observer.owner, ticket, outcome);
}

static void set_reach(void *owner, bool is_reachable)
{
    struct cluster *cluster = owner;
    cluster->generation += cluster->is_reachable != is_reachable;
    cluster->is_reachable = is_reachable;
}

struct store_listener cluster_listener(struct cluster *cluster)
{
    return (struct store_listener){begin_reading, put,       remove_key, end_reading,
                                   answer,        set_reach, cluster};
}

void cluster_propose(struct cluster *cluster, enum store_action action,
                     const struct charter *charter, uint64_t ticket)
{
    char key[sizeof STREAMS + STREAM_NAME_BYTES_MAX];
    snprintf(key, sizeof key, STREAMS "%s", charter->stream.text);
    struct buffer value = {0};
    if (action == STORE_PUT) {
        buffer_append_u8(&value, VERSION);
        charter_encode(charter, &value);
    }
    cluster->config.store.submit(cluster->config.store.host,
                                 &(struct store_change){.action = action,
                                                        .key = key,
                                                        .revision = charter->revision,
                                                        .value = buffer_bytes(&value),
                                                        .ticket = ticket});
    buffer_release(&value);
}

void cluster_propose_fleet(struct cluster *cluster, struct bytes record)
{
    cluster->config.store.submit(cluster->config.store.host,
                                 &(struct store_change){.action = STORE_PUT,
                                                        .key = FLEET,
                                                        .revision = cluster->fleet_revision,
                                                        .value = record,
                                                        .fence_key = CONTROLLER,
                                                        .fence_revision = cluster->term});
}

static void claim(struct cluster *cluster, const char *key)
{
    Wire__Node node = site_describe(cluster->self);
    struct buffer value = {0};
    buffer_append_u8(&value, VERSION);
    wire_pack(&value, &node.base);
    MUST(!value.failed);
    cluster->config.store.submit(cluster->config.store.host,
                                 &(struct store_change){.action = STORE_PUT_LEASED,
                                                        .key = key,
                                                        .value = buffer_bytes(&value)});
    buffer_release(&value);
}

uint64_t registry_step(struct cluster *cluster)
{
    const struct site *self = cluster->self;
    bool stands = cluster->controller == 0 && site_serves(self, ROLE_BROKER);
    if (!cluster->has_read || (self->is_registered && !stands)) {
        return DEADLINE_NEVER;
    }
    if (cluster->now_ms >= cluster->enrol_ms) {
        cluster->enrol_ms = cluster->now_ms + ENROL_AGAIN_MS;
        char key[sizeof NODES + 16];
        snprintf(key, sizeof key, NODES "%016" PRIx64, self->id);
        if (!self->is_registered) {
            claim(cluster, key);
        }
        if (stands) {
            claim(cluster, CONTROLLER);
        }
    }
    return cluster->enrol_ms;
}
