#include "broker/subscriber.h"

#include "broker/cursors.h"
#include "broker/holder.h"
#include "broker/pass/seating.h"
#include "broker/stream.h"
#include "proto/base/must.h"

/* The seed is secret and the hash is wide, so two names are taken never to share one. */
static uint64_t key_of(const struct stream *stream, struct bytes name)
{
    return hash_bytes(name, stream->subscribers_by_name.seed);
}

struct subscriber *subscriber_find(const struct stream *stream, struct bytes name)
{
    return map_get(&stream->subscribers_by_name, key_of(stream, name));
}

static void take_name(struct subscriber *subscriber)
{
    struct stream *stream = subscriber->stream;
    if (subscriber_is_named(subscriber)) {
        uint64_t key = key_of(stream, name_bytes(&subscriber->name));
        map_remove(&stream->subscribers_by_name, key);
        MUST(map_put(&stream->subscribers_by_name, key, subscriber));
    }
}

static void give_up_name(struct subscriber *subscriber)
{
    struct stream *stream = subscriber->stream;
    if (subscriber_find(stream, name_bytes(&subscriber->name)) == subscriber) {
        map_remove(&stream->subscribers_by_name, key_of(stream, name_bytes(&subscriber->name)));
    }
}

struct subscriber *subscriber_new(struct stream *stream, uint64_t id, const Wire__Subscriber *facts)
{
    struct subscriber *subscriber = must_allocate(sizeof *subscriber);
    *subscriber =
        (struct subscriber){.stream = stream,
                            .id = id,
                            .name = name_of_bytes(bytes_from_wire(facts->name)),
                            .is_group = facts->is_group,
                            .key = name_of_bytes(bytes_from_wire(facts->key)),
                            .token = facts->token,
                            .last_token = facts->token != 0 ? facts->token : facts->last_token,
                            .set = name_of_bytes(bytes_from_wire(facts->set)),
                            .start = facts->start,
                            .born_at = facts->born_at,
                            .cursor = facts->cursor,
                            .change_number = facts->change_number,
                            .changed_at = facts->changed_at,
                            .next_id = facts->next_id,
                            .door_token = facts->token,
                            .reported = facts->cursor,
                            .appended = facts->cursor};
    MUST(map_put(&stream->subscribers, id, subscriber));
    take_name(subscriber);
    return subscriber;
}

static void leave_rosters(struct subscriber *subscriber)
{
    roster_leave(&subscriber->stream->absent_subscribers, &subscriber->absent_place);
    roster_leave(&subscriber->stream->moved, &subscriber->moved_place);
    roster_leave(&subscriber->stream->standbys, &subscriber->standby_place);
}

void subscriber_free(struct subscriber *subscriber)
{
    leave_rosters(subscriber);
    give_up_name(subscriber);
    map_remove(&subscriber->stream->subscribers, subscriber->id);
    free(subscriber);
}

void subscriber_append(struct subscriber *subscriber, enum record_kind kind,
                       const ProtobufCMessage *body)
{
    stream_append_control(subscriber->stream, kind, subscriber->id, body);
    subscriber->settled_at = subscriber->stream->log.end.position;
}

void subscriber_close(struct subscriber *subscriber, const struct error *reason)
{
    holders_end(subscriber, reason);
    subscriber->is_closing = true;
    leave_rosters(subscriber);
    give_up_name(subscriber);
    subscriber_append(subscriber, RECORD_SUBSCRIBER_CLOSE, NULL);
}

void subscriber_hand_over(struct subscriber *subscriber, const Wire__Take *take,
                          const struct error *reason)
{
    holders_end(subscriber, reason);
    cursors_append_now(subscriber);
    uint64_t former = subscriber->door_token != 0 ? subscriber->door_token : subscriber->last_token;
    if (take->token != former && take->token != 0) {
        subscriber->superseded_token = former;
    }
    subscriber->door_token = take->token;
    subscriber_append(subscriber, RECORD_TAKE, &take->base);
}

static void mark_absent(struct subscriber *subscriber)
{
    struct stream *stream = subscriber->stream;
    subscriber->absent_ms = stream->broker->now.steady_ms;
    roster_join(&stream->absent_subscribers, &subscriber->absent_place, subscriber);
    stream_wake(stream);
}

void subscriber_leave(struct subscriber *subscriber, bool for_good)
{
    bool is_named = subscriber_is_named(subscriber);
    if (subscriber->born_at == 0 || (for_good && !is_named)) {
        subscriber_close(subscriber, NULL);
    } else if (!is_named) {
        mark_absent(subscriber);
    } else if (for_good && subscriber_is_in_set(subscriber)) {
        subscriber_hand_over(subscriber, WIRE(Take, take, ), NULL);
    } else {
        cursors_append_now(subscriber);
    }
    /* A group keeps what its members have handled, and a set waits for a member to come back. */
    bool is_expected = !for_good && subscriber->standby_place.member != NULL;
    if (!subscriber->is_group && !subscriber_is_in_set(subscriber) && !is_expected) {
        subscriber_unplace(subscriber);
    }
}

/* A client numbers the filters that it gives from the list's first id. So a list with a hole in its
 * ids must not pass for the same as any. */
