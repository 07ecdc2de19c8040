/* Administration: each request has a link of its own, and gets one answer in JSON. One that needs
 * the disk or the matcher waits in a roster. */
#pragma once

#include "broker/state.h"

MUST_USE enum status request_accept(struct broker *broker, struct link *link,
                                    const Wire__Request *request, struct error *error);

/* Answers those that asked for the node's status. */
void requests_take_sample(struct broker *broker, const Wire__Sample *sample);

/* Answers all that wait with a description of `stream`, or with an empty object if it is NULL. */
void requests_answer(struct roster *waiting, const struct stream *stream);

/* Frees all that wait, and closes their links for `reason`, which may be NULL. */
void requests_fail(struct roster *waiting, const struct error *reason);

void requests_move(struct roster *from, struct roster *to);

/* Answers on the link and closes it. Frees `json`. */
void request_answer(struct link *link, char *json);
