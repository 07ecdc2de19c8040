#include "client/core/route.h"

enum {
    HOPS_AT_ONCE = 3,
    BROKER_WAIT_MS = 250, /* It is still dialled while others are asked. */
    SEQUENCER_WAIT_MS = 1000,
    STEADY_MS = 250,          /* A link that lasts this long has worked. */
    FIRST_PATIENCE_MS = 1000, /* To find a leader, however short reconnect-timeout is. */
};

static uint64_t stream_hash(const struct route *route)
{
    return hash_bytes(name_bytes(&route->stream), 0);
}

static void hold(struct contact **held, struct contact *contact)
{
    if (*held != NULL) {
        (*held)->users--;
    }
    if (contact != NULL) {
        contact->users++;
    }
    *held = contact;
}

static void enter(struct route *route, enum route_state state)
{
    route->state = state;
    route->state_ms = 0;
    session_stir(route->session);
}

static void let_go(struct route *route, enum route_state state)
{
    link_close(route->link, NULL);
    route->link = NULL;
    lookout_stop(&route->lookout);
    hold(&route->broker, NULL);
    hold(&route->sequencer, NULL);
    enter(route, state);
}

static void pause_route(struct route *route)
{
    let_go(route, ROUTE_PAUSED);
    route->pause_ms = backoff_next(&route->backoff_ms, &route->session->random);
}

void route_retry(struct route *route, const struct error *reason)
{
    route->trouble = *reason;
    route->hops = 0;
    pause_route(route);
}

static void aim_at(struct route *route, struct bytes address)
{
    hold(&route->broker, contacts_reach(route->session, address, &route->trouble));
}

static void follow(struct route *route, struct bytes address)
{
    map_remove(&route->broker->streams, stream_hash(route));
    if (address.size == 0) {
        error_set(
            &route->trouble, STATUS_UNAVAILABLE,
            route->stream.text[0] == '\0'
                ? "no broker is ready%s; etcd may be down"
                : "the brokers know of no leader for stream '%s'; its copies or etcd may be down",
            route->stream.text);
        route->hops = 0;
        pause_route(route);
        return;
    }
    if (++route->hops > HOPS_AT_ONCE) {
        error_set(&route->trouble, STATUS_UNAVAILABLE,
                  "the brokers do not agree on the leader of stream '%s'", route->stream.text);
        pause_route(route);
    } else {
        let_go(route, ROUTE_SEEKING);
    }
    /* Every other time, since a broker outside the circle may know better. */
    if (route->hops <= HOPS_AT_ONCE || route->hops % 2 == 0) {
        aim_at(route, address);
    }
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct route *route = owner;
    if (route->state == ROUTE_ASKING) {
        if (message->envelope->body_case == WIRE__MESSAGE__BODY_MOVED) {
            follow(route, bytes_from_wire(message->envelope->moved->address));
            return STATUS_OK;
        }
        contact_remember(route->broker, stream_hash(route));
        enter(route, ROUTE_ANSWERED);
    }
    return route->handler->link.receive(route->owner, message, error);
}

static void resume(void *owner)
{
    struct route *route = owner;
    if (route->handler->link.resume != NULL) {
        route->handler->link.resume(route->owner);
    }
}

static void ended(void *owner, const struct error *reason)
{
    struct route *route = owner;
    route->link = NULL;
    route->handler->link.ended(route->owner, reason);
}

static void try_to_open(struct route *route)
{
    static const struct link_handler handler = {receive, resume, ended};
    if (route->broker == NULL && route->address != NULL) {
        aim_at(route, bytes_from_text(route->address));
        if (route->broker == NULL) {
            return;
        }
    }
    struct contact *broker =
        route->broker != NULL ? route->broker : contacts_pick(route->session, stream_hash(route));
    if (broker == NULL || !contact_is_lively(broker) ||
        route->session->failure.status != STATUS_OK) {
        return;
    }
    hold(&route->broker, broker);
    enter(route, ROUTE_ASKING);
    route->link = route->handler->open(route->owner, broker->peer);
    if (route->link == NULL) {
        route->handler->fail(route->owner, &(struct error){STATUS_NO_MEMORY, "out of memory"});
    } else {
        link_adopt(route->link, &handler, route, 0);
    }
}

void route_reopen(struct route *route)
{
    let_go(route, ROUTE_SEEKING);
    try_to_open(route);
}

void route_begin(struct route *route)
{
    error_set(&route->trouble, STATUS_UNAVAILABLE, "no broker answers");
    roster_join(&route->session->routes, &route->place, route);
    route_reopen(route);
}

