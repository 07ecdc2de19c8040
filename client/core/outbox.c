#include "client/core/outbox.h"

#include <inttypes.h>

#define BATCH_BYTES (128 * KIB)

enum {
    BATCHES_SENT_EAGERLY = 2
};

static uint64_t in_flight(const struct outbox *outbox)
{
    return outbox->sent_sequence - outbox->acknowledged_sequence;
}

static void ended(void *owner, const struct error *reason)
{
    struct outbox *outbox = owner;
    outbox->link = NULL;
    outbox->failure = *reason;
    /* A server that refuses a batch says so. Otherwise nobody knows what became of these. */
    if (reason->status == STATUS_UNAVAILABLE && in_flight(outbox) > 0) {
        uint64_t sent = outbox->totals[outbox->sent_sequence % BATCHES_IN_FLIGHT_MAX];
        error_set(&outbox->failure, STATUS_UNCONFIRMED,
                  "%s; the %" PRIu64 " events after those acknowledged may or may not be stored",
                  reason->message, sent - outbox->acknowledged);
    }
    watcher_tell(&outbox->watcher);
}

/* False if the batch in hand has to stay. */
static bool send_batch(struct outbox *outbox)
{
    if (outbox->link == NULL || !link_has_credit(outbox->link) ||
        in_flight(outbox) == BATCHES_IN_FLIGHT_MAX) {
        return false;
    }
    buffer_clear(&outbox->encoded);
    batch_writer_take(&outbox->batch, &outbox->encoded);
    if (outbox->encoded.failed) {
        struct error reason;
        error_set(&reason, STATUS_NO_MEMORY, "out of memory");
        link_close(outbox->link, NULL);
        ended(outbox, &reason);
        return false;
    }
    outbox->totals[++outbox->sent_sequence % BATCHES_IN_FLIGHT_MAX] = outbox->queued;
    link_send_data(outbox->link,
                   ENVELOPE(PUBLISH, Publish, publish, .sequence = outbox->sent_sequence),
                   (struct slice){.bytes = buffer_bytes(&outbox->encoded)});
    return true;
}

void outbox_hurry(struct outbox *outbox)
{
    if (outbox->batch.count > 0) {
        send_batch(outbox);
    }
}

static void send_if_due(struct outbox *outbox)
{
    if (in_flight(outbox) < BATCHES_SENT_EAGERLY || outbox->batch.events.size >= BATCH_BYTES) {
        outbox_hurry(outbox);
    }
}

static void resume(void *owner)
{
    struct outbox *outbox = owner;
    send_if_due(outbox);
    watcher_tell(&outbox->watcher);
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct outbox *outbox = owner;
    const Wire__Message *envelope = message->envelope;
    if (envelope->body_case == WIRE__MESSAGE__BODY_OPENED) {
        outbox->is_open = true;
    } else if (envelope->body_case == WIRE__MESSAGE__BODY_ACKNOWLEDGE &&
               envelope->acknowledge->sequence > outbox->acknowledged_sequence &&
               envelope->acknowledge->sequence <= outbox->sent_sequence) {
        outbox->acknowledged_sequence = envelope->acknowledge->sequence;
        outbox->acknowledged =
            outbox->totals[outbox->acknowledged_sequence % BATCHES_IN_FLIGHT_MAX];
    } else {
        return link_refuse(message, error);
    }
    resume(outbox);
    return STATUS_OK;
}

void outbox_open(struct outbox *outbox, const struct session *session, const char *stream,
                 struct watcher watcher)
{
    static const struct link_handler handler = {receive, resume, ended};
    *outbox = (struct outbox){.watcher = watcher,
                              .limits = session->limits,
                              .batch.event_bytes_max = session->limits.event_bytes};
    outbox->link = links_open(session->links, session->peer, ROLE_BROKER,
                              ENVELOPE(OPEN_PUBLISHER, OpenPublisher, open_publisher,
                                       .stream = bytes_to_wire(bytes_from_text(stream))));
    if (outbox->link == NULL) {
        error_set(&outbox->failure, STATUS_NO_MEMORY, "out of memory");
    } else {
        link_adopt(outbox->link, &handler, outbox, 0);
    }
}

void outbox_release(struct outbox *outbox)
{
    link_close(outbox->link, NULL);
    outbox->link = NULL;
    batch_writer_release(&outbox->batch);
    buffer_release(&outbox->encoded);
}

enum status outbox_add(struct outbox *outbox, const struct event *event, struct error *error)
{
    if (outbox->failure.status != STATUS_OK) {
        return failure_give(&outbox->failure, error);
    }
    struct batch_writer *batch = &outbox->batch;
    bool fits = batch->count == 0 || batch->events.size + event->encoded.size <= BATCH_BYTES;
    enum status status = fits ? batch_writer_add(batch, event) : STATUS_FULL;
    if (status == STATUS_FULL) {
        if (!send_batch(outbox)) {
            return outbox->link == NULL ? failure_give(&outbox->failure, error) : STATUS_TIMEOUT;
        }
        status = batch_writer_add(batch, event);
    }
    if (status != STATUS_OK) {
        return FAIL_NO_MEMORY(error);
    }
    outbox->queued++;
    send_if_due(outbox);
    return STATUS_OK;
}
