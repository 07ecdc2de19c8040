#include "proto/link/links.h"

#include <inttypes.h>
#include <stdlib.h>

#include "proto/link/state.h"

/* Silence is counted in ticks, not read from the clock, so that a process that was itself suspended
 * does not blame its peers. */
enum {
    TICK_MS = 2000,
    TICKS_BETWEEN_NODES = 8,
    LINKS_PER_PEER_MAX = 65536
};

struct links *links_new(const struct links_config *config)
{
    struct links *links = calloc(1, sizeof *links);
    if (links != NULL) {
        links->config = *config;
        links->config.tick_ms = config->tick_ms == 0 ? TICK_MS : config->tick_ms;
        links->random.state = config->seed;
    }
    return links;
}

static void free_closed(struct links *links)
{
    for (struct link *link; (link = roster_take(&links->closed)) != NULL;) {
        free(link);
    }
}

static void free_peer(struct peer *peer)
{
    map_release(&peer->by_id);
    free(peer);
}

void links_free(struct links *links)
{
    if (links == NULL) {
        return;
    }
    size_t place = 0;
    for (struct peer *peer; (peer = map_next(&links->peers, &place)) != NULL;) {
        for (struct link *link; (link = roster_take(&peer->links)) != NULL;) {
            free(link);
        }
        free_peer(peer);
    }
    free_closed(links);
    map_release(&links->peers);
    buffer_release(&links->packed);
    free(links);
}

static void send_nowhere(void *host, uint64_t peer, const struct frame *frame)
{
    (void)host;
    (void)peer;
    (void)frame;
}

void links_mute(struct links *links)
{
    links->config.outlet.send = send_nowhere;
}

static void drop_peer_if_unused(struct links *links, struct peer *peer)
{
    if (peer->links.count == 0) {
        map_remove(&links->peers, peer->id);
        free_peer(peer);
    }
}

static struct peer *find_or_add_peer(struct links *links, uint64_t id)
{
    struct peer *peer = map_get(&links->peers, id);
    if (peer != NULL) {
        return peer;
    }
    peer = calloc(1, sizeof *peer);
    if (peer == NULL || !map_put(&links->peers, id, peer)) {
        free(peer);
        return NULL;
    }
    const struct links_config *config = &links->config;
    peer->id = id;
    peer->is_node =
        id == PEER_SELF || (config->is_node != NULL && config->is_node(config->cluster, id));
    peer->by_id.seed = random_next(&links->random);
    return peer;
}

static struct link *add_link(struct links *links, uint64_t peer_id, uint64_t id, enum role other)
{
    struct peer *peer = find_or_add_peer(links, peer_id);
    if (peer == NULL) {
        return NULL;
    }
    struct link *link = calloc(1, sizeof *link);
    if (link == NULL || !map_put(&peer->by_id, id, link)) {
        free(link);
        drop_peer_if_unused(links, peer);
        return NULL;
    }
    *link = (struct link){.table = links, .peer = peer, .id = id, .other_role = other};
    roster_join(&peer->links, &link->peer_place, link);
    if (peer_id != PEER_SELF) {
        roster_join(&links->remote, &link->table_place, link);
    }
    return link;
}

void links_forget(struct link *link)
{
    struct links *links = link->table;
    map_remove(&link->peer->by_id, link->id);
    roster_leave(&link->peer->links, &link->peer_place);
    drop_peer_if_unused(links, link->peer);
    link->peer = NULL;
    roster_leave(&links->remote, &link->table_place);
    roster_join(&links->closed, &link->table_place, link);
}

struct link *links_open(struct links *links, uint64_t peer, enum role to,
                        const Wire__Message *envelope)
{
    struct link *link = add_link(links, peer, random_next(&links->random), to);
    if (link != NULL) {
        link_emit(link, FRAME_OPEN, envelope, (struct slice){0});
    }
    return link;
}

static void tell_owner(struct link *link, const struct error *reason)
{
    if (link->handler != NULL) {
        link->handler->ended(link->owner, reason);
    }
}

static void end_link(struct link *link, const struct error *reason)
{
    link_close(link, reason);
    tell_owner(link, reason);
}

static void receive_close(struct link *link, const struct frame *frame)
{
    struct arena arena = {0};
    Wire__Message *envelope = wire_unpack(&wire__message__descriptor, frame->envelope, &arena);
    bool has_failure = envelope != NULL && envelope->body_case == WIRE__MESSAGE__BODY_FAILURE;
    struct error reason;
    /* A reason takes it that all before it was heard. */
    has_failure &= frame->number == link->frames_received;
    wire_read_failure(has_failure ? envelope->failure : NULL, &reason);
    arena_release(&arena);
    links_forget(link);
    tell_owner(link, &reason);
}

static enum status check_room(const struct link *link, struct error *error)
{
    const struct links *links = link->table;
    if (link->peer->is_node) {
        return STATUS_OK;
    }
    if (link->peer->links.count == 1 &&
        links_peer_count(links) > links->config.peers_max + links->has_own_peer) {
        return FAIL(error, STATUS_LIMIT, "the server has reached max-connections (%zu)",
                    links->config.peers_max);
    }
    if (link->peer->links.count > LINKS_PER_PEER_MAX) {
        return FAIL(error, STATUS_LIMIT, "one connection can hold %d publishers and subscribers",
                    LINKS_PER_PEER_MAX);
    }
    return STATUS_OK;
}

