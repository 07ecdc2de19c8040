#include "proto/cluster/cluster.h"

#include <stdio.h>

#include "proto/base/must.h"
#include "proto/cluster/mesh.h"

enum {
    CLIENT_SILENCE_MS = 16000,
    PULSE_MS_MAX = 250, /* Others may have a shorter timeout than ours. */
    PULSES_PER_TIMEOUT = 4
};

struct site *cluster_meet(struct cluster *cluster, const Wire__Node *node)
{
    struct site *site = cluster_find(cluster, node->id);
    if (site == NULL) {
        site = must_allocate(sizeof *site);
        *site = (struct site){.cluster = cluster,
                              .id = node->id,
                              .disk = node->disk,
                              .roles = node->roles,
                              .name = name_of_bytes(bytes_from_wire(node->name))};
        snprintf(site->address.text, sizeof site->address.text, "%.*s",
                 BYTES_PRINT(bytes_from_wire(node->address)));
        MUST(ARRAY_PUSH(&cluster->sites, site));
        cluster->generation++;
    }
    return site;
}

Wire__Node site_describe(const struct site *site)
{
    return *WIRE(Node, node, .id = site->id, .disk = site->disk, .roles = site->roles,
                 .name = bytes_to_wire(name_bytes(&site->name)),
                 .address = bytes_to_wire(bytes_from_text(site->address.text)));
}

struct cluster *cluster_new(const struct cluster_config *config)
{
    struct cluster *cluster = must_allocate(sizeof *cluster);
    cluster->config = *config;
    cluster->random.state = config->seed;
    cluster->charters.seed = random_next(&cluster->random);
    cluster->links = must_have(links_new(&(struct links_config){
        .role = ROLE_MESH,
        .outlet = config->outlet,
        .seed = random_next(&cluster->random),
        .tick_ms = MIN(config->timeout_ms / PULSES_PER_TIMEOUT, PULSE_MS_MAX),
        .silence_ms = config->timeout_ms,
        .peers_max = SIZE_MAX,
        .accept = mesh_accept,
        .core = cluster}));
    cluster->self = cluster_meet(
        cluster,
        WIRE(Node, node, .id = random_next(&cluster->random) | 1, .disk = config->disk,
             .roles = config->roles,
             .name = bytes_to_wire(bytes_from_text(config->name != NULL ? config->name : "")),
             .address = bytes_to_wire(bytes_from_text(config->address.text))));
    cluster->self->is_alive = true;
    cluster->self->is_settled = cluster_is_alone(cluster);
    if (config->parent != NULL) {
        cluster->parent =
            cluster_meet(cluster, WIRE(Node, node, .roles = ROLES_ALL,
                                       .address = bytes_to_wire(bytes_from_text(config->parent))));
        cluster->parent->is_registered = true;
    }
    return cluster;
}

static void free_values(struct map *map)
{
    size_t place = 0;
    for (void *value; (value = map_next(map, &place)) != NULL;) {
        free(value);
    }
    map_release(map);
}

void cluster_free(struct cluster *cluster)
{
    if (cluster == NULL) {
        return;
    }
    for (size_t i = 0; i < cluster->sites.count; i++) {
        free(cluster->sites.items[i]);
    }
    ARRAY_RELEASE(&cluster->sites);
    ARRAY_RELEASE(&cluster->lost_peers);
    free_values(&cluster->callers);
    free_values(&cluster->charters);
    buffer_release(&cluster->fleet);
    links_free(cluster->links);
    free(cluster);
}

static uint64_t step(void *self, struct moment now)
{
    struct cluster *cluster = self;
    cluster->now_ms = now.steady_ms;
    uint64_t due_ms = mesh_step(cluster);
    uint64_t enrol_ms = registry_step(cluster);
    return MIN(due_ms, enrol_ms);
}

struct core cluster_core(struct cluster *cluster)
{
    return (struct core){cluster, cluster->links, step, NULL};
}

bool cluster_is_node(const void *self, uint64_t peer)
{
    const struct cluster *cluster = self;
    for (size_t i = 0; i < cluster->sites.count; i++) {
        if (cluster->sites.items[i]->is_dialled && cluster->sites.items[i]->peer == peer) {
            return true;
        }
    }
    return map_get(&cluster->callers, peer) != NULL;
}

struct links *cluster_links_new(struct cluster *cluster, enum role role, size_t peers_max,
                                link_acceptor *accept, void *core)
{
    return must_have(links_new(&(struct links_config){.role = role,
                                                      .outlet = cluster->config.outlet,
                                                      .seed = random_next(&cluster->random),
                                                      .silence_ms = CLIENT_SILENCE_MS,
                                                      .peers_max = peers_max,
                                                      .accept = accept,
                                                      .core = core,
                                                      .is_node = cluster_is_node,
                                                      .cluster = cluster}));
}

struct site *cluster_find(const struct cluster *cluster, uint64_t id)
{
    for (size_t i = 0; i < cluster->sites.count; i++) {
        if (cluster->sites.items[i]->id == id) {
            return cluster->sites.items[i];
        }
    }
    return NULL;
}

struct site *cluster_find_alive(const struct cluster *cluster, uint64_t id)
{
    struct site *site = cluster_find(cluster, id);
    return site != NULL && site->is_alive ? site : NULL;
}

struct site *cluster_find_disk(const struct cluster *cluster, uint64_t disk)
{
    struct site *found = NULL;
    for (size_t i = 0; i < cluster->sites.count; i++) {
        struct site *site = cluster->sites.items[i];
        if (site->disk == disk && (found == NULL || !found->is_alive)) {
            found = site;
        }
    }
    return found;
}

struct site *cluster_controller(const struct cluster *cluster)
{
    if (!cluster_is_alone(cluster)) {
        return cluster_find_alive(cluster, cluster->controller);
    }
    return cluster->parent != NULL ? cluster->parent : cluster->self;
}

bool cluster_has_lost_disk(const struct cluster *cluster, uint64_t disk, uint64_t address)
{
    bool is_taken = false;
    for (size_t i = 0; i < cluster->sites.count; i++) {
        const struct site *site = cluster->sites.items[i];
        if (site->is_alive && site->disk == disk) {
            return false;
        }
        is_taken |= site->is_alive && address_hash(&site->address) == address;
    }
    return is_taken;
}

bool cluster_has_twin(const struct cluster *cluster)
{
    bool is_so = false;
    for (size_t i = 0; i < cluster->sites.count; i++) {
        is_so |= site_is_twin(cluster->sites.items[i]);
    }
    return is_so;
}
