#include "node/http/frontend.h"

#include "client/waiting.h"
#include "node/disk/clock.h"
#include "node/disk/quiet_thread.h"
#include "node/http/call.h"
#include "node/http/screen.h"
#include "node/say.h"
#include "proto/base/must.h"

/* Once it is told to close: for the last acknowledgements to come, and the last answers to go. */
enum {
    LAST_FRAMES_MS = 200,
    LAST_ANSWERS_MS = 1000
};

static void adopt_rules(struct frontend *frontend, struct rules *rules)
{
    if (rules == NULL) {
        return;
    }
    rules_release(&frontend->rules);
    frontend->rules = *rules;
    free(rules);
    for (struct call *call = roster_first(&frontend->calls); call != NULL;
         call = roster_after(&call->place)) {
        screen_again(call);
    }
}

static void read_mail(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)loop;
    (void)events;
    struct frontend *frontend = watcher->data;
    adopt_rules(frontend, atomic_exchange(&frontend->new_rules, NULL));
    if (frontend->must_close && frontend->closing_ms == 0) {
        frontend->closing_ms = steady_ms();
    }
}

/* Returns when to look again. */
static uint64_t wind_down(struct frontend *frontend, uint64_t now_ms)
{
    if (frontend->calls.count == 0 || now_ms >= frontend->closing_ms + LAST_ANSWERS_MS) {
        ev_break(frontend->loop, EVBREAK_ALL);
        return now_ms;
    }
    if (now_ms < frontend->closing_ms + LAST_FRAMES_MS &&
        session_is_connected(&frontend->uplink.session)) {
        return frontend->closing_ms + LAST_FRAMES_MS;
    }
    uplink_end(&frontend->uplink);
    return frontend->closing_ms + LAST_ANSWERS_MS;
}

static void take_turn(struct ev_loop *loop, ev_prepare *watcher, int events)
{
    (void)events;
    struct frontend *frontend = watcher->data;
    uint64_t now_ms = steady_ms();
    uplink_receive(&frontend->uplink, now_ms);
    for (size_t left = frontend->stirred.count; left > 0 && frontend->stirred.count > 0; left--) {
        call_advance(roster_take(&frontend->stirred));
    }
    frontend->is_due = false;
    uint64_t listener_ms = listener_run(&frontend->listener, now_ms);
    uint64_t closing_ms = frontend->closing_ms == 0 ? DEADLINE_NEVER : wind_down(frontend, now_ms);
    uint64_t uplink_ms = uplink_step(&frontend->uplink, now_ms);
    bool is_due = frontend->is_due || frontend->stirred.count > 0;
    alarm_set(&frontend->alarm, loop,
              is_due ? now_ms : MIN(MIN(listener_ms, closing_ms), uplink_ms), now_ms);
}

static void *run(void *argument)
{
    struct frontend *frontend = argument;
    if (frontend->settings->name[0] != '\0') {
        say_as(frontend->settings->name);
    }
    ev_now_update(frontend->loop);
    ev_run(frontend->loop, 0);
    /* libmicrohttpd will not stop while a connection is suspended. */
    for (struct call *call = roster_first(&frontend->calls); call != NULL;
         call = roster_after(&call->place)) {
        call_resume(call);
    }
    listener_close(&frontend->listener);
    publishers_release(&frontend->publishers);
    uplink_close(&frontend->uplink);
    return NULL;
}

static void note_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop;
    (void)events;
    ((struct frontend *)watcher->data)->is_due = true;
}

static void watch(struct frontend *frontend)
{
    alarm_init(&frontend->alarm);
    ev_io_init(&frontend->readable, note_readable, listener_descriptor(&frontend->listener),
               EV_READ);
    ev_prepare_init(&frontend->before_wait, take_turn);
    ev_async_init(&frontend->mail, read_mail);
    frontend->readable.data = frontend->before_wait.data = frontend->mail.data = frontend;
    ev_io_start(frontend->loop, &frontend->readable);
    ev_prepare_start(frontend->loop, &frontend->before_wait);
    ev_async_start(frontend->loop, &frontend->mail);
}

enum status frontend_open(const struct settings *settings, const struct curve_keys *keys,
                          const struct rules *rules, struct frontend **frontend,
                          struct error *error)
{
    if (settings->http.host[0] == '\0') {
        return STATUS_OK;
    }
    struct frontend *made = must_allocate(sizeof *made);
    made->settings = settings;
    made->counts.started_unix_ns = read_clock_ns(CLOCK_REALTIME);
    made->needs_tokens = keys != NULL;
    made->obstacle = "the node is starting";
    enum status status = listener_open(&made->listener, made, error);
    if (status != STATUS_OK) {
        free(made);
        if (status == STATUS_CONFLICT && !settings->is_http_named) {
            say_warning("serving no HTTP: %s", error->message);
            return STATUS_OK;
        }
        return status;
    }
    made->loop = must_have(ev_loop_new(EVFLAG_NOENV));
    made->rules = rules_copy(rules);
    made->keys = keys != NULL ? *keys : made->keys;
    uplink_open(&made->uplink, made->loop, settings, keys != NULL ? &made->keys : NULL);
    made->publishers = (struct publishers){.loop = made->loop, .session = &made->uplink.session};
    watch(made);
    MUST(quiet_thread_start(&made->thread, run, made) == 0);
    say_ready("serving HTTP at %s://%s", settings->http_cert[0] != '\0' ? "https" : "http",
              address_text(&made->listener.address).text);
    *frontend = made;
    return STATUS_OK;
}

enum status frontend_check(const struct settings *settings, struct error *error)
{
    return settings->http.host[0] == '\0'
               ? STATUS_OK
               : listener_check(&(struct frontend){.settings = settings}, error);
}

static void discard_rules(struct rules *rules)
{
    if (rules != NULL) {
        rules_release(rules);
    }
    free(rules);
}

void frontend_close(struct frontend *frontend)
{
    if (frontend == NULL) {
        return;
    }
    frontend->must_close = true;
    ev_async_send(frontend->loop, &frontend->mail);
    pthread_join(frontend->thread, NULL);
    discard_rules(frontend->new_rules);
    rules_release(&frontend->rules);
    ev_loop_destroy(frontend->loop);
    ARRAY_RELEASE(&frontend->counts.answers);
    free(frontend);
}

void frontend_set_readiness(struct frontend *frontend, const char *obstacle)
{
    if (frontend != NULL) {
        atomic_store_explicit(&frontend->obstacle, obstacle, memory_order_relaxed);
    }
}

void frontend_set_rules(struct frontend *frontend, const struct rules *rules)
{
    if (frontend != NULL) {
        struct rules *copy = must_allocate(sizeof *copy);
        *copy = rules_copy(rules);
        discard_rules(atomic_exchange(&frontend->new_rules, copy));
        ev_async_send(frontend->loop, &frontend->mail);
    }
}
