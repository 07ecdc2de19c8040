#include "client/core/session.h"

#include "client/core/route.h"

enum {
    ERRANDS_AFTER_MS = 50
};

static void wake(const struct session *session)
{
    session->host.wake(session->host.dialler.host);
}

void session_stir(struct session *session)
{
    if (session->routes_ms != 0) {
        session->routes_ms = 0;
        wake(session);
    }
}

void session_begin(struct session *session, const char *const *seeds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct contact *seed =
            contacts_reach(session, bytes_from_text(seeds[i]), &session->failure);
        if (seed != NULL) {
            seed->is_seed = true;
        }
    }
    wake(session);
}

void session_release(struct session *session)
{
    contacts_release(session);
}

void session_receive(struct session *session, uint64_t peer, const struct frame *frame,
                     uint64_t now_ms)
{
    contacts_hear(session, peer, now_ms);
    links_receive(session->links, peer, frame);
}

void session_explain_giving_up(const struct session *session, struct error *reason)
{
    struct error cause = *reason;
    error_set(reason, STATUS_UNAVAILABLE, "%s; gave up after reconnect-timeout (%g s)",
              cause.message, (double)session->patience_ms / 1000);
}

void session_fail(struct session *session, const struct error *reason)
{
    if (session->failure.status == STATUS_OK) {
        session->failure = *reason;
    }
    for (struct route *route; (route = roster_first(&session->routes)) != NULL;) {
        route->handler->fail(route->owner, &session->failure);
    }
    watcher_tell(&session->watcher);
}

static void check_patience(struct session *session, struct turn *turn)
{
    if (!session_is_connected(session) && session->loss.status != STATUS_OK &&
        has_passed(&session->give_up_ms, session->patience_ms, turn)) {
        session->failure = session->loss;
        session_explain_giving_up(session, &session->failure);
    }
}

static void run_errands(struct session *session, struct turn *turn)
{
    if (session->errands_ms != 0 && turn->now_ms >= session->errands_ms) {
        session->errands_ms = 0;
        for (size_t left = session->errands.count; left > 0 && session->errands.count > 0; left--) {
            struct errand *errand = roster_take(&session->errands);
            errand->run(errand->owner);
        }
    }
    if (session->errands.count > 0) {
        has_passed(&session->errands_ms, ERRANDS_AFTER_MS, turn);
    }
}

/* A route that changes its state stirs the session, and is looked at again. */
static void step_routes(struct session *session, uint64_t now_ms)
{
    while (session->routes_ms <= now_ms) {
        struct turn own = {now_ms, DEADLINE_NEVER};
        session->routes_ms = DEADLINE_NEVER;
        routes_step(session, &own);
        session->routes_ms = MIN(session->routes_ms, own.due_ms);
    }
}

uint64_t session_step(struct session *session, uint64_t now_ms)
{
    struct turn turn = {now_ms, DEADLINE_NEVER};
    links_step(session->links, now_ms);
    if (session->failure.status == STATUS_OK) {
        check_patience(session, &turn);
    }
    if (session->failure.status != STATUS_OK) {
        session_fail(session, &session->failure);
        contacts_release(session);
        session->routes_ms = DEADLINE_NEVER;
    } else {
        contacts_review(session, &turn);
        step_routes(session, now_ms);
        contacts_tend(session, &turn);
        run_errands(session, &turn);
        turn.due_ms = MIN(turn.due_ms, MAX(session->routes_ms, now_ms));
    }
    /* Again, for the links that have just been opened. */
    uint64_t tick_ms = links_step(session->links, now_ms);
    return MIN(turn.due_ms, tick_ms);
}

void session_put_off(struct session *session, struct errand *errand)
{
    if (session->errands.count == 0) {
        wake(session);
    }
    roster_join(&session->errands, &errand->place, errand);
}

void session_cancel(struct session *session, struct errand *errand)
{
    roster_leave(&session->errands, &errand->place);
}

void link_close_for_good(struct link *link)
{
    link_close(link, &(struct error){STATUS_END, "the client has closed it"});
}
