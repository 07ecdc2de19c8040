#include "broker/pass/backlog.h"

#include "broker/holder.h"
#include "broker/pass/seat.h"
#include "broker/pass/seating.h"
#include "broker/reading.h"
#include "broker/stream.h"
#include "proto/base/must.h"

/* A sequencer indexes an answer at one go, and may get one for each of its laggards before it next
 * pings. Larger ones can keep it silent for so long that it counts as lost. */
enum {
    FILTERS_PER_ANSWER = 128
};

struct errand {
    struct stream *stream;
    uint64_t feed;
    Wire__Ticket ticket;
    struct reading reading;
};

static struct subscriber *find_subscriber(const struct seat *seat, const Wire__Ticket *ticket)
{
    return seat == NULL || ticket == NULL ? NULL
                                          : map_get(&seat->stream->subscribers, ticket->subscriber);
}

void backlog_load(const struct seat *seat, const Wire__Load *load)
{
    const struct subscriber *subscriber = find_subscriber(seat, load->ticket);
    if (subscriber == NULL) {
        return;
    }
    const struct stream *stream = subscriber->stream;
    uint32_t slots[FILTERS_PER_ANSWER];
    size_t listed = subscriptions_list(stream->subscriptions, subscriber->id, load->first_id, slots,
                                       FILTERS_PER_ANSWER);
    Wire__Subscription *items = must_allocate(listed * sizeof *items);
    Wire__Subscription *pointers[FILTERS_PER_ANSWER];
    size_t count = 0;
    for (size_t text_bytes = 0; count < listed && text_bytes < CHUNK_TEXT_BYTES; count++) {
        const struct subscription *held = &subscriptions_slots(stream->subscriptions)[slots[count]];
        struct bytes text = stream->filters.items[slots[count]];
        items[count] = *WIRE(Subscription, subscription, .id = held->id,
                             .text = bytes_to_wire(text), .from = held->from, .until = held->until);
        pointers[count] = &items[count];
        text_bytes += text.size;
    }
    link_send(seat->link,
              ENVELOPE(LOADED, Loaded, loaded, .ticket = load->ticket, .n_subscriptions = count,
                       .subscriptions = pointers, .as_of = stream->log.committed.position));
    free(items);
}

static void send_records(void *owner, struct slice records, struct log_place first,
                         const struct error *failure)
{
    struct errand *errand = owner;
    const struct seat *seat = seat_find(errand->stream, errand->feed);
    struct subscriber *subscriber = find_subscriber(seat, &errand->ticket);
    if (subscriber != NULL && failure == NULL) {
        link_send_bulk(seat->link,
                       ENVELOPE(RECORDS, Records, records, .ticket = &errand->ticket,
                                .first = first.position, .lost_below = first.events_end,
                                .changed_at = subscriber->changed_at),
                       records);
    } else if (subscriber != NULL) {
        /* Its holders then lose their links to the sequencer, resume, and so try again. */
        subscriber_unplace(subscriber);
        if (subscriber_is_in_set(subscriber)) {
            subscriber_place(subscriber, subscriber->reported);
        }
    }
    free(errand);
}

void backlog_read(const struct seat *seat, const Wire__Read *read)
{
    const struct subscriber *subscriber = find_subscriber(seat, read->ticket);
    if (subscriber != NULL && read->position < seat->stream->log.committed.position) {
        struct errand *errand = must_allocate(sizeof *errand);
        *errand = (struct errand){
            seat->stream, seat->feed, *read->ticket, {.done = send_records, .owner = errand}};
        reading_begin(&errand->reading, subscriber->stream, read->position);
    }
}
