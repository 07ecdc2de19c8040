/* What a subscriber has handled, and the telling of it: its cursor to the broker, and in a group or
 * a lockstep set its receipts to the sequencer. Whatever a lost link may have swallowed is told
 * again on the next, or redelivered. */
#pragma once

#include "client/core/inbox.h"

/* A zeroed struct is that of an unnamed subscriber. */
struct receipts {
    bool is_named;
    bool is_in_set;
    bool has_removed; /* The broker then keeps old filters until the cursor passes them. */

    uint64_t read_end;    /* The last event that was read, plus one. */
    uint64_t handled_end; /* The same, of those that were acknowledged. */
    uint64_t cursor;
    uint64_t cursor_told;
    uint64_t handled_told;
    uint64_t set_told; /* How far the lockstep set knows it to be. */
    uint64_t gap_end;  /* A gap that has been read counts as handled. */

    /* In a group. The counts are of this link's events. */
    ARRAY(uint64_t) positions; /* Handled, and not yet told. */
    uint64_t sent;
    uint64_t taken;
    uint64_t taken_told;

    /* A commit asks the sequencer, if it is a group's, and then the broker. */
    uint64_t wanted;
    uint64_t asked;
    uint64_t answered;
    uint64_t storing;
    uint64_t committed;
};

void receipts_release(struct receipts *receipts);

/* Both links have gone. */
void receipts_disconnect(struct receipts *receipts);

/* Takes note of what inbox_next gave. False when out of memory. */
MUST_USE bool receipts_note(struct receipts *receipts, const struct inbox *inbox,
                            enum status status, const struct arrival *arrival);

MUST_USE enum status receipts_add(struct receipts *receipts, const struct inbox *inbox,
                                  uint64_t position, struct error *error);

/* Brings `cursor` up to date. */
uint64_t receipts_cursor(struct receipts *receipts, const struct inbox *inbox);

/* Sends what others are waiting for, and the rest too if `is_due`. True if something is left for
 * later. Both links must be there. */
bool receipts_send(struct receipts *receipts, const struct inbox *inbox, struct link *broker,
                   bool is_due);
