/* A pass sends a stream's committed records to the matcher, window by window, and stays only a few
 * windows ahead of the sequencer.
 *
 *         done              sent           committed
 *     ------| ahead, up to 4 |   waiting   |
 *           |<---------- the backlog ----->| */
#pragma once

#include "broker/state.h"

/* It begins at the end of the log, with the filters that the stream has there. */
void pass_begin(struct stream *stream);

/* Tells the other roles to drop the stream, if they have it. It may be called again. */
void pass_end(struct stream *stream, const struct error *reason);

/* Sends what may go. */
void pass_advance(struct stream *stream);

void pass_take_progress(struct broker *broker, const Wire__Progress *progress);

/* Whether publishers must wait for it. */
bool pass_is_behind(const struct stream *stream);
