/* What the commands that drive a running server share. They use it through libseula alone. */
#pragma once

#include <jansson.h>

#include "client/include/seula.h"
#include "proto/event/event.h"

/* Long enough that only a fault reaches it. */
enum {
    PATIENCE_MS = 100000
};

struct target {
    const char *server;
    const char *stream;
};

/* A connection, with what one thread needs to use it. */
struct caller {
    const char *stream;
    seula_client *client;
    seula_options *options;
    seula_event *event;
    seula_error *error;
};

/* No figure is worth having after a failure, so these end the process with a message. */
_Noreturn PRINTF_LIKE(1) void caller_give_up(const char *format, ...);
void caller_check(const struct caller *caller, seula_status status);

struct caller caller_open(const struct target *target);
void caller_close(struct caller *caller);
void caller_set(struct caller *caller, const char *option, const char *value);
seula_publisher *caller_publisher(struct caller *caller);
seula_subscriber *caller_subscriber(struct caller *caller, const char *filter);
seula_subscriber *caller_subscriber_of(struct caller *caller, const char *const *filters,
                                       size_t count);

/* The answer to a request. `name` and `options` may be NULL. */
json_t *caller_ask(struct caller *caller, const char *command, const char *name,
                   const seula_options *options);

/* Makes this the caller's event. */
void caller_load(struct caller *caller, const struct event *event);

/* Attributes of the caller's event. */
void caller_put(struct caller *caller, const char *name, uint64_t value);
uint64_t caller_get(const struct caller *caller, const char *name);
