#include "broker/holder.h"

#include "broker/cursors.h"
#include "broker/pass/seating.h"
#include "broker/stream.h"
#include "proto/base/must.h"

#define CREDIT_BYTES (512 * KIB)

struct holder {
    struct subscriber *subscriber;
    struct link *link;
    uint64_t id;
    struct claim claim;
    bool is_joined;
    bool is_placed;
    bool awaits_seat;
    struct change change;
    struct waiter settling; /* For its joining, and then for each change. */
    struct waiter storing;
    struct roster_place place;
};

static void holder_free(struct holder *holder)
{
    struct subscriber *subscriber = holder->subscriber;
    struct stream *stream = subscriber->stream;
    change_end(&holder->change, subscriber, CHANGE_REFUSED);
    waiter_cancel(&holder->settling, stream);
    waiter_cancel(&holder->storing, stream);
    if (subscriber->changer == holder) {
        subscriber->changer = NULL;
    }
    roster_leave(&subscriber->holders, &holder->place);
    map_remove(&stream->holders, holder->id);
    free(holder);
}

static void ended(void *owner, const struct error *reason)
{
    struct holder *holder = owner;
    struct subscriber *subscriber = holder->subscriber;
    holder_free(holder);
    if (subscriber->holders.count == 0) {
        subscriber_leave(subscriber, reason->status == STATUS_END);
    }
}

static void end_holder(struct holder *holder, const struct error *reason)
{
    link_close(holder->link, reason);
    ended(holder, reason);
}

void holders_end(struct subscriber *subscriber, const struct error *reason)
{
    for (struct holder *holder; (holder = roster_take(&subscriber->holders)) != NULL;) {
        link_close(holder->link, reason);
        holder_free(holder);
    }
}

static void place(struct holder *holder)
{
    struct subscriber *subscriber = holder->subscriber;
    bool goes_on = holder->claim.is_resuming && !subscriber->is_group;
    uint64_t from = goes_on ? holder->claim.position : subscriber->reported;
    holder->is_placed = true;
    holder->awaits_seat = true;
    subscriber->changer = NULL;
    subscriber_place(subscriber, from);
}

void holders_tell_seat(struct subscriber *subscriber, const struct site *site)
{
    bool is_here = site == site->cluster->self;
    bool is_relayed = !is_here && cluster_is_alone(site->cluster);
    const char *address = is_here || is_relayed ? "" : site->address.text;
    for (struct holder *holder = roster_first(&subscriber->holders); holder != NULL;
         holder = roster_after(&holder->place)) {
        if (holder->awaits_seat) {
            holder->awaits_seat = false;
            link_send(holder->link,
                      ENVELOPE(PLACED, Placed, placed, .feed = subscriber->seat,
                               .token = subscriber->place_token, .from = subscriber->place_from,
                               .address = bytes_to_wire(bytes_from_text(address)),
                               .relay = is_relayed ? site->id : 0));
        }
    }
}

/* A rival in any other kind of subscriber has been sent away at the door. */
static enum status check_group(const struct holder *holder, bool needs_filters, struct error *error)
{
    const struct subscriber *group = holder->subscriber;
    if (group->changer != NULL) {
        return FAIL(error, STATUS_UNAVAILABLE, "another member is setting the group's filters");
    }
    if (holder->claim.is_resuming && holder->claim.change_number != group->change_number) {
        return FAIL(error, STATUS_SUPERSEDED,
                    "group '%s' was given other filters while this member was away",
                    group->name.text);
    }
    for (const struct holder *other = roster_first(&group->holders); other != NULL && needs_filters;
         other = roster_after(&other->place)) {
        if (other->is_joined) {
            return FAIL(error, STATUS_CONFLICT,
                        "group '%s' has members with other filters; give the same ones or none, or "
                        "stop its members to change them",
                        group->name.text);
        }
    }
    return STATUS_OK;
}

static void join(struct holder *holder)
{
    struct subscriber *subscriber = holder->subscriber;
    const struct claim *claim = &holder->claim;
    const struct log *log = &subscriber->stream->log;
    uint64_t known_end = MAX(claim->position, subscriber->stream->opening_end);
    if (MAX(subscriber->settled_at, known_end) > log->committed.position) {
        waiter_begin(&holder->settling, subscriber->stream);
        return;
    }
    bool needs_filters =
        subscriber->born_at == 0 || (!claim->is_resuming && !claim->keeps_filters &&
                                     claim->digest != subscriber_digest(subscriber));
    struct error error;
    if (subscriber->is_group && check_group(holder, needs_filters, &error) != STATUS_OK) {
        end_holder(holder, &error);
        return;
    }
    holder->is_joined = true;
    link_send(holder->link,
              ENVELOPE(JOINED, Joined, joined, .incarnation = log->incarnation,
                       .subscriber = subscriber->id, .change_number = subscriber->change_number,
                       .next_id = subscriber->next_id, .needs_filters = needs_filters,
                       .end = claim->end));
    if (needs_filters) {
        subscriber->changer = holder;
    } else {
        place(holder);
    }
}

static void refuse_change(struct holder *holder, const struct error *reason)
{
    waiter_cancel(&holder->settling, holder->subscriber->stream);
    change_end(&holder->change, holder->subscriber, CHANGE_REFUSED);
    Wire__Failure failure = wire_failure(reason);
    link_count_refusal(holder->link, reason->status);
    link_send(holder->link, ENVELOPE(CHANGED, Changed, changed, .refusal = &failure));
}

