/* A pass sends a stream's committed events to its matchers, window by window, and stays only a few
 * windows ahead of the slowest sequencer.
 *
 *         done              sent           committed
 *     ------| ahead, up to 4 |   waiting   |
 *           |<---------- the backlog ----->|
 *
 * Other cubes, another ring or a broken link begin a new pass at `done`. A planned change first
 * loads its lanes beside the old, and lets the windows that are out come in. */
#pragma once

#include "broker/state.h"

/* It begins at the end of the log, on the last leader's lanes if it can. */
void pass_begin(struct stream *stream);

/* After STATUS_UNAVAILABLE the lanes stay for the next leader. */
void pass_end(struct stream *stream, const struct error *reason);

/* More of the log has just committed. */
void pass_note_commit(struct stream *stream);

void pass_advance(struct stream *stream);

/* No sequencer needs an event below this. Without a pass, it is what has committed. */
struct log_place pass_done(const struct stream *stream);

/* Whether publishers must wait for it. */
bool pass_is_behind(const struct stream *stream);

/* Whether it is on the nodes that it should be on. */
bool pass_is_settled(const struct stream *stream);

/* Has its cubes cut again, from new samples. */
void pass_recut(struct stream *stream);

/* Takes the controller's order: how many nodes of each layer to use. */
void pass_widen(struct stream *stream, const uint32_t *widths, size_t count);
