#include "broker/pass/seat.h"

#include "broker/burial.h"
#include "broker/cursors.h"
#include "broker/pass/backlog.h"
#include "broker/pass/seating.h"
#include "broker/stream.h"
#include "proto/base/must.h"

struct seat *seat_find(const struct stream *stream, uint64_t feed)
{
    for (size_t i = 0; stream->pass != NULL && i < stream->pass->seat_count; i++) {
        struct seat *seat = stream->pass->seats[i];
        if (seat->feed == feed && seat->link != NULL) {
            return seat;
        }
    }
    return NULL;
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct seat *seat = owner;
    struct stream *stream = seat->stream;
    const Wire__Message *envelope = message->envelope;
    switch (envelope->body_case) {
    case WIRE__MESSAGE__BODY_PROGRESS:
        pass_take_progress(seat, envelope->progress);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_BROKEN:
        if (envelope->broken->pass == stream->pass->number) {
            pass_break(stream);
        }
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_SEATED:
        seating_confirm(seat, envelope->seated);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_LOAD:
        backlog_load(seat, envelope->load);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_READ:
        backlog_read(seat, envelope->read);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_EVICT:
        subscriber_evict(stream, envelope->evict);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_ADVANCE:
        cursors_advance_group(stream, envelope->advance);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_BURY:
        burial_begin(stream, seat->feed, envelope->bury, message->bulk.bytes);
        return STATUS_OK;
    default:
        return link_refuse(message, error);
    }
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct seat *seat = owner;
    seat->link = NULL;
    pass_break(seat->stream);
    seating_lose(seat);
}

static struct seat *seat_new(struct stream *stream, uint64_t node)
{
    static const struct link_handler handler = {receive, NULL, ended};
    struct broker *broker = stream->broker;
    struct seat *seat = must_allocate(sizeof *seat);
    *seat = (struct seat){.stream = stream,
                          .feed = random_next(&broker->random) | 1,
                          .node = node,
                          .next = stream->pass->done.position};
    seat->link = site_open(
        must_have(cluster_find_alive(broker->cluster, node)), broker->links, ROLE_SEQUENCER,
        ENVELOPE(OPEN_FEED, OpenFeed, open_feed, .feed = seat->feed, .next = seat->next,
                 .stream = bytes_to_wire(bytes_from_text(stream->name))),
        &handler, seat, 0);
    return seat;
}

/* The count, if that node has no seat that is still there. */
static size_t place_of(struct seat *const *seats, size_t count, uint64_t node)
{
    size_t place = 0;
    while (place < count &&
           (seats[place] == NULL || seats[place]->node != node || seats[place]->link == NULL)) {
        place++;
    }
    return place;
}

bool seats_fit(const struct pass *pass)
{
    bool is_so = pass->seat_count == pass->sequencer_count;
    for (size_t i = 0; i < pass->sequencer_count && is_so; i++) {
        is_so = place_of(pass->seats, pass->seat_count, pass->sequencers[i]) < pass->seat_count;
    }
    return is_so;
}

static void free_seats(struct seat **seats, size_t count, const struct error *reason)
{
    for (size_t i = 0; i < count; i++) {
        if (seats[i] != NULL) {
            link_close(seats[i]->link, reason);
            free(seats[i]);
        }
    }
}

void seats_end(struct pass *pass, const struct error *reason)
{
    free_seats(pass->seats, pass->seat_count, reason);
    ring_free(pass->ring);
}

static void change_ring(struct stream *stream)
{
    struct pass *pass = stream->pass;
    struct seat *old[SEATS_MAX];
    size_t old_count = pass->seat_count;
    memcpy(old, pass->seats, sizeof old);
    pass->seat_count = pass->sequencer_count;
    for (size_t i = 0; i < pass->seat_count; i++) {
        size_t place = place_of(old, old_count, pass->sequencers[i]);
        pass->seats[i] = place < old_count ? old[place] : seat_new(stream, pass->sequencers[i]);
        if (place < old_count) {
            old[place] = NULL;
        }
    }
    free_seats(old, old_count, NULL);
    ring_free(pass->ring);
    pass->ring = pass->seat_count == 0 ? NULL : ring_new(pass->sequencers, pass->seat_count);
}

/* A sequencer must lose a unit before a pass that leaves out its matches, and gain one only after
 * the last pass that did. */
void seats_begin_pass(struct stream *stream)
{
    struct pass *pass = stream->pass;
    bool changes = !seats_fit(pass);
    if (changes) {
        change_ring(stream);
        seating_remove_moved(stream);
    }
    for (size_t i = 0; i < pass->seat_count; i++) {
        pass->seats[i]->has_answered = false;
        link_send(pass->seats[i]->link,
                  ENVELOPE(PASS, Pass, pass, .pass = pass->number, .first = pass->done.position,
                           .source_count = pass->layout == NULL ? 0 : pass->layout->count));
    }
    if (changes) {
        seating_place_moved(stream);
    }
}
