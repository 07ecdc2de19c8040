#include "node/http/call.h"

#include "node/http/answer.h"
#include "node/http/ask.h"
#include "node/http/endpoints.h"
#include "node/http/interruption.h"
#include "node/http/screen.h"
#include "proto/base/must.h"
#include "proto/base/units.h"

const char *call_header(const struct call *call, const char *name)
{
    return MHD_lookup_connection_value(call->connection, MHD_HEADER_KIND, name);
}

const char *call_parameter(const struct call *call, const char *name)
{
    for (size_t i = call->query.count; i-- > 0;) {
        if (strcmp(call->query.items[i].name, name) == 0) {
            return call->query.items[i].value;
        }
    }
    return NULL;
}

enum status call_switch(const struct call *call, const char *name, bool *is_on, struct error *error)
{
    const char *value = call_parameter(call, name);
    *is_on = value != NULL;
    if (value != NULL && value[0] != '\0' &&
        setting_parse_switch(value, is_on, error) != STATUS_OK) {
        error_prefix(error, "%s: ", name);
        return STATUS_INVALID;
    }
    return STATUS_OK;
}

bool call_may(const struct call *call, unsigned rights, const char *stream)
{
    bool may = !call->frontend->needs_tokens;
    for (enum right right = RIGHT_PUBLISH; right <= RIGHT_ADMIN && call->holder != NULL; right++) {
        may |= (rights & 1U << right) != 0 &&
               holder_may(call->holder, right, bytes_from_text(stream == NULL ? "" : stream));
    }
    return may;
}

void call_stir(struct call *call)
{
    roster_join(&call->frontend->stirred, &call->stirred_place, call);
}

static void stir(void *call)
{
    call_stir(call);
}

struct watcher call_watcher(struct call *call)
{
    return (struct watcher){stir, call};
}

void call_advance(struct call *call)
{
    if (interruption_is_due(call)) {
        interruption_send(call);
    }
    if (call->is_suspended && call->response == NULL) {
        ev_timer_again(call->frontend->loop, &call->patience);
    }
    if (call->inquiry != NULL) {
        inquiry_advance(call);
    } else if (call->task != NULL && call->task->advance != NULL) {
        call->task->advance(call);
    }
}

void call_abandon(struct call *call, const struct error *reason)
{
    inquiry_end(call);
    if (call->task != NULL && call->task->abandon != NULL) {
        call->task->abandon(call, reason);
    } else {
        call_fail(call, reason);
    }
}

void call_suspend(struct call *call)
{
    if (!call->is_suspended) {
        call->is_suspended = true;
        MHD_suspend_connection(call->connection);
        if (call->response == NULL) {
            ev_timer_again(call->frontend->loop, &call->patience);
        }
    }
}

void call_resume(struct call *call)
{
    if (call->is_suspended) {
        call->is_suspended = false;
        call->frontend->is_due = true;
        ev_timer_stop(call->frontend->loop, &call->patience);
        MHD_resume_connection(call->connection);
    }
}

static enum MHD_Result add_parameter(void *owner, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    (void)kind;
    struct call *call = owner;
    MUST(name[0] == '\0' ||
         ARRAY_PUSH(&call->query, (struct parameter_value){name, value == NULL ? "" : value}));
    return MHD_YES;
}

static void lose_patience(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop;
    (void)events;
    call_abandon(watcher->data,
                 &(struct error){STATUS_TIMEOUT, "no broker answered within http-timeout"});
}

static struct call *begin(struct frontend *frontend, struct MHD_Connection *connection,
                          const char *method, const char *path)
{
    struct call *call = must_allocate(sizeof *call);
    *call = (struct call){
        .frontend = frontend, .connection = connection, .method = method, .path = path};
    /* The session gives up first where it can, with a better reason. */
    ev_timer_init(&call->patience, lose_patience, 0,
                  (double)frontend->settings->http_timeout_ms / 1000 + 1);
    call->patience.data = call;
    roster_join(&frontend->calls, &call->place, call);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, call);
    if (screen_call(call) && call->endpoint->streams_body) {
        caller_stop_clock(caller_of(connection));
        call->endpoint->serve(call);
    }
    return call;
}

/* The rest of a body that has been refused is read and dropped. */
static bool take(struct call *call, struct bytes piece)
{
    const struct limits *limits = &call->frontend->settings->broker.limits;
    uint64_t most = 4 * MAX(MAX(limits->event_bytes, limits->filter_bytes), MIB);
    if (call->response != NULL) {
        call_stir(call);
        return true;
    }
    if (call->endpoint->streams_body) {
        return call->task->take(call, piece);
    }
    if (call->body.size + piece.size > most) {
        call_refuse(call, MHD_HTTP_CONTENT_TOO_LARGE, STATUS_LIMIT,
                    "this route takes a body of up to %s, which follows from max-event-size",
                    units_size(most).text);
    } else {
        buffer_append(&call->body, piece);
        MUST(!call->body.failed);
    }
    return true;
}

static void end_body(struct call *call)
{
    call->has_body_ended = true;
    caller_stop_clock(caller_of(call->connection));
    if (call->response == NULL) {
        (call->endpoint->streams_body ? call_advance : call->endpoint->serve)(call);
    }
}

enum MHD_Result call_handle(void *frontend, struct MHD_Connection *connection, const char *path,
                            const char *method, const char *version, const char *piece,
                            size_t *piece_size, void **context)
{
    (void)version;
    struct call *call = *context;
    if (call == NULL) {
        *context = call = begin(frontend, connection, method, path);
        /* An answer now closes the connection, which loses it if a body is on its way. */
        bool is_early = call->response != NULL && call_header(call, "Expect") != NULL;
        return is_early ? MHD_queue_response(connection, call->code, call->response) : MHD_YES;
    }
    if (*piece_size > 0) {
        call->has_body_begun = true;
        if (!call->is_suspended && take(call, bytes_of(piece, *piece_size))) {
            *piece_size = 0;
        } else {
            call_suspend(call);
        }
        return MHD_YES;
    }
    if (!call->has_body_ended) {
        end_body(call);
    }
    if (call->is_interrupted) {
        return MHD_NO;
    }
    if (call->response != NULL) {
        return MHD_queue_response(connection, call->code, call->response);
    }
    call_suspend(call);
    return MHD_YES;
}

void call_complete(void *unused, struct MHD_Connection *connection, void **context,
                   enum MHD_RequestTerminationCode code)
{
    (void)unused;
    (void)code;
    struct call *call = *context;
    caller_start_clock(caller_of(connection));
    /* A stream of events has turned it off. */
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              listener_idle_s(&caller_of(connection)->frontend->listener));
    if (call == NULL) {
        return;
    }
    ev_timer_stop(call->frontend->loop, &call->patience);
    inquiry_end(call);
    if (call->task != NULL && call->task->release != NULL) {
        call->task->release(call->state);
    }
    if (call->response != NULL) {
        MHD_destroy_response(call->response);
    }
    roster_leave(&call->frontend->calls, &call->place);
    roster_leave(&call->frontend->stirred, &call->stirred_place);
    ARRAY_RELEASE(&call->query);
    buffer_release(&call->body);
    buffer_release(&call->failure);
    free(call->stream);
    free(call->subject);
    free(call);
    *context = NULL;
}
