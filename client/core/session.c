#include "client/core/session.h"

#include "client/core/exchange.h"

enum {
    ERRANDS_AFTER_MS = 50,
    GREET_EVERY_MS = 100
};

static void wake(const struct session *session)
{
    session->host.wake(session->host.host);
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct session *session = owner;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_WELCOME) {
        return link_refuse(message, error);
    }
    session->limits = limits_of_welcome(message->envelope->welcome);
    if (!session->is_connected) {
        session->is_connected = true;
        session->give_up_ms = 0;
        session->errands_ms = 1;
        wake(session);
        watcher_tell(&session->watcher);
    }
    return STATUS_OK;
}

static void ended(void *owner, const struct error *reason)
{
    struct session *session = owner;
    session->greeting = NULL;
    session->is_connected = false;
    session->loss = *reason;
    wake(session);
}

static void greet(struct session *session)
{
    static const struct link_handler handler = {receive, NULL, ended};
    session->greeting =
        links_open(session->links, session->peer, ROLE_BROKER, ENVELOPE(HELLO, Hello, hello, ));
    if (session->greeting == NULL) {
        ended(session, &(struct error){STATUS_NO_MEMORY, "out of memory"});
    } else {
        link_adopt(session->greeting, &handler, session, 0);
    }
}

void session_begin(struct session *session)
{
    session->is_connected = true;
    greet(session);
}

void session_release(struct session *session)
{
    link_close(session->greeting, NULL);
    session->greeting = NULL;
}

static void give_up(struct session *session)
{
    session->failure = session->loss;
    if (session->loss.status != STATUS_PROTOCOL) {
        error_set(&session->failure, STATUS_UNAVAILABLE,
                  "%s; gave up after reconnect-timeout (%g s)", session->loss.message,
                  (double)session->patience_ms / 1000);
    }
    session_release(session);
    links_end_peer(session->links, session->peer, &session->failure);
    watcher_tell(&session->watcher);
}

static uint64_t reconnect(struct session *session, uint64_t now_ms)
{
    if (session->give_up_ms == 0) {
        session->give_up_ms = now_ms + MIN(session->patience_ms, DEADLINE_NEVER - now_ms);
    }
    if (now_ms >= session->give_up_ms || session->loss.status == STATUS_PROTOCOL) {
        give_up(session);
        return DEADLINE_NEVER;
    }
    if (session->greeting == NULL && now_ms >= session->greet_ms) {
        /* A connection that has gone silent may never be seen to break. */
        links_end_peer(session->links, session->peer,
                       &(struct error){STATUS_UNAVAILABLE, "the connection was lost"});
        session->host.redial(session->host.host);
        session->greet_ms = now_ms + GREET_EVERY_MS;
        greet(session);
    }
    return MIN(session->give_up_ms, session->greeting == NULL ? session->greet_ms : DEADLINE_NEVER);
}

static uint64_t run_errands(struct session *session, uint64_t now_ms)
{
    if (session->errands_ms != 0 && now_ms >= session->errands_ms) {
        session->errands_ms = 0;
        for (size_t left = session->errands.count; left > 0 && session->errands.count > 0; left--) {
            struct errand *errand = roster_take(&session->errands);
            errand->run(errand->owner);
        }
    }
    if (session->errands_ms == 0 && session->errands.count > 0) {
        session->errands_ms = now_ms + ERRANDS_AFTER_MS;
    }
    return session->errands_ms == 0 ? DEADLINE_NEVER : session->errands_ms;
}

uint64_t session_step(struct session *session, uint64_t now_ms)
{
    links_step(session->links, now_ms);
    uint64_t due_ms = DEADLINE_NEVER;
    if (session->failure.status == STATUS_OK) {
        due_ms = session->is_connected ? run_errands(session, now_ms) : reconnect(session, now_ms);
    }
    while (session->failure.status != STATUS_OK && session->errands.count > 0) {
        struct errand *errand = roster_take(&session->errands);
        errand->fail(errand->owner, &session->failure);
    }
    /* Again, for the links that have just been opened. */
    uint64_t tick_ms = links_step(session->links, now_ms);
    return MIN(due_ms, tick_ms);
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
