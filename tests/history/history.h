/* Judges what clients saw against what Seula promises. docs/simulator.md gives the notes that a
 * history is made of, and the rules.
 *
 * A client writes a note of what it means to do before the call, and of what it learnt after. So
 * the order of the lines is enough to tell what must have happened before what. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/base/status.h"

/* STATUS_CONFLICT, with a message such as "[order] line 7: ...", for the first rule that is broken.
 * One of the rules is that the history is well formed and complete. */
MUST_USE enum status history_check(struct bytes text, struct error *error);
