#include "broker/pass/seating.h"

#include "broker/holder.h"
#include "broker/pass/seat.h"
#include "broker/stream.h"
#include "proto/base/must.h"

enum {
    STANDBY_MS = 5000,

    /* Fewer than these are loaded for a catch-up in a millisecond or two. */
    FILTERS_WORTH_STANDBY = 128
};

#define FOR_EACH_SUBSCRIBER(name, stream, at)                                                      \
    for (struct subscriber * (name); ((name) = map_next(&(stream)->subscribers, (at))) != NULL;)

/* The ring must have a seat. */
static uint32_t place_on_ring(const struct subscriber *subscriber)
{
    uint64_t unit = subscriber_is_in_set(subscriber) ? hash_bytes(name_bytes(&subscriber->set), 0)
                                                     : subscriber->id;
    return ring_find(subscriber->stream->pass->ring, unit);
}

static struct seat *wanted_seat(const struct subscriber *subscriber)
{
    const struct pass *pass = subscriber->stream->pass;
    return pass->ring == NULL ? NULL : pass->seats[place_on_ring(subscriber)];
}

/* False if the matchers know where it is from its id. */
static bool steer(const struct subscriber *subscriber)
{
    const struct pass *pass = subscriber->stream->pass;
    uint32_t place = place_on_ring(subscriber);
    if (place == ring_find(pass->ring, subscriber->id)) {
        return false;
    }
    for (uint32_t i = 0; pass->is_running && i < pass->layout->count; i++) {
        if (pass->layout->tracks[i]->link != NULL) {
            link_send(pass->layout->tracks[i]->link,
                      ENVELOPE(STEER, Steer, steer, .subscriber = subscriber->id, .seat = place));
        }
    }
    return true;
}

static void remove_unit(struct subscriber *subscriber, bool is_moving)
{
    const struct seat *seat = seat_find(subscriber->stream, subscriber->seat);
    subscriber->seat = 0;
    if (seat != NULL) {
        link_send(seat->link, ENVELOPE(REMOVE, Remove, remove, .subscriber = subscriber->id,
                                       .is_moving = is_moving));
    }
}

static void place_unit(struct subscriber *subscriber)
{
    const struct stream *stream = subscriber->stream;
    const struct seat *seat = wanted_seat(subscriber);
    if (seat == NULL || seat->feed != subscriber->seat) {
        remove_unit(subscriber, false);
    }
    if (seat == NULL || seat->link == NULL) {
        return;
    }
    subscriber->seat = seat->feed;
    subscriber->place_from = subscriber->is_group ? subscriber->reported : subscriber->place_from;
    uint64_t steered_from = steer(subscriber) ? stream->pass->sent.position : 0;
    uint64_t forgotten = subscriptions_of(stream->subscriptions, subscriber->id).forgotten_below;
    link_send(seat->link, ENVELOPE(PLACE, Place, place, .subscriber = subscriber->id,
                                   .token = subscriber->place_token, .from = subscriber->place_from,
                                   .matched_from = MAX(subscriber->born_at, steered_from),
                                   .known_from = MAX(subscriber->start, forgotten),
                                   .is_group = subscriber->is_group,
                                   .key = bytes_to_wire(name_bytes(&subscriber->key)),
                                   .set = bytes_to_wire(name_bytes(&subscriber->set))));
}

void subscriber_place(struct subscriber *subscriber, uint64_t from)
{
    if (!subscriber->is_group || subscriber->place_token == 0) {
        subscriber->place_token = random_next(&subscriber->stream->broker->random) | 1;
    }
    subscriber->place_from = from;
    place_unit(subscriber);
}

void subscriber_unplace(struct subscriber *subscriber)
{
    subscriber->place_token = 0;
    remove_unit(subscriber, false);
}

static void stand_by(struct subscriber *subscriber)
{
    struct stream *stream = subscriber->stream;
    subscriber->standby_ms = stream->broker->now.steady_ms + STANDBY_MS;
    roster_leave(&stream->standbys, &subscriber->standby_place);
    roster_join(&stream->standbys, &subscriber->standby_place, subscriber);
}

void subscriber_expect(struct subscriber *subscriber)
{
    const struct stream *stream = subscriber->stream;
    if (!stream_is_alone(stream) && !subscriber->is_group &&
        subscriptions_of(stream->subscriptions, subscriber->id).live >= FILTERS_WORTH_STANDBY) {
        subscriber_place(subscriber, subscriber->cursor);
        stand_by(subscriber);
    }
}

void seating_confirm(const struct seat *seat, const Wire__Seated *seated)
{
    const struct cluster *cluster = seat->stream->broker->cluster;
    struct subscriber *subscriber = map_get(&seat->stream->subscribers, seated->subscriber);
    const struct site *site = cluster_find(cluster, seat->node);
    if (subscriber != NULL && subscriber->seat == seat->feed &&
        subscriber->place_token == seated->token && site != NULL) {
        holders_tell_seat(subscriber, site);
    }
}

/* The sequencer may only be silent, and then its clients would not know to leave it. */
void seating_lose(const struct seat *seat)
{
    size_t at = 0;
    FOR_EACH_SUBSCRIBER(subscriber, seat->stream, &at)
    {
        if (subscriber->seat == seat->feed && subscriber->holders.count > 0) {
            stand_by(subscriber);
            holders_end(subscriber, &(struct error){STATUS_UNAVAILABLE, "its sequencer was lost"});
            subscriber_leave(subscriber, false);
        }
    }
}

void seating_remove_moved(struct stream *stream)
{
    size_t at = 0;
    FOR_EACH_SUBSCRIBER(subscriber, stream, &at)
    {
        const struct seat *seat = wanted_seat(subscriber);
        if (subscriber->seat != 0 && (seat == NULL || seat->feed != subscriber->seat)) {
            remove_unit(subscriber, true);
            stand_by(subscriber);
        }
    }
}

void seating_place_moved(struct stream *stream)
{
    ARRAY(struct subscriber *) members = {0};
    size_t at = 0;
    FOR_EACH_SUBSCRIBER(subscriber, stream, &at)
    {
        if (subscriber->place_token != 0 && subscriber->seat == 0) {
            place_unit(subscriber);
            MUST(!subscriber_is_in_set(subscriber) || ARRAY_PUSH(&members, subscriber));
        }
    }
    /* No member of a set may be told to attach until the sequencer has them all. */
    for (size_t i = 0; i < members.count; i++) {
        subscriber_place(members.items[i], members.items[i]->place_from);
    }
    ARRAY_RELEASE(&members);
}

void seating_steer_all(struct stream *stream)
{
    size_t at = 0;
    FOR_EACH_SUBSCRIBER(subscriber, stream, &at)
    {
        if (subscriber->seat != 0) {
            steer(subscriber);
        }
    }
}

void seating_advance(struct stream *stream)
{
    for (struct subscriber *subscriber; (subscriber = roster_first(&stream->standbys)) != NULL &&
                                        stream_is_time(stream, subscriber->standby_ms);) {
        roster_leave(&stream->standbys, &subscriber->standby_place);
        if (subscriber->holders.count == 0 && !subscriber->is_group &&
            !subscriber_is_in_set(subscriber)) {
            subscriber_unplace(subscriber);
        }
    }
}
