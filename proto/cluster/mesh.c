/* Each connection between two nodes begins with a *pulse*, a link that both sides ping several
 * times in each timeout. When it ends, so does every other link of that connection. */
#include "proto/cluster/mesh.h"

#include "proto/base/must.h"

enum {
    DIAL_AGAIN_MS = 100,
    SETTLE_MS = 2000,
    ORPHAN_TIMEOUTS = 20 /* Long enough for a parent to restart. */
};

struct caller {
    struct cluster *cluster;
    uint64_t peer;
    struct link *pulse;
    uint64_t child; /* Its id, if it has joined us as one. */
};

static void tell_operator(const struct site *site, enum severity severity, const char *news)
{
    struct error line;
    error_set(&line, STATUS_OK, "the node at %s %s", site->address.text, news);
    site->cluster->config.notify(site->cluster->config.host, severity, line.message);
}

static enum status receive_pulse(void *owner, const struct message *message, struct error *error)
{
    struct site *site = owner;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_PULSE) {
        return link_refuse(message, error);
    }
    if (!site->is_alive) {
        site->is_alive = true;
        site->due_ms = site->cluster->now_ms + SETTLE_MS;
        tell_operator(site, site_is_twin(site) ? SEVERITY_WARNING : SEVERITY_INFO,
                      site_is_twin(site)
                          ? "has a copy of our data folder, so neither will "
                            "take over a stream; stop the newer, and empty its folder"
                          : "answers");
    }
    site->state = message->envelope->pulse->state;
    site->cluster->generation++;
    return STATUS_OK;
}

/* Its other links end at the next step, when no role is in the middle of something. */
static void pulse_ended(void *owner, const struct error *reason)
{
    struct site *site = owner;
    if (site->is_alive && !site->cluster->has_stopped) {
        struct error news = *reason;
        error_prefix(&news, "is gone: ");
        tell_operator(site, SEVERITY_WARNING, news.message);
        site->cluster->generation++;
    }
    site->pulse = NULL;
    site->is_alive = site->is_settled = false;
    site->due_ms = site->cluster->now_ms + DIAL_AGAIN_MS;
}

static void dial(struct site *site)
{
    static const struct link_handler handler = {receive_pulse, NULL, pulse_ended};
    struct cluster *cluster = site->cluster;
    site->peer = cluster->config.dialler.dial(cluster->config.dialler.host, site->address.text);
    site->is_dialled = true;
    Wire__Node self = site_describe(cluster->self);
    site->pulse = must_have(links_open(cluster->links, site->peer, ROLE_MESH,
                                       ENVELOPE(JOIN, Join, join, .from = self.id,
                                                .to = site == cluster->parent ? 0 : site->id,
                                                .node = cluster_is_alone(cluster) ? &self : NULL)));
    link_adopt(site->pulse, &handler, site, 0);
}

struct link *site_open(struct site *site, struct links *links, enum role to,
                       const Wire__Message *envelope, const struct link_handler *handler,
                       void *owner, size_t window_bytes)
{
    if (site != site->cluster->self && !site->is_dialled) {
        dial(site);
    }
    struct link *link = must_have(links_open(links, site->peer, to, envelope));
    link_adopt(link, handler, owner, window_bytes);
    return link;
}

static void send_pulse(const struct caller *caller)
{
    link_send(caller->pulse, ENVELOPE(PULSE, Pulse, pulse, .state = caller->cluster->self->state));
}

void cluster_set_state(struct cluster *cluster, Wire__State state)
{
    cluster->self->state = state;
    cluster->generation++;
    size_t place = 0;
    for (const struct caller *caller; (caller = map_next(&cluster->callers, &place)) != NULL;) {
        send_pulse(caller);
    }
}

void site_become(struct site *site, Wire__State state)
{
    if (site->state == WIRE__STATE__STATE_LEAVING || site->state == WIRE__STATE__STATE_DRAINING) {
        return;
    }
    if (site != site->cluster->self) {
        link_send(site->pulse, ENVELOPE(BECOME, Become, become, .state = state));
        site->state = state;
        site->cluster->generation++;
    } else {
        cluster_set_state(site->cluster, state);
    }
}

static enum status receive_order(void *owner, const struct message *message, struct error *error)
{
    const struct caller *caller = owner;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_BECOME) {
        return link_refuse(message, error);
    }
    site_become(caller->cluster->self, message->envelope->become->state);
    return STATUS_OK;
}

static void caller_ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct caller *caller = owner;
    struct site *child = caller->child == 0 ? NULL : cluster_find(caller->cluster, caller->child);
    if (child != NULL) {
        child->is_registered = false;
    }
    map_remove(&caller->cluster->callers, caller->peer);
    MUST(ARRAY_PUSH(&caller->cluster->lost_peers, caller->peer));
    free(caller);
}

