/* The ways to answer a call. A failure is {"status": "not-found", "error": "message"}. */
#pragma once

#include "node/http/call.h"

#define TYPE_JSON "application/json"
#define TYPE_EVENT_STREAM "text/event-stream"
#define SSE_RETRY "retry: 1000\n"

bool call_is_event_source(const struct call *call);

/* Takes the response, and adds the headers that all have. `type` may be NULL. */
void call_respond(struct call *call, unsigned code, const char *type,
                  struct MHD_Response *response);

/* Copies the body. */
void call_answer(struct call *call, unsigned code, const char *type, struct bytes body);

/* Takes the reference. */
void call_answer_json(struct call *call, unsigned code, json_t *json);

/* Sets a header of the answer that has just been given. */
void call_set_header(struct call *call, const char *name, const char *value);

/* With the code that goes with the status. */
void call_fail(struct call *call, const struct error *error);

PRINTF_LIKE(4)
void call_refuse(struct call *call, unsigned code, enum status status, const char *format, ...);

unsigned status_code(enum status status);
json_t *failure_json(const struct error *error);

/* A string, in which bytes that are not UTF-8 become question marks. */
json_t *message_json(const char *text);

/* Appends it on one line, and takes the reference. */
void buffer_append_json(struct buffer *out, json_t *json);
