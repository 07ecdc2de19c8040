#include "client/core/inbox.h"

#include <inttypes.h>

#include "proto/event/validate.h"

#define CREDIT_BYTES MIB

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct inbox *inbox = owner;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_DELIVERY || message->cost == 0) {
        return link_refuse(message, error);
    }
    const Wire__Delivery *range = message->envelope->delivery;
    if (range->first != inbox->received || range->end < range->first) {
        return FAIL(error, STATUS_PROTOCOL, "a delivery begins at %" PRIu64 ", not at %" PRIu64,
                    range->first, inbox->received);
    }
    inbox->received = range->end;
    /* News of progress alone wakes nobody, unless it brings the end. */
    if (inbox->deliveries.count == 0 && message->bulk.bytes.size == 0 && !range->gap) {
        inbox->position = MAX(inbox->position, MIN(range->end, inbox->until));
        link_release(inbox->link, message->cost);
    } else {
        struct delivery delivery = {.end = range->end, .cost = message->cost, .is_gap = range->gap};
        if (!slice_copy(&delivery.run, message->bulk.bytes) ||
            !FIFO_PUSH(&inbox->deliveries, delivery)) {
            slice_release(&delivery.run);
            return FAIL_NO_MEMORY(error);
        }
    }
    if (inbox_has_news(inbox)) {
        watcher_tell(&inbox->watcher);
    }
    return STATUS_OK;
}

void inbox_fail(struct inbox *inbox, const struct error *reason)
{
    link_close(inbox->link, NULL);
    inbox->link = NULL;
    if (inbox->failure.status == STATUS_OK) {
        inbox->failure = *reason;
    }
}

static void ended(void *owner, const struct error *reason)
{
    struct inbox *inbox = owner;
    inbox->link = NULL;
    inbox_fail(inbox, reason);
    watcher_tell(&inbox->watcher);
}

void inbox_attach(struct inbox *inbox, const struct session *session, const Wire__Changed *placed,
                  bool until_end, struct watcher watcher)
{
    static const struct link_handler handler = {receive, NULL, ended};
    *inbox = (struct inbox){.watcher = watcher,
                            .position = placed->from,
                            .received = placed->from,
                            .until = until_end ? placed->end : UINT64_MAX};
    inbox->link = links_open(session->links, session->peer, ROLE_SEQUENCER,
                             ENVELOPE(ATTACH, Attach, attach, .stream = placed->stream,
                                      .subscriber = placed->subscriber, .token = placed->token,
                                      .from = placed->from));
    if (inbox->link == NULL) {
        error_set(&inbox->failure, STATUS_NO_MEMORY, "out of memory");
    } else {
        link_adopt(inbox->link, &handler, inbox, CREDIT_BYTES);
    }
}

static void drop_first(struct inbox *inbox)
{
    if (inbox->link != NULL) {
        link_release(inbox->link, FIFO_FIRST(&inbox->deliveries).cost);
    }
    slice_release(&FIFO_FIRST(&inbox->deliveries).run);
    FIFO_DROP(&inbox->deliveries);
    inbox->is_reading = false;
}

static void drop_all(struct inbox *inbox)
{
    while (inbox->deliveries.count > 0) {
        drop_first(inbox);
    }
}

void inbox_abandon(struct inbox *inbox, const struct error *reason)
{
    inbox_fail(inbox, reason);
    inbox->failure = *reason;
    drop_all(inbox);
}

void inbox_release(struct inbox *inbox)
{
    link_close(inbox->link, NULL);
    inbox->link = NULL;
    drop_all(inbox);
    FIFO_RELEASE(&inbox->deliveries);
    names_release(&inbox->names);
}

bool inbox_has_news(const struct inbox *inbox)
{
    return inbox->deliveries.count > 0 || inbox->failure.status != STATUS_OK ||
           inbox->position >= inbox->until;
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
    struct run_group group;
    if (status == STATUS_NO_MEMORY) {
        return status;
    }
    if (status != STATUS_OK || !run_read_group(&entry->groups, &group) ||
        entry->position < inbox->position ||
        entry->position >= FIFO_FIRST(&inbox->deliveries).end) {
        return FAIL(error, STATUS_PROTOCOL, "the server sent a malformed delivery");
    }
    arrival->position = entry->position;
    arrival->ids = group.ids;
    inbox->position = entry->position + 1;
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
        return FAIL(error, STATUS_PROTOCOL, "the server sent a malformed delivery");
    }
    uint64_t first = inbox->position;
    inbox->position = MIN(delivery.end, inbox->until);
    drop_first(inbox);
    if (delivery.is_gap) {
        return FAIL(error, STATUS_GAP,
                    "events from position %" PRIu64 " up to %" PRIu64
                    " left the stream before they were read",
                    first, inbox->position);
    }
    return STATUS_TIMEOUT;
}

enum status inbox_next(struct inbox *inbox, struct arrival *arrival, struct error *error)
{
    while (inbox->deliveries.count > 0 && inbox->position < inbox->until) {
        enum status status = read_first(inbox, arrival, error);
        if (status == STATUS_PROTOCOL || status == STATUS_NO_MEMORY) {
            inbox_abandon(inbox, error);
        }
        if (status != STATUS_TIMEOUT) {
            return status;
        }
    }
    if (inbox->position >= inbox->until) {
        return FAIL(error, STATUS_END, "the subscriber has reached the end of the stream");
    }
    return inbox->failure.status == STATUS_OK ? STATUS_TIMEOUT
                                              : failure_give(&inbox->failure, error);
}