static enum status dispatch(struct link *link, const struct message *message, struct error *error)
{
    if (link->handler != NULL) {
        return link->handler->receive(link->owner, message, error);
    }
    const struct links_config *config = &link->table->config;
    enum status status = check_room(link, error);
    return status == STATUS_OK ? config->accept(config->core, link, message, error) : status;
}

static enum status receive_message(struct link *link, const struct frame *frame,
                                   struct error *error)
{
    struct message message = {.bulk = frame->bulk};
    if (frame->kind == FRAME_DATA) {
        if (link->received_bytes >= link->granted_bytes) {
            return FAIL(error, STATUS_PROTOCOL, "data was sent without credit");
        }
        message.cost = frame_size(frame);
        link->received_bytes += message.cost;
    }
    struct arena arena = {0};
    message.envelope = wire_unpack(&wire__message__descriptor, frame->envelope, &arena);
    enum status status = message.envelope == NULL
                             ? FAIL(error, STATUS_PROTOCOL, "a message could not be decoded")
                             : dispatch(link, &message, error);
    arena_release(&arena);
    return status;
}

static void receive_on(struct link *link, const struct frame *frame)
{
    struct error error;
    if (frame->number != link->frames_received++) {
        error_set(&error, STATUS_UNAVAILABLE, "messages were lost on the connection");
        end_link(link, &error);
        return;
    }
    link->silent_ticks = 0;
    bool had_credit = link_has_credit(link);
    link->send_limit_bytes = MAX(link->send_limit_bytes, frame->credit);
    bool resumes = !had_credit && link_has_credit(link);
    bool failed = frame->kind != FRAME_CREDIT && receive_message(link, frame, &error) != STATUS_OK;
    if (link->peer == NULL) {
        return;
    }
    if (failed) {
        end_link(link, &error);
    } else if (resumes && link->handler->resume != NULL) {
        link->handler->resume(link->owner);
    }
}

/* Answers a frame for a link that we do not have, so that its sender need not wait for silence. */
static void disown(struct links *links, uint64_t peer, const struct frame *frame)
{
    struct frame close = {
        .kind = FRAME_CLOSE, .from = links->config.role, .to = frame->from, .link = frame->link};
    links->config.outlet.send(links->config.outlet.host, peer, &close);
}

void links_receive(struct links *links, uint64_t peer_id, const struct frame *sent)
{
    /* A role's link to itself has both ends in one table, so their ids differ by a bit. */
    struct frame received = *sent;
    received.link ^= peer_id == PEER_SELF && sent->from == sent->to;
    const struct frame *frame = &received;
    struct peer *peer = map_get(&links->peers, peer_id);
    struct link *link = peer == NULL ? NULL : map_get(&peer->by_id, frame->link);
    if (link == NULL && frame->kind == FRAME_OPEN && links->config.accept != NULL) {
        link = add_link(links, peer_id, frame->link, frame->from);
    }
    if (frame->kind == FRAME_CLOSE) {
        if (link != NULL) {
            receive_close(link, frame);
        }
    } else if (link == NULL) {
        disown(links, peer_id, frame);
    } else {
        receive_on(link, frame);
    }
}

void links_hear(struct links *links, uint64_t peer_id)
{
    struct peer *peer = map_get(&links->peers, peer_id);
    for (struct link *link = peer == NULL ? NULL : roster_first(&peer->links); link != NULL;
         link = roster_after(&link->peer_place)) {
        link->silent_ticks = 0;
    }
}

void links_end_peer(struct links *links, uint64_t peer_id, const struct error *reason)
{
    for (struct peer *peer; (peer = map_get(&links->peers, peer_id)) != NULL;) {
        end_link(roster_first(&peer->links), reason);
    }
}

void links_end_remote(struct links *links, const struct error *reason)
{
    for (struct link *link; (link = roster_first(&links->remote)) != NULL;) {
        end_link(link, reason);
    }
}

static void tick(struct links *links)
{
    /* The roster is rotated rather than walked, since ending one link may close others. */
    for (size_t left = links->remote.count; left > 0 && links->remote.count > 0; left--) {
        struct link *link = roster_take(&links->remote);
        roster_join(&links->remote, &link->table_place, link);
        if (!link->peer->is_node &&
            ++link->silent_ticks * links->config.tick_ms > links->config.silence_ms) {
            struct error reason;
            error_set(&reason, STATUS_UNAVAILABLE, "the connection was silent for %g s",
                      (double)links->config.silence_ms / 1000);
            end_link(link, &reason);
            continue;
        }
        /* Between nodes, the first ping shows whether the last frames were lost. */
        uint64_t quiet_ticks = link->quiet_ticks;
        if (link->peer->is_node ? quiet_ticks % TICKS_BETWEEN_NODES == 1 : quiet_ticks > 0) {
            link_ping(link);
        }
        link->quiet_ticks = quiet_ticks + 1;
    }
}

uint64_t links_step(struct links *links, uint64_t now_ms)
{
    if (now_ms >= links->next_tick_ms) {
        links->next_tick_ms = now_ms + links->config.tick_ms;
        tick(links);
    }
    free_closed(links);
    return links->remote.count > 0 ? links->next_tick_ms : DEADLINE_NEVER;
}

void links_admit_own_peer(struct links *links)
{
    links->has_own_peer = true;
}

size_t links_peer_count(const struct links *links)
{
    return links->peers.count - (map_get(&links->peers, PEER_SELF) != NULL);
}

uint64_t links_refusal_count(const struct links *links, enum status status)
{
    return links->refusals[status];
}
