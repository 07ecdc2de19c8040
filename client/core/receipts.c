#include "client/core/receipts.h"

#include <inttypes.h>

enum {
    POSITIONS_AT_ONCE = 1024,
    /* More than a group lets a member hold, so only repeated acknowledgements are left out. */
    POSITIONS_MAX = 8192
};

void receipts_release(struct receipts *receipts)
{
    ARRAY_RELEASE(&receipts->positions);
}

void receipts_disconnect(struct receipts *receipts)
{
    receipts->cursor_told = receipts->handled_told = receipts->set_told = 0;
    receipts->sent = receipts->taken = receipts->taken_told = 0;
    receipts->asked = receipts->answered;
    receipts->storing = receipts->committed;
}

static bool keep_position(struct receipts *receipts, uint64_t position)
{
    return receipts->positions.count == POSITIONS_MAX || ARRAY_PUSH(&receipts->positions, position);
}

bool receipts_note(struct receipts *receipts, const struct inbox *inbox, enum status status,
                   const struct arrival *arrival)
{
    if (status != STATUS_OK && status != STATUS_GAP) {
        return true;
    }
    if (inbox->is_shared) {
        receipts->taken++;
        return status == STATUS_OK || keep_position(receipts, arrival->position);
    }
    if (status == STATUS_GAP) {
        receipts->gap_end = arrival->gap_end;
    } else {
        receipts->read_end = arrival->position + 1;
    }
    return true;
}

enum status receipts_add(struct receipts *receipts, const struct inbox *inbox, uint64_t position,
                         struct error *error)
{
    if (inbox->is_shared) {
        return keep_position(receipts, position) ? STATUS_OK : FAIL_NO_MEMORY(error);
    }
    if (position >= inbox->position) {
        return FAIL(error, STATUS_INVALID, "position %" PRIu64 " has not been read yet", position);
    }
    receipts->handled_end = MAX(receipts->handled_end, position + 1);
    return STATUS_OK;
}

uint64_t receipts_cursor(struct receipts *receipts, const struct inbox *inbox)
{
    bool owes =
        (receipts->is_named || receipts->is_in_set) && receipts->handled_end < receipts->read_end;
    receipts->cursor = MAX(receipts->cursor, owes ? receipts->handled_end : inbox->position);
    return receipts->cursor;
}

/* A member with plenty still to read lets its receipts gather. */
static bool tell_group(struct receipts *receipts, struct link *sequencer, bool is_due)
{
    size_t count = receipts->positions.count;
    bool has_news = count > 0 || receipts->taken > receipts->taken_told;
    bool is_awaited = count > 0 && 2 * count >= receipts->sent - receipts->taken;
    bool asks = receipts->asked < receipts->wanted;
    if (!asks && !is_awaited && count < POSITIONS_AT_ONCE && !(is_due && has_news)) {
        return count > 0;
    }
    link_send(sequencer, ENVELOPE(RECEIPT, Receipt, receipt, .n_positions = count,
                                  .positions = receipts->positions.items, .taken = receipts->taken,
                                  .question = asks ? receipts->wanted : 0));
    receipts->positions.count = 0;
    receipts->taken_told = receipts->taken;
    receipts->asked = receipts->wanted;
    return false;
}

static void tell_set(struct receipts *receipts, struct link *sequencer)
{
    if (receipts->cursor > receipts->set_told) {
        receipts->set_told = receipts->cursor;
        link_send(sequencer, ENVELOPE(RECEIPT, Receipt, receipt, .cursor = receipts->cursor));
    }
}

static bool tell_broker(struct receipts *receipts, bool is_shared, struct link *broker, bool is_due)
{
    bool is_awaited =
        receipts->answered > receipts->storing && receipts->storing == receipts->committed;
    bool has_moved =
        (receipts->is_named || receipts->has_removed) && receipts->cursor > receipts->cursor_told;
    if (!is_awaited && !(has_moved && is_due)) {
        return has_moved;
    }
    uint64_t handled = MAX(receipts->handled_end, receipts->gap_end);
    link_send(broker, ENVELOPE(CURSOR, Cursor, cursor, .position = receipts->cursor,
                               .has_handled = is_shared || handled > receipts->handled_told,
                               .is_awaited = is_awaited));
    receipts->cursor_told = receipts->cursor;
    receipts->handled_told = handled;
    receipts->storing = is_awaited ? receipts->answered : receipts->storing;
    return false;
}

bool receipts_send(struct receipts *receipts, const struct inbox *inbox, struct link *broker,
                   bool is_due)
{
    bool has_more = false;
    receipts_cursor(receipts, inbox);
    if (inbox->is_shared) {
        has_more = tell_group(receipts, inbox->link, is_due);
    } else {
        receipts->asked = receipts->answered = receipts->wanted;
    }
    if (receipts->is_in_set) {
        tell_set(receipts, inbox->link);
    }
    return tell_broker(receipts, inbox->is_shared, broker, is_due) || has_more;
}
