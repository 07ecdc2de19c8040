/* The session: which member, the token, the lease, and what the operator is told. */
#include "node/etcd/session.h"
#include "proto/base/must.h"
#include "proto/formats/text.h"

enum {
    TIMEOUT_MS_LEAST = 250,
    TIMEOUT_MS_MOST = 4000,
    PASSWORD_MS = 2000, /* etcd is slow to check one, on purpose. */
    LEASE_S = 5,
    RENEW_MS = 500, /* This is also how a frozen member is noticed. */
    REST_MS = 100,
    REFUSED_REST_MS = 1000,
    GRACE_MS = 3000 /* Longer than an election. */
};

static void start_timer(struct etcd *etcd, ev_timer *timer, long after_ms)
{
    ev_timer_stop(etcd->config.loop, timer);
    ev_timer_set(timer, (double)after_ms / 1000, 0);
    ev_timer_start(etcd->config.loop, timer);
}

static void tell_operator(const struct etcd *etcd, enum severity severity, const char *news,
                          const char *detail)
{
    struct error line;
    error_set(&line, STATUS_OK, "%s%s", news, detail);
    etcd->config.notify(etcd->config.owner, severity, line.message);
}

json_t *session_key(const struct etcd *etcd, const char *key)
{
    struct buffer whole = {0};
    buffer_append(&whole, buffer_bytes(&etcd->prefix));
    buffer_append_text(&whole, key);
    MUST(!whole.failed);
    json_t *field = field_of_bytes(buffer_bytes(&whole));
    buffer_release(&whole);
    return field;
}

void session_stop(struct etcd *etcd)
{
    etcd->phase = PHASE_STOPPED;
    gateway_cancel(&etcd->gateway);
    ev_timer_stop(etcd->config.loop, &etcd->pace);
    ev_timer_stop(etcd->config.loop, &etcd->grace);
}

static void say_absent(struct etcd *etcd)
{
    if (!etcd->has_said_absent) {
        etcd->has_said_absent = true;
        tell_operator(etcd, SEVERITY_WARNING, "waiting for etcd at ", etcd->problem.message);
    }
}

static void on_grace(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop;
    (void)events;
    struct etcd *etcd = watcher->data;
    etcd->is_reachable = false;
    etcd->listener.set_reach(etcd->listener.owner, false);
    say_absent(etcd);
}

static void report(struct etcd *etcd, enum trouble trouble, const char *cause)
{
    error_set(&etcd->problem, STATUS_UNAVAILABLE, "%s: %s", etcd->gateway.url, cause);
    if (trouble == TROUBLE_REFUSED && strcmp(cause, etcd->said_refusal.message) != 0) {
        error_set(&etcd->said_refusal, STATUS_DENIED, "%s", cause);
        tell_operator(etcd, SEVERITY_ERROR, "cannot use etcd at ", etcd->problem.message);
        etcd->has_said_absent = true;
    }
    if (!etcd->is_reachable && etcd->failures >= etcd->members.urls.count) {
        say_absent(etcd);
    } else if (etcd->is_reachable && !ev_is_active(&etcd->grace)) {
        start_timer(etcd, &etcd->grace, GRACE_MS);
    }
}

void session_give_up(void *self, enum trouble trouble, const char *cause)
{
    struct etcd *etcd = self;
    size_t member_count = etcd->members.urls.count;
    if (etcd->phase == PHASE_LOGGING_IN && strstr(cause, "authentication is not enabled") != NULL) {
        mirror_read(etcd);
        return;
    }
    if (etcd->members.password != NULL && strstr(cause, "user name is empty") != NULL) {
        trouble = TROUBLE_STALE; /* Authentication has been enabled since. */
    }
    etcd->phase = PHASE_RESTING;
    etcd->failures++;
    gateway_cancel(&etcd->gateway);
    report(etcd, trouble, cause);
    changes_give_up(etcd, etcd->is_reachable ? etcd->sent_count : etcd->changes.count);

    if (trouble == TROUBLE_STALE || trouble == TROUBLE_REFUSED) {
        free(etcd->gateway.token);
        etcd->gateway.token = NULL;
    }
    /* If every member is slow, it may be the network or their disks. */
    if (trouble == TROUBLE_SLOW && ++etcd->timeouts > member_count) {
        etcd->timeouts = 0;
        etcd->timeout_ms = MIN(2 * etcd->timeout_ms, TIMEOUT_MS_MOST);
    }
    etcd->member = (etcd->member + (trouble != TROUBLE_STALE)) % member_count;
    long rest_ms = trouble == TROUBLE_REFUSED ? REFUSED_REST_MS : REST_MS;
    start_timer(etcd, &etcd->pace, etcd->failures <= member_count ? 0 : rest_ms);
}

static void take_token(void *self, const json_t *reply)
{
    struct etcd *etcd = self;
    etcd->gateway.token = must_have(strdup(field_text(reply, "token")));
    mirror_read(etcd);
}

