#include "broker/pass/track.h"

#include "broker/pass/journal.h"
#include "broker/portrait.h"
#include "broker/stream.h"
#include "proto/base/must.h"

enum {
    STRIKES_MAX = 3,
    STRIKES_FORGOTTEN_MS = 5000
};

static void lose(struct track *track)
{
    portrait_free(track->load);
    track->load = NULL;
    track->link = NULL;
    track->stage = TRACK_LOST;
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    lose(owner);
    stream_wake(((struct track *)owner)->stream);
}

void track_abandon(struct track *track)
{
    link_close(track->link, &(struct error){STATUS_END, "the lane is not needed"});
    lose(track);
}

static void take_applied(struct track *track, uint64_t end)
{
    const struct stream *stream = track->stream;
    if (track->stage == TRACK_AWAITED) {
        track->stage = TRACK_READY;
    } else if (track->stage == TRACK_INHERITING && end >= stream->journal.base &&
               end <= stream->log.committed.position) {
        track->stage = TRACK_READY;
        track->known_end = end;
    } else {
        track_abandon(track);
    }
}

static void take_break(const struct track *track)
{
    struct pass *pass = track->stream->pass;
    uint64_t now_ms = track->stream->broker->now.steady_ms;
    pass->strikes = now_ms - pass->strike_ms < STRIKES_FORGOTTEN_MS ? pass->strikes + 1 : 1;
    pass->strike_ms = now_ms;
    if (pass->strikes >= STRIKES_MAX) {
        pass->strikes = 0;
        pass->shunned = track->node;
        pass->generation = 0;
    }
    pass_break(track->stream);
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct track *track = owner;
    const Wire__Message *envelope = message->envelope;
    if (envelope->body_case == WIRE__MESSAGE__BODY_APPLIED) {
        take_applied(track, envelope->applied->end);
    } else if (envelope->body_case != WIRE__MESSAGE__BODY_BROKEN) {
        return link_refuse(message, error);
    } else if (envelope->broken->pass == track->stream->pass->number) {
        take_break(track);
    }
    stream_wake(track->stream);
    return STATUS_OK;
}

static void resume(void *owner)
{
    stream_wake(((struct track *)owner)->stream);
}

static struct track *open_track(struct track wanted, Wire__OpenLane *open)
{
    static const struct link_handler handler = {receive, resume, ended};
    const struct broker *broker = wanted.stream->broker;
    struct site *site = cluster_find_alive(broker->cluster, wanted.node);
    struct track *track = must_allocate(sizeof *track);
    *track = wanted;
    track->users = 1;
    open->lane = track->lane;
    open->stream = bytes_to_wire(bytes_from_text(wanted.stream->name));
    open->epoch = wanted.stream->log.end.epoch;
    if (site == NULL) {
        lose(track);
    } else {
        track->link = site_open(site, broker->links, ROLE_MATCHER,
                                ENVELOPE_OF(OPEN_LANE, open_lane, open), &handler, track, 0);
    }
    return track;
}

struct track *track_new(struct stream *stream, uint64_t node, const struct cubes *cubes,
                        uint32_t owner)
{
    struct buffer encoded = {0};
    cubes_encode(cubes, &encoded);
    MUST(!encoded.failed);
    struct track *track = open_track(
        (struct track){.stream = stream,
                       .lane = random_next(&stream->broker->random),
                       .node = node,
                       .region = cubes_region(cubes, owner),
                       .stage = TRACK_LOADING,
                       .load = portrait_new(stream, false),
                       .known_end = stream->log.committed.position},
        WIRE(OpenLane, open_lane, .cubes = bytes_to_wire(buffer_bytes(&encoded)), .owner = owner));
    buffer_release(&encoded);
    return track;
}

struct track *track_inherit(struct stream *stream, uint64_t node, uint64_t lane, uint64_t region)
{
    return open_track((struct track){.stream = stream,
                                     .lane = lane,
                                     .node = node,
                                     .region = region,
                                     .stage = TRACK_INHERITING},
                      WIRE(OpenLane, open_lane, .is_inherited = true));
}

void track_release(struct track *track, bool leaves_lane)
{
    if (--track->users > 0) {
        return;
    }
    if (leaves_lane) {
        link_close(track->link, NULL);
        track->link = NULL;
    }
    track_abandon(track);
    buffer_release(&track->window.out);
    free(track);
}

/* A piece at a time, since the stream has other work. */
static void send_load(struct track *track)
{
    struct slice piece;
    if (portrait_take(track->load, &piece)) {
        link_send_data(track->link, ENVELOPE(FILTERS, Filters, filters, ), piece);
        slice_release(&piece);
    } else {
        portrait_free(track->load);
        track->load = NULL;
    }
    stream_wake(track->stream);
}

bool track_advance(struct track *track)
{
    const struct stream *stream = track->stream;
    if (track->stage == TRACK_LOST || track->stage == TRACK_INHERITING ||
        !link_has_credit(track->link)) {
        return false;
    }
    if (track->load != NULL) {
        send_load(track);
        return false;
    }
    for (struct slice record;
         journal_find(&stream->journal, track->known_end, &record, &track->known_end);) {
        link_send_data(track->link, ENVELOPE(FILTERS, Filters, filters, .end = track->known_end),
                       record);
        if (!link_has_credit(track->link)) {
            return false;
        }
    }
    track->known_end = stream->log.committed.position;
    if (track->stage == TRACK_LOADING) {
        track->stage = TRACK_AWAITED;
        link_send(track->link,
                  ENVELOPE(FILTERS, Filters, filters, .end = track->known_end, .is_awaited = true));
    }
    return true;
}
