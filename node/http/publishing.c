#include "node/http/publishing.h"

#include "node/http/answer.h"
#include "node/http/backlog.h"
#include "node/http/publishers.h"
#include "node/say.h"
#include "proto/base/must.h"
#include "proto/event/identity.h"

struct publishing {
    struct call *call;
    struct body body;
    const char *id;
    struct publisher *publisher; /* From the first event on, so that a bad body makes no stream. */
    struct backlog backlog;
    bool is_read;       /* To its end, or to a fault. */
    struct error fault; /* The events before it are still published. */
};

static enum status take_event(void *owner, const struct event *event, struct error *error)
{
    struct publishing *publishing = owner;
    struct call *call = publishing->call;
    if (publishing->id[0] != '\0' &&
        !identity_find(event, bytes_from_text(publishing->id), &(struct identity){0})) {
        return FAIL(error, STATUS_INVALID, "the event has no text or number in '%s' for its id",
                    publishing->id);
    }
    if (publishing->publisher == NULL) {
        publishing->publisher = publishers_lend(&call->frontend->publishers, call->stream,
                                                publishing->id, call_watcher(call));
    }
    return backlog_add(&publishing->backlog, &publishing->publisher->outbox, event, error);
}

static void answer(struct publishing *publishing, unsigned code, const struct error *failure)
{
    const struct body *body = &publishing->body;
    struct tally tally = publisher_tally(publishing->publisher);
    json_t *json = failure->status == STATUS_OK ? json_object() : failure_json(failure);
    MUST(json_object_update_new(json, json_pack("{sI sI sI sO sO}", "acknowledged",
                                                (json_int_t)tally.acknowledged, "repeats",
                                                (json_int_t)tally.repeats, "skipped",
                                                (json_int_t)body->skipped_count, "bad_rows",
                                                body->bad_rows, "warnings", body->warnings)) == 0);
    call_answer_json(publishing->call, code, json);
    publishers_take_back(publishing->publisher);
    publishing->publisher = NULL;
}

static void abandon(struct call *call, const struct error *reason)
{
    struct publishing *publishing = call->state;
    const struct outbox *outbox =
        publishing->publisher == NULL ? NULL : &publishing->publisher->outbox;
    struct error failure = *reason;
    if (outbox != NULL && outbox->failure.status == STATUS_OK &&
        outbox->acknowledged < outbox->queued) {
        error_set(&failure, reason->status == STATUS_TIMEOUT ? STATUS_UNCONFIRMED : reason->status,
                  "%s; later events than those acknowledged may be stored too", reason->message);
    }
    if (call->response == NULL) {
        answer(publishing, status_code(failure.status), &failure);
    }
}

static void advance(struct call *call)
{
    struct publishing *publishing = call->state;
    struct error error;
    if (call->response != NULL) {
        return;
    }
    if (call->has_body_ended && !publishing->is_read) {
        publishing->is_read = true;
        publishing->fault.status = body_finish(&publishing->body, &publishing->fault);
    }
    struct outbox *outbox = publishing->publisher == NULL ? NULL : &publishing->publisher->outbox;
    if (outbox != NULL && (backlog_drain(&publishing->backlog, outbox, &error) != STATUS_OK ||
                           ((!publishing->is_read || outbox->acknowledged < outbox->queued) &&
                            failure_give(&outbox->failure, &error) != STATUS_OK))) {
        abandon(call, &error);
    } else if (!publishing->is_read && backlog_is_empty(&publishing->backlog)) {
        call_resume(call);
    } else if (publishing->is_read && (outbox == NULL || outbox->acknowledged == outbox->queued)) {
        enum status status = publishing->fault.status;
        answer(publishing,
               status == STATUS_LIMIT ? MHD_HTTP_CONTENT_TOO_LARGE : status_code(status),
               &publishing->fault);
    }
}

static bool take(struct call *call, struct bytes piece)
{
    struct publishing *publishing = call->state;
    if (publishing->is_read || !backlog_is_empty(&publishing->backlog)) {
        return false;
    }
    publishing->fault.status = body_push(&publishing->body, piece, &publishing->fault);
    if (publishing->fault.status != STATUS_OK) {
        publishing->is_read = true;
        advance(call);
    }
    return true;
}

static void release(void *state)
{
    struct publishing *publishing = state;
    const struct call *call = publishing->call;
    if (publishing->fault.status != STATUS_OK && !call->has_body_ended && !call->is_interrupted) {
        say_warning("an upload to '%s' ended before it could be told: %s", call->stream,
                    publishing->fault.message);
    }
    publishers_take_back(publishing->publisher);
    backlog_release(&publishing->backlog);
    body_release(&publishing->body);
    free(publishing);
}

void publishing_serve(struct call *call)
{
    static const struct task task = {advance, take, abandon, release};
    const char *id = call_parameter(call, "id");
    struct error error;
    if (id != NULL && name_check_path(bytes_from_text(id), &error) != STATUS_OK) {
        error_prefix(&error, "id: ");
        call_fail(call, &error);
        return;
    }
    struct publishing *publishing = must_allocate(sizeof *publishing);
    publishing->call = call;
    publishing->id = id == NULL ? "" : id;
    publishing->body = (struct body){.call = call, .take_event = take_event, .owner = publishing};
    call->task = &task;
    call->state = publishing;
    body_open(&publishing->body);
}
