#include "broker/request.h"

#include "broker/report.h"
#include "broker/router.h"
#include "broker/waiter.h"
#include "proto/base/must.h"

struct request {
    struct link *link;
    struct roster *roster;
    struct roster_place place;
};

void request_answer(struct link *link, char *json)
{
    link_answer(link, json);
    free(json);
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct request *request = owner;
    roster_leave(request->roster, &request->place);
    free(request);
}

void request_wait_in(struct roster *roster, struct link *link)
{
    static const struct link_handler handler = {link_receive_nothing, NULL, ended};
    struct request *request = must_allocate(sizeof *request);
    *request = (struct request){.link = link, .roster = roster};
    roster_join(roster, &request->place, request);
    link_adopt(link, &handler, request, 0);
}

void requests_answer(struct roster *waiting, const struct stream *stream)
{
    for (struct request *request; (request = roster_take(waiting)) != NULL;) {
        request_answer(request->link,
                       stream == NULL ? must_have(strdup("{}")) : report_stream(stream));
        free(request);
    }
}

void requests_fail(struct roster *waiting, const struct error *reason)
{
    for (struct request *request; (request = roster_take(waiting)) != NULL;) {
        link_close(request->link, reason);
        free(request);
    }
}

void requests_move(struct roster *from, struct roster *to)
{
    for (struct request *request; (request = roster_take(from)) != NULL;) {
        request->roster = to;
        roster_join(to, &request->place, request);
    }
}

void requests_redirect(struct roster *waiting)
{
    for (struct request *request; (request = roster_take(waiting)) != NULL;) {
        router_send_on(request->link, NULL);
        free(request);
    }
}

struct promise {
    struct stream *stream;
    struct link *link;
    bool is_appended_again;
    struct waiter waiter;
};

static void keep_promise(void *owner, const struct error *failure)
{
    struct promise *promise = owner;
    if (failure != NULL && promise->is_appended_again && promise->stream->is_open) {
        waiter_begin(&promise->waiter, promise->stream);
        return;
    }
    if (failure == NULL) {
        request_answer(promise->link, must_have(strdup("{}")));
    } else {
        link_close(promise->link, failure);
    }
    free(promise);
}

static void forsake_promise(void *owner, const struct error *reason)
{
    (void)reason;
    struct promise *promise = owner;
    waiter_cancel(&promise->waiter, promise->stream);
    free(promise);
}

void request_answer_once_committed(struct stream *stream, struct link *link, bool is_appended_again)
{
    static const struct link_handler handler = {link_receive_nothing, NULL, forsake_promise};
    struct promise *promise = must_allocate(sizeof *promise);
    *promise =
        (struct promise){stream, link, is_appended_again, {.done = keep_promise, .owner = promise}};
    link_adopt(link, &handler, promise, 0);
    waiter_begin(&promise->waiter, stream);
}
