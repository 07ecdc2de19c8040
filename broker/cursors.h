/* Logs the cursors that subscribers report, many to a record. A cursor that has passed no event of
 * its own is seldom logged, since that record would itself move every cursor on. */
#pragma once

#include "broker/subscriber.h"

void cursors_take(struct subscriber *subscriber, const Wire__Cursor *cursor);

void cursors_advance_group(struct stream *stream, const Wire__Advance *advance);

/* Logs this one's, if it has moved, and any others that are due. */
void cursors_append_now(struct subscriber *subscriber);

void cursors_advance(struct stream *stream);

/* Logs all that have moved. */
void cursors_flush(struct stream *stream);

/* Takes a CURSORS record that could not be written. */
void cursors_lose(struct stream *stream, const struct record *record);