void route_end(struct route *route)
{
    if (route->place.member != NULL) {
        link_close_for_good(route->link);
        route->link = NULL;
        let_go(route, ROUTE_PAUSED);
        roster_leave(&route->session->routes, &route->place);
    }
}

void route_serve(struct route *route)
{
    route->was_served = true;
    enter(route, ROUTE_SERVED);
}

enum status route_serve_from(struct route *route, struct bytes address, uint64_t *peer,
                             struct error *error)
{
    hold(&route->sequencer,
         address.size == 0 ? route->broker : contacts_reach(route->session, address, error));
    if (route->sequencer == NULL) {
        return error->status;
    }
    *peer = route->sequencer->peer;
    enter(route, ROUTE_ANSWERED);
    return STATUS_OK;
}

static void note_silence(struct error *error, const char *role, const struct contact *contact)
{
    error_set(error, STATUS_UNAVAILABLE, "the %s at %s does not answer", role,
              contact->address.text);
}

static void abandon(struct route *route, const char *role, const struct contact *contact)
{
    struct error reason;
    note_silence(&reason, role, contact);
    if (route->link == NULL) {
        route_retry(route, &reason);
    } else {
        link_close(route->link, NULL);
        ended(route, &reason);
    }
}

void route_divert(struct route *route, struct bytes address)
{
    map_remove(&route->broker->streams, stream_hash(route));
    abandon(route, "broker", route->broker);
    if (route->place.member != NULL && address.size > 0) {
        aim_at(route, address);
    }
}

static void advance(struct route *route, struct turn *turn)
{
    if (route->state == ROUTE_PAUSED && has_passed(&route->state_ms, route->pause_ms, turn)) {
        enter(route, ROUTE_SEEKING);
    }
    if (route->state == ROUTE_SEEKING) {
        try_to_open(route);
    }
    if (route->state == ROUTE_SEEKING && route->broker != NULL &&
        (route->broker->greeting == NULL || has_passed(&route->state_ms, BROKER_WAIT_MS, turn))) {
        abandon(route, "broker", route->broker);
    }
    if (route->state == ROUTE_ANSWERED && route->sequencer != NULL) {
        if (route->sequencer->is_welcomed) {
            route_serve(route);
        } else if (has_passed(&route->state_ms, SEQUENCER_WAIT_MS, turn)) {
            abandon(route, "sequencer", route->sequencer);
        }
    }
    if (route->state == ROUTE_SERVED && has_passed(&route->state_ms, STEADY_MS, turn)) {
        route->backoff_ms = route->give_up_ms = route->hops = 0;
    }
    if (route->link != NULL) {
        lookout_step(route, turn);
    }
    route->session->wants_brokers |=
        (route->state == ROUTE_SEEKING && route->broker == NULL) ||
        (route->state < ROUTE_ANSWERED && route->backoff_ms == BACKOFF_MS_MAX);
}

/* Says what it is waiting for, unless it has been sent round and round. */
static void describe_wait(struct route *route)
{
    if (route->state == ROUTE_ANSWERED && route->sequencer != NULL) {
        note_silence(&route->trouble, "sequencer", route->sequencer);
    } else if (route->state >= ROUTE_ASKING && route->backoff_ms < BACKOFF_MS_MAX) {
        error_set(
            &route->trouble, STATUS_UNAVAILABLE,
            "the broker at %s is not serving; too few brokers, matchers or sequencers may be up",
            route->broker->address.text);
    }
}

/* A server that is alone has only the session's patience: while it is there, it is waited for. */
static void check_patience(struct route *route, struct turn *turn)
{
    const struct session *session = route->session;
    uint64_t patience_ms = MAX(session->patience_ms, route->was_served ? 0 : FIRST_PATIENCE_MS);
    bool is_unserved = route->state < (route->asks_once ? ROUTE_ASKING : ROUTE_SERVED);
    if (session->is_in_cluster && is_unserved &&
        has_passed(&route->give_up_ms, patience_ms, turn)) {
        describe_wait(route);
        session_explain_giving_up(session, &route->trouble);
        route->handler->fail(route->owner, &route->trouble);
    }
}

void routes_resume(struct session *session)
{
    session_stir(session);
    for (struct route *route = roster_first(&session->routes), *next; route != NULL; route = next) {
        next = roster_after(&route->place);
        if (route->state == ROUTE_SEEKING) {
            try_to_open(route);
        }
    }
}

void routes_step(struct session *session, struct turn *turn)
{
    session->wants_brokers = false;
    for (struct route *route = roster_first(&session->routes), *next; route != NULL; route = next) {
        next = roster_after(&route->place);
        advance(route, turn);
        if (route->place.member != NULL) {
            check_patience(route, turn);
        }
    }
}
