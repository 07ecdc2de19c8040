#include "node/http/tailing.h"

#include "node/http/answer.h"
#include "node/http/ask.h"
#include "proto/base/must.h"

#define PIECE_BYTES (32 * KIB)
#define BLOCK_BYTES (8 * KIB) /* One write, to a client of HTTP/1.0, as nginx is by default. */
#define TICK_S 1.0

enum {
    KEEPALIVE_TICKS = 15
};

struct tail {
    struct call *call;
    struct wish wish;
    struct subscription_set set;
    struct sse sse;
    size_t sent; /* Of its text. */
    bool is_announced;
    bool is_over; /* Its text has the last message. */
    bool is_cut_short;
    unsigned quiet_ticks;
    ev_timer tick;
    ev_io hangup;
};

static void subscribe(struct tail *tail)
{
    struct call *call = tail->call;
    subscription_set_open(&tail->set, &call->frontend->uplink.session, call->stream,
                          &tail->wish.start, tail->wish.filters.items, tail->wish.filters.count,
                          call_watcher(call));
    watcher_tell(&tail->set.watcher);
}

/* The client's place is in a stream that is no more. It is told so, and gets all of the new one. */
static void start_over(struct tail *tail, const struct error *reason)
{
    sse_write_failure(&tail->sse, "reset", reason);
    subscription_set_release(&tail->set);
    tail->wish.start = (struct subscriber_start){.kind = WIRE__START__START_FIRST,
                                                 .until_end = tail->wish.start.until_end};
    tail->wish.is_resuming = tail->is_announced = false;
    subscribe(tail);
}

static void write_failure(struct tail *tail, const struct error *reason)
{
    if (reason->status == STATUS_NOT_FOUND) {
        sse_write_deletion(&tail->sse, &tail->set, reason);
    } else {
        sse_write_failure(&tail->sse, "failure", reason);
    }
    tail->is_over = true;
    /* So that curl fails, rather than pass off a part as the whole. */
    tail->is_cut_short = wish_is_finite(&tail->wish) && !call_is_event_source(tail->call);
}

/* False if there is nothing to write. */
static bool write_next(struct tail *tail)
{
    struct subscription_set *set = &tail->set;
    struct arrival arrival;
    struct error error;
    enum status status =
        tail->wish.limit == 0 ? STATUS_END : subscription_set_next(set, &arrival, &error);
    if (status == STATUS_OK) {
        sse_write_event(&tail->sse, set, &arrival);
        tail->wish.limit -= tail->wish.limit != UINT64_MAX;
    } else if (status == STATUS_END) {
        sse_write_end(&tail->sse, set);
        tail->is_over = true;
    } else if (status == STATUS_GAP) {
        if (!subscription_set_is_false_start(set, &arrival)) {
            sse_write_gap(&tail->sse, set, &arrival, &error);
        }
    } else if (status == STATUS_RESET) {
        start_over(tail, &error);
    } else if (status != STATUS_TIMEOUT) {
        write_failure(tail, &error);
    }
    return status != STATUS_TIMEOUT;
}

/* An id goes first, and whenever the position has moved with no match, so that a client never
 * resumes from a place that retention has long since taken. */
static void fill(struct tail *tail)
{
    struct subscription_set *set = &tail->set;
    if (set->is_placed && !tail->is_announced) {
        tail->is_announced = true;
        buffer_append_text(&tail->sse.text, ": subscribed\n" SSE_RETRY);
        sse_write_position(&tail->sse, set);
    }
    while (!tail->is_over && tail->sse.text.size < PIECE_BYTES && write_next(tail)) {
    }
    if (tail->sse.text.size == 0 && tail->quiet_ticks > 0 && tail->is_announced &&
        set->inbox.position != tail->sse.position) {
        sse_write_position(&tail->sse, set);
    } else if (tail->sse.text.size == 0 && tail->quiet_ticks >= KEEPALIVE_TICKS) {
        buffer_append_text(&tail->sse.text, ":\n\n");
    }
    MUST(!tail->sse.text.failed);
}

