/* Keeps a stream's latest changes to filters, for the lanes that have yet to get them. Every
 * replica keeps a few, so that a new leader can bring its forerunner's lanes up to date. */
#pragma once

#include "broker/state.h"

void journal_add(struct stream *stream, const struct record *record);
void journal_release(struct journal *journal);

/* Drops those below `position` that are not worth keeping. */
void journal_trim(struct stream *stream, uint64_t position);

/* The first at or after `position`, which is borrowed. False if there is none. */
bool journal_find(const struct journal *journal, uint64_t position, struct slice *encoded,
                  uint64_t *end);