static void begin(struct etcd *etcd)
{
    etcd->gateway.url = etcd->members.urls.items[etcd->member];
    if (etcd->members.password == NULL || etcd->gateway.token != NULL) {
        mirror_read(etcd);
        return;
    }
    etcd->phase = PHASE_LOGGING_IN;
    gateway_post(&etcd->gateway, LANE_SESSION, "auth/authenticate",
                 json_pack("{ss ss}", "name", etcd->config.settings->user, "password",
                           etcd->members.password),
                 etcd->timeout_ms + PASSWORD_MS, take_token);
}

static void become_live(struct etcd *etcd)
{
    etcd->phase = PHASE_LIVE;
    ev_timer_stop(etcd->config.loop, &etcd->grace);
    if (etcd->has_said_absent || !etcd->is_reachable) {
        tell_operator(etcd, SEVERITY_INFO, "reached etcd at ", etcd->gateway.url);
    }
    etcd->has_said_absent = false;
    etcd->is_reachable = true;
    etcd->listener.set_reach(etcd->listener.owner, true);
    changes_send(etcd);
}

static void renew(struct etcd *etcd);

/* A lease that has lapsed is renewed without complaint, but for no time. */
static void take_lease(void *self, const json_t *reply)
{
    struct etcd *etcd = self;
    etcd->lease = field_number(reply, "TTL") == 0 ? 0 : field_number(reply, "ID");
    if (etcd->lease == 0) {
        etcd->phase = PHASE_WATCHING;
        renew(etcd);
        return;
    }
    start_timer(etcd, &etcd->pace, RENEW_MS);
    if (etcd->phase != PHASE_LIVE) {
        become_live(etcd);
    } else {
        etcd->failures = 0;
        etcd->timeout_ms = MAX(etcd->timeout_ms - etcd->timeout_ms / 64, TIMEOUT_MS_LEAST);
    }
}

static json_t *name_lease(const struct etcd *etcd)
{
    return json_pack("{so}", "ID", field_of_number(etcd->lease));
}

static void renew(struct etcd *etcd)
{
    bool has_lease = etcd->lease != 0;
    gateway_post(&etcd->gateway, LANE_SESSION, has_lease ? "lease/keepalive" : "lease/grant",
                 has_lease ? name_lease(etcd) : json_pack("{si}", "TTL", LEASE_S), etcd->timeout_ms,
                 take_lease);
}

void session_await_watch(struct etcd *etcd)
{
    start_timer(etcd, &etcd->pace, etcd->timeout_ms);
}

void session_watch_opened(struct etcd *etcd)
{
    etcd->phase = PHASE_WATCHING;
    ev_timer_stop(etcd->config.loop, &etcd->pace);
    renew(etcd);
}

static void on_pace(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop;
    (void)events;
    struct etcd *etcd = watcher->data;
    if (etcd->phase == PHASE_RESTING) {
        begin(etcd);
    } else if (etcd->phase == PHASE_READING) {
        session_give_up(etcd, TROUBLE_SLOW, "the watch did not open");
    } else {
        renew(etcd);
    }
}

enum status etcd_new(const struct etcd_config *config, struct etcd **etcd, struct error *error)
{
    struct etcd *made = must_allocate(sizeof *made);
    made->config = *config;
    made->timeout_ms = TIMEOUT_MS_LEAST;
    made->gateway =
        (struct gateway){.settings = config->settings, .failed = session_give_up, .owner = made};
    gateway_open(&made->gateway, config->loop);
    changes_open(made);
    ev_timer_init(&made->pace, on_pace, 0, 0);
    ev_timer_init(&made->grace, on_grace, 0, 0);
    made->pace.data = made->grace.data = made;
    struct bytes prefix = bytes_from_text(config->settings->prefix);
    text_take_last(&prefix, "/");
    buffer_print(&made->prefix, "%.*s/", BYTES_PRINT(prefix));
    MUST(!made->prefix.failed);

    enum status status = members_read(config->settings, &made->members, error);
    if (status != STATUS_OK) {
        etcd_free(made);
        return status;
    }
    *etcd = made;
    return STATUS_OK;
}

void etcd_start(struct etcd *etcd, struct store_listener listener)
{
    etcd->listener = listener;
    start_timer(etcd, &etcd->pace, 0);
}

void etcd_free(struct etcd *etcd)
{
    if (etcd == NULL) {
        return;
    }
    if (etcd->lease != 0 && etcd->is_reachable && etcd->phase != PHASE_STOPPED) {
        gateway_post_last(&etcd->gateway, "lease/revoke", name_lease(etcd), 2 * etcd->timeout_ms);
    }
    session_stop(etcd);
    changes_close(etcd);
    gateway_close(&etcd->gateway);
    members_release(&etcd->members);
    buffer_release(&etcd->prefix);
    json_decref(etcd->reading);
    free(etcd);
}
