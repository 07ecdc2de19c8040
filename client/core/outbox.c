#include "client/core/outbox.h"

#include <inttypes.h>

#include "proto/event/identity.h"

#define BATCH_BYTES (128 * KIB)

enum {
    BATCHES_SENT_EAGERLY = 2
};

static uint64_t in_flight(const struct outbox *outbox)
{
    return outbox->sealed_sequence - outbox->acknowledged_sequence;
}

static struct sealed_batch *sealed_at(struct outbox *outbox, uint64_t sequence)
{
    return &outbox->sealed[sequence % BATCHES_IN_FLIGHT_MAX];
}

static void fail(void *owner, const struct error *reason)
{
    struct outbox *outbox = owner;
    route_end(&outbox->route);
    outbox->is_open = false;
    outbox->failure = *reason;
    /* A server that refuses a batch says so. Otherwise nobody knows what became of these. */
    if ((loss_is_passing(reason) || reason->status == STATUS_EXPIRED) && in_flight(outbox) > 0) {
        error_set(&outbox->failure, STATUS_UNCONFIRMED,
                  "%s; the events after those acknowledged (%" PRIu64 ") may or may not be stored",
                  reason->message,
                  sealed_at(outbox, outbox->sealed_sequence)->total - outbox->acknowledged);
    }
    watcher_tell(&outbox->watcher);
}

static void ended(void *owner, const struct error *reason)
{
    struct outbox *outbox = owner;
    outbox->is_open = false;
    /* With nothing in doubt, a publisher that the server has forgotten can begin afresh. */
    if (reason->status == STATUS_EXPIRED && outbox->is_registered && in_flight(outbox) == 0) {
        outbox->is_registered = false;
        outbox->sealed_sequence = outbox->acknowledged_sequence = 0;
        outbox->stored_before = outbox->stored;
    } else if (!loss_is_passing(reason)) {
        fail(outbox, reason);
        return;
    }
    route_retry(&outbox->route, reason);
}

static bool can_send(const struct outbox *outbox)
{
    return outbox->is_open && link_has_credit(outbox->route.link);
}

static void send_sealed(struct outbox *outbox)
{
    while (outbox->sent_sequence < outbox->sealed_sequence && can_send(outbox)) {
        outbox->sent_sequence++;
        link_send_data(outbox->route.link,
                       ENVELOPE(PUBLISH, Publish, publish, .sequence = outbox->sent_sequence),
                       sealed_at(outbox, outbox->sent_sequence)->encoded);
    }
}

/* False if the batch in hand has to stay. */
static bool send_batch(struct outbox *outbox)
{
    send_sealed(outbox);
    if (!can_send(outbox) || in_flight(outbox) == BATCHES_IN_FLIGHT_MAX) {
        return false;
    }
    struct sealed_batch *sealed = sealed_at(outbox, outbox->sealed_sequence + 1);
    struct buffer encoded = {0};
    batch_writer_take(&outbox->batch, &encoded);
    if (!slice_from_buffer(&sealed->encoded, &encoded)) {
        fail(outbox, &(struct error){STATUS_NO_MEMORY, "out of memory"});
        return false;
    }
    sealed->total = outbox->queued;
    outbox->sealed_sequence++;
    send_sealed(outbox);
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
    send_sealed(outbox);
    send_if_due(outbox);
    watcher_tell(&outbox->watcher);
}

static void take_acknowledgement(struct outbox *outbox, const Wire__Acknowledge *acknowledge)
{
    while (outbox->acknowledged_sequence < acknowledge->sequence) {
        struct sealed_batch *sealed = sealed_at(outbox, ++outbox->acknowledged_sequence);
        outbox->acknowledged = sealed->total;
        slice_release(&sealed->encoded);
    }
    outbox->sent_sequence = MAX(outbox->sent_sequence, outbox->acknowledged_sequence);
    outbox->stored = MIN(outbox->stored_before + acknowledge->stored, outbox->acknowledged);
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct outbox *outbox = owner;
    const Wire__Message *envelope = message->envelope;
    if (envelope->body_case == WIRE__MESSAGE__BODY_OPENED && !outbox->is_open) {
        route_serve(&outbox->route);
        outbox->is_open = outbox->is_registered = true;
        outbox->incarnation = envelope->opened->incarnation;
        outbox->id = envelope->opened->publisher;
        outbox->sent_sequence = outbox->acknowledged_sequence;
    } else if (envelope->body_case == WIRE__MESSAGE__BODY_ACKNOWLEDGE &&
               envelope->acknowledge->sequence >= outbox->acknowledged_sequence &&
               envelope->acknowledge->sequence <= outbox->sealed_sequence) {
        take_acknowledgement(outbox, envelope->acknowledge);
    } else {
        return link_refuse(message, error);
    }
    resume(outbox);
    return STATUS_OK;
}

static struct link *open_link(void *owner, uint64_t peer)
{
    struct outbox *outbox = owner;
    Wire__Resume past = *WIRE(Resume, resume, .incarnation = outbox->incarnation, .id = outbox->id,
                              .sequence = outbox->acknowledged_sequence);
    return links_open(outbox->route.session->links, peer, ROLE_BROKER,
                      ENVELOPE(OPEN_PUBLISHER, OpenPublisher, open_publisher,
                               .stream = bytes_to_wire(name_bytes(&outbox->route.stream)),
                               .token = outbox->token,
                               .id_attribute = bytes_to_wire(name_bytes(&outbox->id_attribute)),
                               .resume = outbox->is_registered ? &past : NULL));
}

void outbox_open(struct outbox *outbox, struct session *session, const char *stream,
                 const char *id_attribute, struct watcher watcher)
{
    static const struct route_handler handler = {open_link, {receive, resume, ended}, fail};
    *outbox = (struct outbox){.route = {.session = session,
                                        .handler = &handler,
                                        .owner = outbox,
                                        .stream = name_of_bytes(bytes_from_text(stream))},
                              .watcher = watcher,
                              .id_attribute = name_of_bytes(bytes_from_text(id_attribute)),
                              .limits = session->limits,
                              .token = random_next(&session->random),
                              .batch.event_bytes_max = session->limits.event_bytes};
    route_begin(&outbox->route);
}

void outbox_release(struct outbox *outbox)
{
    route_end(&outbox->route);
    outbox->is_open = false;
    for (size_t i = 0; i < BATCHES_IN_FLIGHT_MAX; i++) {
        slice_release(&outbox->sealed[i].encoded);
    }
    batch_writer_release(&outbox->batch);
}

enum status outbox_add(struct outbox *outbox, const struct event *event, struct error *error)
{
    if (outbox->failure.status != STATUS_OK) {
        return failure_give(&outbox->failure, error);
    }
    if (outbox->id_attribute.text[0] != '\0' &&
        !identity_find(event, name_bytes(&outbox->id_attribute), &(struct identity){0})) {
        return FAIL(error, STATUS_INVALID, "the event has no text or number in '%s' for its id",
                    outbox->id_attribute.text);
    }
    struct batch_writer *batch = &outbox->batch;
    bool fits = batch->count == 0 || batch->events.size + event->encoded.size <= BATCH_BYTES;
    enum status status = fits ? batch_writer_add(batch, event) : STATUS_FULL;
    if (status == STATUS_FULL) {
        if (!send_batch(outbox)) {
            status = failure_give(&outbox->failure, error);
            return status == STATUS_OK ? STATUS_TIMEOUT : status;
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