static ssize_t give_text(void *state, uint64_t offset, char *out, size_t size_max)
{
    (void)offset;
    struct tail *tail = state;
    struct buffer *text = &tail->sse.text;
    if (tail->sent == text->size) {
        buffer_clear(text);
        tail->sent = 0;
        if (tail->is_over) {
            return tail->is_cut_short ? MHD_CONTENT_READER_END_WITH_ERROR
                                      : MHD_CONTENT_READER_END_OF_STREAM;
        }
        fill(tail);
    }
    size_t size = MIN(text->size - tail->sent, size_max);
    if (size == 0) {
        call_suspend(tail->call);
        return 0;
    }
    memcpy(out, text->data + tail->sent, size);
    tail->sent += size;
    tail->quiet_ticks = 0;
    return (ssize_t)size;
}

static void on_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop;
    (void)events;
    struct tail *tail = watcher->data;
    if (++tail->quiet_ticks >= KEEPALIVE_TICKS || tail->set.inbox.position != tail->sse.position) {
        call_resume(tail->call);
    }
}

static void begin_answer(struct tail *tail)
{
    struct call *call = tail->call;
    call_respond(
        call, MHD_HTTP_OK, TYPE_EVENT_STREAM,
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, give_text, tail, NULL));
    call_set_header(call, "X-Accel-Buffering", "no"); /* Or nginx would hold events back. */
    /* As on the node's own port, a reader may pause for as long as it likes. */
    MHD_set_connection_option(call->connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    ev_timer_again(call->frontend->loop, &tail->tick);
}

/* The headers wait until the filters are live, so that a refusal has its own code. */
static void advance(struct call *call)
{
    struct tail *tail = call->state;
    const struct error *failure = &tail->set.failure;
    if (call->response != NULL) {
        call_resume(call);
    } else if (tail->set.is_placed) {
        begin_answer(tail);
    } else if (failure->status == STATUS_RESET && tail->wish.is_resuming) {
        start_over(tail, failure);
    } else if (tail->wish.is_resuming && call_is_event_source(call) &&
               (failure->status == STATUS_LIMIT || failure->status == STATUS_FULL)) {
        /* After a crash, its own old subscriber may hold the last place for a while. */
        call_refuse(call, MHD_HTTP_SERVICE_UNAVAILABLE, failure->status, "%s", failure->message);
    } else if (failure->status != STATUS_OK) {
        call_fail(call, failure);
    }
}

static void abandon(struct call *call, const struct error *reason)
{
    struct tail *tail = call->state;
    if (tail->set.route.session != NULL) {
        subscription_set_abandon(&tail->set, reason);
    }
    call_fail(call, reason);
}

/* libmicrohttpd does not watch a connection that is suspended. A client has nothing to say during
 * its answer, so whatever comes is its leaving. */
static void on_hangup(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    ev_io_stop(loop, watcher);
    call_abandon(watcher->data, &(struct error){STATUS_UNAVAILABLE, "the client has hung up"});
}

static void release(void *state)
{
    struct tail *tail = state;
    struct frontend *frontend = tail->call->frontend;
    ev_timer_stop(frontend->loop, &tail->tick);
    ev_io_stop(frontend->loop, &tail->hangup);
    subscription_set_release(&tail->set);
    sse_release(&tail->sse);
    ARRAY_RELEASE(&tail->wish.filters);
    free(tail);
}

static void subscribe_to_existing(struct call *call, json_t *stream)
{
    (void)stream;
    subscribe(call->state);
}

void tailing_serve(struct call *call)
{
    static const struct task task = {advance, NULL, abandon, release};
    struct tail *tail = call->state = must_allocate(sizeof *tail);
    struct error error;
    call->task = &task;
    tail->call = call;
    ev_timer_init(&tail->tick, on_tick, 0, TICK_S);
    ev_io_init(&tail->hangup, on_hangup, caller_of(call->connection)->descriptor, EV_READ);
    tail->tick.data = tail;
    tail->hangup.data = call;
    if (wish_read(call, &tail->wish, &tail->sse, &error) != STATUS_OK) {
        call_fail(call, &error);
    } else if (tail->wish.has_ended) {
        call_answer(call, MHD_HTTP_NO_CONTENT, NULL, bytes_from_text(""));
    } else if (strcmp(call->method, "HEAD") == 0) {
        begin_answer(tail);
    } else if (call->may_be_foreign) {
        /* Subscribing would make the stream, which a stranger's page must not. */
        ev_io_start(call->frontend->loop, &tail->hangup);
        call_ask(call, "stream-info", call->stream, NULL, subscribe_to_existing);
    } else {
        ev_io_start(call->frontend->loop, &tail->hangup);
        subscribe(tail);
    }
}