static void settle(void *owner, const struct error *failure)
{
    struct holder *holder = owner;
    if (failure != NULL) {
        /* Nothing that a resuming holder waits for is its own, so it can always try again. */
        end_holder(holder, holder->claim.is_resuming
                               ? &(struct error){STATUS_UNAVAILABLE, "the server could not write"}
                               : failure);
    } else if (!holder->is_joined) {
        join(holder);
    } else {
        change_end(&holder->change, holder->subscriber, CHANGE_NONE);
        link_send(holder->link, ENVELOPE(CHANGED, Changed, changed, ));
        if (!holder->is_placed) {
            place(holder);
        }
    }
}

void holders_lose_change(struct subscriber *subscriber, const struct error *reason)
{
    struct holder *holder =
        subscriber->changer != NULL ? subscriber->changer : roster_first(&subscriber->holders);
    if (holder == NULL ||
        (holder->change.stage != CHANGE_OPEN && holder->change.stage != CHANGE_CLOSED)) {
        return;
    }
    holder->change.stage = CHANGE_OPEN; /* So that any chunks that did commit are voided. */
    if (reason->status == STATUS_UNAVAILABLE) {
        end_holder(holder, reason);
    } else {
        refuse_change(holder, reason);
    }
}

static enum status take_chunk(struct holder *holder, const struct message *message,
                              struct error *error)
{
    struct stream *stream = holder->subscriber->stream;
    const Wire__Change *chunk = message->envelope->change;
    bool is_ignored = holder->change.stage == CHANGE_REFUSED && !chunk->opens;
    enum status status =
        is_ignored ? STATUS_OK : change_take(&holder->change, holder->subscriber, chunk, error);
    if (status == STATUS_PROTOCOL) {
        return status;
    }
    if (status != STATUS_OK) {
        refuse_change(holder, error);
    }
    if (status != STATUS_OK || is_ignored) {
        link_release(holder->link, message->cost);
        return STATUS_OK;
    }
    MUST(FIFO_PUSH(&stream->held,
                   (struct held_credit){holder->id, stream->log.end.position - 1, message->cost}));
    if (chunk->closes) {
        waiter_begin(&holder->settling, stream);
    }
    return STATUS_OK;
}

static void answer_stored(void *owner, const struct error *failure)
{
    struct holder *holder = owner;
    /* If the record was lost, it is appended again in a while, and the client asks again. */
    if (failure != NULL) {
        end_holder(holder, &(struct error){STATUS_UNAVAILABLE, "the cursor could not be stored"});
    } else {
        link_send(holder->link,
                  ENVELOPE(STORED, Stored, stored, .position = holder->subscriber->cursor));
    }
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct holder *holder = owner;
    struct subscriber *subscriber = holder->subscriber;
    const Wire__Message *envelope = message->envelope;
    bool may_change = subscriber->changer == holder || (holder->is_placed && !subscriber->is_group);
    if (envelope->body_case == WIRE__MESSAGE__BODY_CHANGE && message->cost > 0 && may_change) {
        return take_chunk(holder, message, error);
    }
    if (envelope->body_case != WIRE__MESSAGE__BODY_CURSOR || !holder->is_placed) {
        return link_refuse(message, error);
    }
    /* A member of a group may have learnt its cursor from our successor. */
    if (envelope->cursor->position > subscriber->stream->log.committed.position) {
        return stream_is_alone(subscriber->stream)
                   ? link_refuse(message, error)
                   : FAIL(error, STATUS_UNAVAILABLE, "the stream may have another leader");
    }
    cursors_take(subscriber, envelope->cursor);
    if (envelope->cursor->is_awaited) {
        waiter_begin(&holder->storing, subscriber->stream);
    }
    return STATUS_OK;
}

void holder_begin(struct subscriber *subscriber, struct link *link, const struct claim *claim)
{
    static const struct link_handler handler = {receive, NULL, ended};
    struct stream *stream = subscriber->stream;
    /* The same process may be here still, by a link that we have not seen break. */
    for (struct holder *other = roster_first(&subscriber->holders); other != NULL;
         other = roster_after(&other->place)) {
        if (other->claim.token == claim->token) {
            link_close(other->link, NULL);
            holder_free(other);
            break;
        }
    }
    struct holder *holder = must_allocate(sizeof *holder);
    *holder = (struct holder){.subscriber = subscriber,
                              .link = link,
                              .id = ++stream->holder_count,
                              .claim = *claim,
                              .settling = {.done = settle, .owner = holder},
                              .storing = {.done = answer_stored, .owner = holder}};
    MUST(map_put(&stream->holders, holder->id, holder));
    roster_join(&subscriber->holders, &holder->place, holder);
    roster_leave(&stream->absent_subscribers, &subscriber->absent_place);
    link_adopt(link, &handler, holder, CREDIT_BYTES);

    /* A new member changes nothing in the log, but only a commit shows that we still lead, and so
     * that the group's filters and cursor are as we have them. */
    if (subscriber->is_group && !claim->is_resuming && !stream_is_alone(stream)) {
        stream_append_control(stream, RECORD_CURSORS, OWNER_NONE, NULL);
        waiter_begin(&holder->settling, stream);
    } else {
        join(holder);
    }
}

void holder_return_credit(struct stream *stream, const struct held_credit *credit)
{
    struct holder *holder = map_get(&stream->holders, credit->holder);
    if (holder != NULL) {
        link_release(holder->link, credit->cost);
    }
}
