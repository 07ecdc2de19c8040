#include "client/core/inbox.h"

#include <inttypes.h>

#include "proto/event/validate.h"

#define CREDIT_BYTES MIB

/* A new link has no credit until the old one's deliveries are read, or each would add its own. */
static void open_window(struct inbox *inbox)
{
    if (inbox->link != NULL && inbox->stale == 0) {
        link_set_window(inbox->link, CREDIT_BYTES);
    }
}

void inbox_connect(struct inbox *inbox, struct link *link)
{
    inbox->link = link;
    open_window(inbox);
}

void inbox_disconnect(struct inbox *inbox)
{
    inbox->link = NULL;
    inbox->stale = inbox->deliveries.count;
    if (inbox->is_shared) {
        inbox_clear(inbox);
    }
}

enum status inbox_receive(struct inbox *inbox, const struct message *message, struct error *error)
{
    const Wire__Delivery *range = message->envelope->delivery;
    if ((!inbox->is_shared && range->first != inbox->received) || range->end < range->first) {
        return FAIL(error, STATUS_PROTOCOL, "a delivery begins at %" PRIu64 ", not at %" PRIu64,
                    range->first, inbox->received);
    }
    if (!inbox->is_shared) {
        inbox->received = range->end;
        /* News of progress alone need not be read. */
        if (inbox->deliveries.count == 0 && message->bulk.bytes.size == 0 && !range->gap) {
            inbox->position = MAX(inbox->position, MIN(range->end, inbox->until));
            link_release(inbox->link, message->cost);
            return STATUS_OK;
        }
    }
    struct delivery delivery = {
        .first = range->first, .end = range->end, .cost = message->cost, .is_gap = range->gap};
    if (!slice_keep(&delivery.run, message->bulk) || !FIFO_PUSH(&inbox->deliveries, delivery)) {
        slice_release(&delivery.run);
        return FAIL_NO_MEMORY(error);
    }
    return STATUS_OK;
}

static void drop_first(struct inbox *inbox)
{
    if (inbox->stale > 0) {
        inbox->stale--;
        open_window(inbox);
    } else if (inbox->link != NULL) {
        link_release(inbox->link, FIFO_FIRST(&inbox->deliveries).cost);
    }
    slice_release(&FIFO_FIRST(&inbox->deliveries).run);
    FIFO_DROP(&inbox->deliveries);
    inbox->is_reading = false;
}

void inbox_clear(struct inbox *inbox)
{
    while (inbox->deliveries.count > 0) {
        drop_first(inbox);
    }
}

void inbox_release(struct inbox *inbox)
{
    inbox_clear(inbox);
    FIFO_RELEASE(&inbox->deliveries);
    names_release(&inbox->names);
}

bool inbox_has_news(const struct inbox *inbox)
{
    return inbox->deliveries.count > 0 || inbox->position >= inbox->until;
}

static enum status refuse_delivery(struct error *error)
{
    return FAIL(error, STATUS_PROTOCOL, "the server sent a malformed delivery");
}

static enum status unpack(struct inbox *inbox, struct run_entry *entry, struct arrival *arrival,
                          struct error *error)
{
    enum status status = STATUS_OK;
    if (entry->names_serial != inbox->names_serial) {
        inbox->names_serial = entry->names_serial;
        status = names_load(&inbox->names, entry->names, error);
    }
    if (status == STATUS_OK) {
        status =
            event_validate(&entry->event, &inbox->names, &LIMITS_CEILING, &arrival->event, error);
    }
    if (status == STATUS_NO_MEMORY) {
        return status;
    }
    struct run_group group;
    bool is_in_range =
        entry->position >= inbox->position && entry->position < FIFO_FIRST(&inbox->deliveries).end;
    if (status != STATUS_OK || !run_read_group(&entry->groups, &group) ||
        !(is_in_range || inbox->is_shared)) {
        return refuse_delivery(error);
    }
    arrival->position = entry->position;
    arrival->ids = group.ids;
    inbox->position = inbox->is_shared ? inbox->position : entry->position + 1;
    return STATUS_OK;
}

/* STATUS_TIMEOUT if the first delivery has no more to give. */
static enum status read_first(struct inbox *inbox, struct arrival *arrival, struct error *error)
{
    struct delivery delivery = FIFO_FIRST(&inbox->deliveries);
    if (!inbox->is_reading) {
        run_reader_start(&inbox->reader, delivery.run.bytes);
        inbox->is_reading = true;
    }
    struct run_entry entry;
    if (run_read(&inbox->reader, &entry) && entry.position < inbox->until) {
        return unpack(inbox, &entry, arrival, error);
    }
    if (inbox->reader.cursor.failed) {
        return refuse_delivery(error);
    }
    uint64_t end = inbox->is_shared ? delivery.end : MIN(delivery.end, inbox->until);
    inbox->position = inbox->is_shared ? inbox->position : end;
    drop_first(inbox);
    if (!delivery.is_gap) {
        return STATUS_TIMEOUT;
    }
    *arrival = (struct arrival){.position = delivery.first, .gap_end = end};
    return FAIL(error, STATUS_GAP,
                "events from position %" PRIu64 " up to %" PRIu64
                " can no longer be had: retention took them, or the subscriber's filters do not go "
                "back so far",
                delivery.first, end);
}

enum status inbox_next(struct inbox *inbox, struct arrival *arrival, struct error *error)
{
    while (inbox->deliveries.count > 0 && inbox->position < inbox->until) {
        enum status status = read_first(inbox, arrival, error);
        if (status != STATUS_TIMEOUT) {
            return status;
        }
    }
    if (inbox->position >= inbox->until) {
        return FAIL(error, STATUS_END, "the subscriber has reached the end of the stream");
    }
    return STATUS_TIMEOUT;
}
