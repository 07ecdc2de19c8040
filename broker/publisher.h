/* A publisher, as its broker sees it. Each batch is checked once, here, and becomes one record. It
 * is acknowledged when that commits, and its credit then comes back unless the pass is behind. */
#pragma once

#include "broker/state.h"

MUST_USE enum status publisher_accept(struct broker *broker, struct link *link,
                                      const Wire__OpenPublisher *open, struct error *error);

/* Each takes one of a publisher's records. */
void publisher_commit(struct stream *stream, const struct record *record);
void publisher_lose(struct stream *stream, const struct record *record, const struct error *reason);

/* Answers for the batches that have just committed, once for each publisher. */
void publishers_acknowledge(struct stream *stream);

/* Returns the credit that was held back, unless the pass is still behind. */
void publishers_unthrottle(struct stream *stream);

/* Frees them all, and tells them unless `reason` is NULL. It logs nothing. */
void publishers_end(struct stream *stream, const struct error *reason);
