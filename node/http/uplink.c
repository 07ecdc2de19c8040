#include "node/http/uplink.h"

#include <errno.h>
#include <sys/random.h>
#include <zmq.h>

#include "proto/base/must.h"

enum {
    SERVER_SILENCE_MS = 16000,
    RENEW_AFTER_MS = 250
};

static void send_frame(void *host, uint64_t peer, const struct frame *frame)
{
    dials_send(host, peer, frame);
}

static void lose(void *owner, uint64_t peer, const struct error *reason)
{
    links_end_peer(((struct uplink *)owner)->session.links, peer, reason);
}

static void receive(void *owner, uint64_t peer, struct slice encoded)
{
    struct uplink *uplink = owner;
    struct frame frame;
    struct error reason;
    if (frame_decode(encoded, &frame, &reason) == STATUS_OK) {
        session_receive(&uplink->session, peer, &frame, uplink->now_ms);
    } else {
        lose(uplink, peer, &reason);
    }
}

/* Every turn ends with a step, and each call has a watcher of its own. */
static void ignore(void *unused)
{
    (void)unused;
}

static void begin(struct uplink *uplink)
{
    struct session *session = &uplink->session;
    session->failure.status = session->loss.status = STATUS_OK;
    session->give_up_ms = uplink->renew_ms = 0;
    session_begin(session, (const char *[]){uplink->seed.text}, 1);
}

static struct address_text find_own_port(const struct settings *settings)
{
    struct address address = settings->listen;
    if (is_wildcard(&address)) {
        snprintf(address.host, sizeof address.host,
                 address_is_ipv6(&address) ? "::1" : "127.0.0.1");
    }
    return address_text(&address);
}

void uplink_open(struct uplink *uplink, struct ev_loop *loop, const struct settings *settings,
                 const struct curve_keys *keys)
{
    *uplink = (struct uplink){.session = {.limits = settings->broker.limits,
                                          .host = {dials_dialler(&uplink->dials), ignore},
                                          .patience_ms = settings->http_timeout_ms,
                                          .watcher = {ignore, NULL}},
                              .dials = {.loop = loop,
                                        .config = {.context = must_have(zmq_ctx_new()),
                                                   .keys = keys,
                                                   .has_proven_keys = true,
                                                   .receive = receive,
                                                   .lose = lose,
                                                   .owner = uplink}},
                              .seed = find_own_port(settings)};
    struct session *session = &uplink->session;
    MUST(getrandom(&session->random, sizeof session->random, 0) == sizeof session->random);
    session->links =
        must_have(links_new(&(struct links_config){.role = ROLE_CLIENT,
                                                   .outlet = {send_frame, &uplink->dials},
                                                   .seed = random_next(&session->random),
                                                   .silence_ms = SERVER_SILENCE_MS}));
    begin(uplink);
}

static void stay_on(void *host, uint64_t peer)
{
    (void)host;
    (void)peer;
}

void uplink_close(struct uplink *uplink)
{
    /* Closing the dials, unlike hanging up, gives their last frames a moment to leave. */
    uplink->session.host.dialler.hang_up = stay_on;
    session_release(&uplink->session);
    dials_close(&uplink->dials);
    links_free(uplink->session.links);
    while (zmq_ctx_term(uplink->dials.config.context) != 0 && errno == EINTR) {
    }
}

void uplink_receive(struct uplink *uplink, uint64_t now_ms)
{
    uplink->now_ms = now_ms;
    dials_poll(&uplink->dials);
}

uint64_t uplink_step(struct uplink *uplink, uint64_t now_ms)
{
    if (uplink->renew_ms != 0 && now_ms >= uplink->renew_ms) {
        begin(uplink);
    }
    uint64_t due_ms = session_step(&uplink->session, now_ms);
    if (uplink->session.failure.status != STATUS_OK) {
        uplink->renew_ms = uplink->renew_ms != 0 ? uplink->renew_ms : now_ms + RENEW_AFTER_MS;
        due_ms = MIN(due_ms, uplink->renew_ms);
    }
    return dials_are_dirty(&uplink->dials) ? now_ms : due_ms;
}

void uplink_end(struct uplink *uplink)
{
    uplink->renew_ms = DEADLINE_NEVER;
    session_fail(&uplink->session, &(struct error){STATUS_UNAVAILABLE, "the server is stopping"});
}
