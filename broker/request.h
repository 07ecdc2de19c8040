/* Administration: each request has a link of its own, and gets one answer in JSON. One that needs
 * the disk or etcd waits in a roster. */
#pragma once

#include "broker/state.h"

/* Who may make a request, and where it is answered. */
struct request_terms {
    unsigned rights; /* A bit for each that will do. With none, any client may. */
    bool is_of_stream;
    bool creates;
    bool is_for_anyone; /* A stream with no leader is seen to by whoever is asked. */
    bool is_local;      /* It is about the node that is asked, and so is never sent on. */
};

MUST_USE enum status request_find_terms(const Wire__Request *request, struct request_terms *terms,
                                        struct error *error);

/* Its terms have been found, and met. */
MUST_USE enum status request_accept(struct broker *broker, struct link *link,
                                    const Wire__Request *request, struct error *error);

/* Answers all that wait with a description of `stream`, or with an empty object if it is NULL. */
void requests_answer(struct roster *waiting, const struct stream *stream);

/* Frees all that wait, and closes their links for `reason`, which may be NULL. */
void requests_fail(struct roster *waiting, const struct error *reason);

/* The same, but they are to ask again. */
void requests_redirect(struct roster *waiting);

void requests_move(struct roster *from, struct roster *to);
void request_wait_in(struct roster *roster, struct link *link);

/* Answers on the link and closes it. Frees `json`. */
void request_answer(struct link *link, char *json);

/* Answers with an empty object once the log, as it now is, has committed. `is_appended_again` says
 * that a record which cannot be written is not lost. */
void request_answer_once_committed(struct stream *stream, struct link *link,
                                   bool is_appended_again);
