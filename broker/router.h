/* Sees to it that a client's question about a stream is answered by the stream's leader, and that
 * the answer is true.
 *
 * A leader holds no lease, so it may have been deposed and not know. It can then commit nothing,
 * but it could refuse a client for what is only its own ignorance. So a refusal waits until etcd
 * has confirmed that the charter is as the broker thinks. */
#pragma once

#include "broker/state.h"

/* The stream's leader, or the broker that would make it. NULL if there is none just now. */
struct site *router_guess(const struct broker *broker, struct bytes name);

/* STATUS_OK if this broker is to answer. STATUS_END if the client has been sent on, and the link is
 * closed. Unless `creation` is NULL, a stream that does not exist is made with those settings. */
MUST_USE enum status router_admit(struct broker *broker, struct link *link, struct bytes name,
                                  const Wire__Settings *creation, struct error *error);

/* Answers Moved and closes the link. `site` may be NULL. */
void router_send_on(struct link *link, const struct site *site);

/* Answers Locate. */
void router_locate(const struct broker *broker, struct link *link, struct bytes name);

/* Takes a link that is to be refused. False if that needs no confirming. */
bool router_confirm(struct broker *broker, struct link *link, struct bytes name,
                    const struct error *refusal);

/* Deletes a stream's charter, and answers once the mirror shows that. */
void router_delete(struct broker *broker, struct link *link, const struct charter *charter);

void router_take_answer(struct broker *broker, uint64_t ticket, enum store_outcome outcome);
void router_advance(struct broker *broker);
void router_release(struct broker *broker);