static enum status check_join(const struct cluster *cluster, const Wire__Join *join,
                              struct error *error)
{
    if (join->to != 0 || join->node == NULL) {
        return join->to == cluster->self->id
                   ? STATUS_OK
                   : FAIL(error, STATUS_NOT_FOUND, "another node has its address now");
    }
    if (!cluster_is_alone(cluster) || cluster->parent != NULL) {
        return FAIL(error, STATUS_DENIED, "--join takes the address of a broker that has no etcd");
    }
    if (join->node->id == 0 || join->node->id == cluster->self->id ||
        (join->node->roles & ROLE_BIT(ROLE_BROKER)) != 0) {
        return FAIL(error, STATUS_DENIED, "only a matcher or a sequencer can join it");
    }
    return STATUS_OK;
}

enum status mesh_accept(void *core, struct link *link, const struct message *message,
                        struct error *error)
{
    static const struct link_handler handler = {receive_order, NULL, caller_ended};
    struct cluster *cluster = core;
    const struct guard *guard = &cluster->config.guard;
    uint64_t peer = link_peer(link);
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_JOIN ||
        map_get(&cluster->callers, peer) != NULL) {
        return link_refuse(message, error);
    }
    if (!guard->permits(guard->host, peer, RIGHT_NODE, (struct bytes){0})) {
        return FAIL(error, STATUS_DENIED, "only a node of this cluster may join it");
    }
    const Wire__Join *join = message->envelope->join;
    enum status status = check_join(cluster, join, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct caller *caller = must_allocate(sizeof *caller);
    *caller = (struct caller){cluster, peer, link, join->to == 0 ? join->node->id : 0};
    if (join->to == 0) {
        cluster_meet(cluster, join->node)->is_registered = true;
    } else if (cluster->parent != NULL && join->node != NULL &&
               (join->node->roles & ROLE_BIT(ROLE_BROKER)) != 0) {
        cluster->parent->id = join->node->id;
    }
    MUST(map_put(&cluster->callers, peer, caller));
    link_adopt(link, &handler, caller, 0);
    send_pulse(caller);
    return STATUS_OK;
}

static void end_peer(struct cluster *cluster, uint64_t peer)
{
    cluster->config.end_peer(cluster->config.outlet.host, peer,
                             &(struct error){STATUS_UNAVAILABLE, "a node was lost"});
}

/* Returns when it next needs looking at. */
static uint64_t tend(struct site *site)
{
    struct cluster *cluster = site->cluster;
    if (site->is_dialled && site->pulse == NULL) {
        end_peer(cluster, site->peer);
        cluster->config.dialler.hang_up(cluster->config.dialler.host, site->peer);
        site->is_dialled = false;
    }
    bool is_sought =
        site == cluster->parent || (site_has_role(cluster->self, ROLE_BROKER) &&
                                    strcmp(site->address.text, cluster->self->address.text) != 0);
    bool is_waiting =
        site->is_alive ? !site->is_settled : is_sought && site->is_registered && !site->is_dialled;
    if (!is_waiting || cluster->now_ms < site->due_ms) {
        return is_waiting ? site->due_ms : DEADLINE_NEVER;
    }
    if (site->is_alive) {
        site->is_settled = true;
        cluster->generation++;
    } else {
        dial(site);
    }
    return DEADLINE_NEVER;
}

bool cluster_is_orphan(const struct cluster *cluster)
{
    return cluster->parent != NULL && cluster->now_ms - cluster->parent_heard_ms >
                                          ORPHAN_TIMEOUTS * cluster->config.timeout_ms;
}

/* A node that etcd has let go may only have lost etcd, so it stays for as long as it answers. */
uint64_t mesh_step(struct cluster *cluster)
{
    links_step(cluster->links, cluster->now_ms);
    while (cluster->lost_peers.count > 0) {
        end_peer(cluster, cluster->lost_peers.items[--cluster->lost_peers.count]);
    }
    if (cluster->parent != NULL && (cluster->parent->is_alive || cluster->parent_heard_ms == 0)) {
        cluster->parent_heard_ms = cluster->now_ms;
    }
    if (cluster->self->due_ms == 0 && cluster->has_read) {
        cluster->self->due_ms = cluster->now_ms + SETTLE_MS;
    }
    uint64_t due_ms = DEADLINE_NEVER;
    size_t kept = 0;
    for (size_t i = 0; i < cluster->sites.count; i++) {
        struct site *site = cluster->sites.items[i];
        uint64_t site_ms = site->due_ms == 0 && site == cluster->self ? DEADLINE_NEVER : tend(site);
        due_ms = MIN(due_ms, site_ms);
    }
    for (size_t i = 0; i < cluster->sites.count; i++) {
        struct site *site = cluster->sites.items[i];
        if (site->is_registered || site->is_dialled || site->is_alive) {
            cluster->sites.items[kept++] = site;
        } else {
            free(site);
        }
    }
    cluster->sites.count = kept;
    uint64_t tick_ms = links_step(cluster->links, cluster->now_ms);
    return MIN(due_ms, tick_ms);
}
