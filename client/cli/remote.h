/* A command's link to the server, which is libseula's, with its failures in our terms. */
#pragma once

#include <jansson.h>

#include "client/cli/arguments.h"
#include "client/include/seula.h"
#include "proto/base/limits.h"

/* A zeroed struct is closed. */
struct remote {
    seula_client *client;
    seula_options *options; /* From the flags. */
    seula_event *event;     /* For the command's own use. */
    seula_error *error;     /* For every call to the library. */
};

/* Checks the flags that are the library's options, and then connects. Close it after a failure
 * too. */
MUST_USE enum status remote_open(struct remote *remote, const struct arguments *arguments,
                                 struct error *error);
void remote_close(struct remote *remote);

/* Takes the result of a call to the library, and fills `error` if that failed. */
MUST_USE enum status remote_check(const struct remote *remote, seula_status result,
                                  struct error *error);

MUST_USE enum status remote_set(struct remote *remote, const char *option, const char *value,
                                struct error *error);

/* seula_request, with the answer parsed unless `answer` is NULL. The caller frees it with
 * json_decref. */
MUST_USE enum status remote_ask(struct remote *remote, const char *request, const char *stream,
                                json_t **answer, struct error *error);

/* For what a command can do without. NULL on any failure, or if the answer takes over a second,
 * a limit that then holds for later requests too. */
json_t *remote_ask_briefly(struct remote *remote, const char *request, const char *stream);

MUST_USE enum status remote_limits(struct remote *remote, struct limits *limits,
                                   struct error *error);

/* Whether an object in an answer has this text under this key. */
static inline bool member_is(const json_t *object, const char *key, const char *text)
{
    const char *value = json_string_value(json_object_get(object, key));
    return value != NULL && strcmp(value, text) == 0;
}

/* A filter's place among those that `sub` was given, which a swap does not disturb. */
static inline uint32_t filter_number(uint64_t id)
{
    return (uint32_t)id;
}
