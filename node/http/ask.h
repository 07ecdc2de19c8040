/* A call's request to a broker, as seula_request would make it. The frontend has every right there,
 * so the endpoint's own rights must cover what it asks. */
#pragma once

#include "client/options.h"
#include "node/http/call.h"

/* The answer is borrowed. This answers the call, or asks again. */
typedef void answer_taker(struct call *call, json_t *answer);

/* `name` and `options` may be NULL. A failure answers the call. A list called "streams" in the
 * answer keeps only those that the token may see. With a NULL `then`, the answer is the call's. */
void call_ask(struct call *call, const char *command, const char *name,
              const seula_options *options, answer_taker *then);

/* Sets an option of the client library. */
MUST_USE enum status option_set(seula_options *options, const char *name, const char *value,
                                struct error *error);

/* For call.c. The second accepts a call that is asking nothing. */
void inquiry_advance(struct call *call);
void inquiry_end(struct call *call);