static uint64_t compute_digest(const struct subscriber *subscriber)
{
    const struct stream *stream = subscriber->stream;
    const struct subscription *held = subscriptions_slots(stream->subscriptions);
    uint32_t slots[CHUNK_FILTERS_MAX];
    uint64_t digest = 0;
    uint64_t id = 0;
    uint32_t live = 0;
    for (size_t count; (count = subscriptions_list(stream->subscriptions, subscriber->id, id, slots,
                                                   COUNT_OF(slots))) > 0;) {
        for (size_t i = 0; i < count; i++) {
            if (held[slots[i]].until == POSITION_NEVER) {
                uint32_t holes = (uint32_t)held[slots[i]].id - live++;
                digest = digest_add_filter(digest, stream->filters.items[slots[i]]) + holes;
            }
        }
        id = held[slots[count - 1]].id + 1;
    }
    return digest;
}

uint64_t subscriber_digest(struct subscriber *subscriber)
{
    if (subscriber->digest_number != subscriber->change_number) {
        subscriber->digest_number = subscriber->change_number;
        subscriber->digest = compute_digest(subscriber);
    }
    return subscriber->digest;
}

void subscriber_evict(struct stream *stream, const Wire__Evict *evict)
{
    struct subscriber *subscriber = map_get(&stream->subscribers, evict->subscriber);
    if (subscriber == NULL || subscriber->place_token != evict->token || subscriber->is_closing ||
        subscriber->door_token != subscriber->token) {
        return;
    }
    struct error reason;
    error_set(&reason, STATUS_EXPIRED,
              "the subscriber has expired: lockstep set '%s' waited ack-timeout for it",
              subscriber->set.text);
    stream->counts[COUNT_EVICTIONS]++;
    if (subscriber_is_named(subscriber)) {
        subscriber_hand_over(subscriber, WIRE(Take, take, ), &reason);
    } else {
        subscriber_close(subscriber, &reason);
    }
}

void subscriber_lose(struct stream *stream, const struct record *record, const struct error *reason)
{
    struct subscriber *subscriber = map_get(&stream->subscribers, record->owner);
    if (subscriber == NULL) {
        return;
    }
    subscriber->settled_at = MIN(subscriber->settled_at, stream->log.committed.position);
    if (record->kind == RECORD_SUBSCRIBER_OPEN) {
        subscriber->is_closing = true; /* So that its holders log nothing as they end. */
        holders_end(subscriber, reason);
        subscriber_free(subscriber);
    } else if (record->kind == RECORD_SUBSCRIBER_CLOSE) {
        subscriber_append(subscriber, RECORD_SUBSCRIBER_CLOSE, NULL);
    } else if (record->kind == RECORD_TAKE) {
        subscriber->door_token = subscriber->token;
        subscriber->superseded_token = 0;
    } else {
        holders_lose_change(subscriber, reason);
    }
}

void subscribers_revive(struct stream *stream)
{
    size_t at = 0;
    for (struct subscriber *subscriber;
         (subscriber = map_next(&stream->subscribers, &at)) != NULL;) {
        subscriber->door_token = subscriber->token;
        if (subscriber->born_at == 0) {
            subscriber_close(subscriber, NULL);
            continue;
        }
        if (subscriptions_of(stream->subscriptions, subscriber->id).has_open_change) {
            change_void(subscriber);
        }
        if (!subscriber_is_named(subscriber)) {
            mark_absent(subscriber);
        }
        if (subscriber_is_in_set(subscriber)) {
            subscriber_place(subscriber, subscriber->cursor);
        } else {
            subscriber_expect(subscriber);
        }
    }
}

void subscribers_expire(struct stream *stream)
{
    for (struct subscriber *subscriber;
         (subscriber = roster_first(&stream->absent_subscribers)) != NULL &&
         stream_has_outwaited(stream, subscriber->absent_ms);) {
        subscriber_close(subscriber, NULL);
    }
}

void subscribers_dismiss(struct stream *stream, const struct error *reason)
{
    ARRAY(struct subscriber *) unlogged = {0};
    size_t at = 0;
    for (struct subscriber *subscriber;
         (subscriber = map_next(&stream->subscribers, &at)) != NULL;) {
        holders_end(subscriber, reason);
        leave_rosters(subscriber);
        subscriber->is_closing = false;
        subscriber->superseded_token = subscriber->settled_at = subscriber->place_token =
            subscriber->seat = 0;
        subscriber->reported = subscriber->appended = subscriber->cursor;
        if (subscriber->is_logged) {
            take_name(subscriber);
        } else {
            MUST(ARRAY_PUSH(&unlogged, subscriber));
        }
    }
    for (size_t i = 0; i < unlogged.count; i++) {
        subscriber_free(unlogged.items[i]);
    }
    ARRAY_RELEASE(&unlogged);
}

void subscribers_free(struct stream *stream)
{
    size_t at = 0;
    for (struct subscriber *subscriber;
         (subscriber = map_next(&stream->subscribers, &at)) != NULL;) {
        free(subscriber);
    }
    map_release(&stream->subscribers);
    map_release(&stream->subscribers_by_name);
    map_release(&stream->holders);
}
