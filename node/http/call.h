/* One HTTP request, from its headers to the end of its answer.
 *
 * An endpoint's `serve` gets a call that has passed the screen. It answers at once, or asks a
 * broker (ask.h), or sets a task that is advanced when something happens. A call that has no
 * answer is suspended. Only its first answer counts. */
#pragma once

#include <jansson.h>

#include "node/http/state.h"
#include "proto/base/stream_name.h"

struct call;

/* Any of these may be NULL. */
struct task {
    /* Its watcher was told, or the body has ended. */
    void (*advance)(struct call *call);
    /* Takes a piece of a streamed body. If false, it is offered again after call_resume. */
    bool (*take)(struct call *call, struct bytes piece);
    /* It must stop, and say why. By default that is call_fail. */
    void (*abandon)(struct call *call, const struct error *reason);
    void (*release)(void *state);
};

struct parameter_value {
    const char *name;
    const char *value;
};

struct call {
    struct frontend *frontend;
    struct MHD_Connection *connection;
    const char *method;
    const char *path;
    ARRAY(struct parameter_value) query;
    const struct endpoint *endpoint;
    char *stream;       /* What stands for {stream} in the endpoint's path, or NULL. */
    char *subject;      /* The same, for its other part in braces. */
    struct buffer body; /* Whole, unless the endpoint streams it. */

    struct token_hash token;
    const struct holder *holder; /* NULL if it needs no token. */
    const char *origin;          /* Another one, which may read the answer; or NULL. */
    bool may_be_foreign;         /* It is from a browser that does not say for which page. */

    const struct task *task;
    void *state; /* The task's. */
    struct inquiry *inquiry;

    struct MHD_Response *response;
    unsigned code;
    struct buffer failure; /* The text of one that came before the body had ended. */
    bool has_body_begun;
    bool has_body_ended;
    bool is_interrupted; /* That failure has been sent. */
    bool is_suspended;
    ev_timer patience; /* It runs while the call is suspended with no answer and no news. */
    struct roster_place place;
    struct roster_place stirred_place;
};

/* Each is NULL if there is none. Of a repeated parameter it gives the last. */
const char *call_header(const struct call *call, const char *name);
const char *call_parameter(const struct call *call, const char *name);

/* A parameter that is true or false. With no value it is true, and if absent false. */
MUST_USE enum status call_switch(const struct call *call, const char *name, bool *is_on,
                                 struct error *error);

/* Whether its token has any of these rights, a bit for each. NULL stands for the whole cluster. */
bool call_may(const struct call *call, unsigned rights, const char *stream);

/* Each has the call advanced in the frontend's next turn: now, or when it is told. */
void call_stir(struct call *call);
struct watcher call_watcher(struct call *call);
void call_advance(struct call *call);
void call_abandon(struct call *call, const struct error *reason);

void call_suspend(struct call *call);
void call_resume(struct call *call);

/* For libmicrohttpd. */
enum MHD_Result call_handle(void *frontend, struct MHD_Connection *connection, const char *path,
                            const char *method, const char *version, const char *piece,
                            size_t *piece_size, void **context);
void call_complete(void *unused, struct MHD_Connection *connection, void **context,
                   enum MHD_RequestTerminationCode code);
