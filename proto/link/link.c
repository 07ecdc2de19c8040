#include "proto/link/link.h"

#include "proto/link/state.h"

/* A larger scratch buffer is not worth keeping for the next envelope. */
#define PACKED_KEPT_BYTES (256 * KIB)

void link_emit(struct link *link, enum frame_kind kind, const Wire__Message *envelope,
               struct slice bulk)
{
    struct links *table = link->table;
    buffer_clear(&table->packed);
    if (envelope != NULL) {
        wire_pack(&table->packed, &envelope->base);
    }
    link->granted_bytes = MAX(link->granted_bytes, link->released_bytes + link->window_bytes);
    struct frame frame = {
        .kind = kind,
        .from = table->config.role,
        .to = link->other_role,
        .link = link->id,
        .number = link->frames_sent++,
        .credit = link->granted_bytes,
        .envelope = buffer_bytes(&table->packed),
        .bulk = bulk,
    };
    link->sent_bytes += kind == FRAME_DATA ? frame_size(&frame) : 0;
    link->quiet_ticks = 0;
    /* Out of memory, the frame is lost like any other: the gap in the numbers ends the link. */
    if (!table->packed.failed) {
        table->config.outlet.send(table->config.outlet.host, link->peer->id, &frame);
    }
    if (table->packed.capacity > PACKED_KEPT_BYTES) {
        buffer_release(&table->packed);
    }
}

/* Every frame carries credit, so one of its own goes only if that would matter to the sender. */
static void grant_if_due(struct link *link)
{
    uint64_t credit = link->released_bytes + link->window_bytes;
    bool sender_waits = link->received_bytes >= link->granted_bytes;
    if (credit > MAX(link->granted_bytes, link->received_bytes) &&
        (sender_waits || credit - link->granted_bytes >= link->window_bytes / 4)) {
        link_ping(link);
    }
}

void link_adopt(struct link *link, const struct link_handler *handler, void *owner,
                size_t window_bytes)
{
    link->handler = handler;
    link->owner = owner;
    link_set_window(link, window_bytes);
}

void link_count_refusal(struct link *link, enum status status)
{
    link->table->refusals[status] += link_trusted_role(link) == ROLE_CLIENT;
}

void link_close(struct link *link, const struct error *reason)
{
    if (link == NULL) {
        return;
    }
    if (reason == NULL) {
        link_emit(link, FRAME_CLOSE, NULL, (struct slice){0});
    } else {
        Wire__Failure failure = wire_failure(reason);
        link_count_refusal(link, reason->status);
        link_emit(link, FRAME_CLOSE, ENVELOPE_OF(FAILURE, failure, &failure), (struct slice){0});
    }
    links_forget(link);
}

void link_send(struct link *link, const Wire__Message *envelope)
{
    link_emit(link, FRAME_CONTROL, envelope, (struct slice){0});
}

void link_send_bulk(struct link *link, const Wire__Message *envelope, struct slice bulk)
{
    link_emit(link, FRAME_CONTROL, envelope, bulk);
}

void link_answer(struct link *link, const char *json)
{
    link_send(link, ENVELOPE(ANSWER, Answer, answer, .json = bytes_to_wire(bytes_from_text(json))));
    link_close(link, NULL);
}

bool link_has_credit(const struct link *link)
{
    return link->sent_bytes < link->send_limit_bytes;
}

size_t link_credit_bytes(const struct link *link)
{
    return link->send_limit_bytes - MIN(link->sent_bytes, link->send_limit_bytes);
}

void link_send_data(struct link *link, const Wire__Message *envelope, struct slice bulk)
{
    link_emit(link, FRAME_DATA, envelope, bulk);
}

void link_release(struct link *link, size_t cost)
{
    link->released_bytes += cost;
    grant_if_due(link);
}

void link_set_window(struct link *link, size_t window_bytes)
{
    link->window_bytes = window_bytes;
    grant_if_due(link);
}

void link_ping(struct link *link)
{
    link_emit(link, FRAME_CREDIT, NULL, (struct slice){0});
}

uint64_t link_peer(const struct link *link)
{
    return link->peer->id;
}

enum role link_trusted_role(const struct link *link)
{
    return link->peer->is_node ? link->other_role : ROLE_CLIENT;
}

enum status link_refuse(const struct message *message, struct error *error)
{
    return FAIL(error, STATUS_PROTOCOL, "message type %d has no place on this link",
                (int)message->envelope->body_case);
}

enum status link_receive_nothing(void *owner, const struct message *message, struct error *error)
{
    (void)owner;
    return link_refuse(message, error);
}
