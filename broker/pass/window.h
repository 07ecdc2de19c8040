/* Sends a pass's next window. One matcher gets the log's own records. Several each get a run of the
 * events in their cubes, even if that is empty. */
#pragma once

#include "broker/pass/state.h"

/* Every track has credit, and something has committed that was not sent. */
void window_send(struct stream *stream);

/* With no window to carry the floor, the matchers would keep ended filters for ever. */
void window_send_floor(struct stream *stream);

/* Windows begin this small, and grow for as long as they pass quickly. One record may be larger. */
#define WINDOW_BYTES_MIN KIB

/* Whether another may go. */
bool window_has_room(const struct pass *pass);

/* The oldest that is out has passed. */
void window_finish(struct stream *stream);
