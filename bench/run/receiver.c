#include "bench/run/receiver.h"

#include "bench/common/clock.h"
#include "bench/run/sender.h"
#include "bench/run/stamp.h"
#include "proto/base/must.h"

/* What is owed next: matches[place], in the pass that begins at turn `pass`. */
struct track {
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t awaited;
    uint64_t pass;
    size_t place;
    uint64_t offered; /* The sender's, as last seen. */
};

static uint64_t events_of(const struct receiver *receiver)
{
    return receiver->stage->plan->workload->events.count;
}

/* How many turns before this one are the subscriber's. */
static uint64_t rank_of(const struct receiver *receiver, uint64_t turn)
{
    const struct share *share = receiver->share;
    size_t low = 0;
    for (size_t high = share->matches.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (share->matches.items[middle].event < turn % events_of(receiver)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return turn / events_of(receiver) * share->matches.count + low;
}

static const struct match *match_of(const struct receiver *receiver, uint64_t turn)
{
    const struct share *share = receiver->share;
    const struct match *match =
        &share->matches.items[rank_of(receiver, turn) % share->matches.count];
    return match->event == turn % events_of(receiver) ? match : NULL;
}

static void await_from(const struct receiver *receiver, struct track *track, uint64_t turn)
{
    const struct share *share = receiver->share;
    uint64_t rank = rank_of(receiver, turn);
    track->pass = rank / share->matches.count * events_of(receiver);
    track->place = rank % share->matches.count;
    track->awaited = track->pass + share->matches.items[track->place].event;
}

void receiver_open(struct receiver *receiver, struct stage *stage, const struct share *share)
{
    size_t count = stage->plan->publishers;
    *receiver = (struct receiver){
        .stage = stage,
        .share = share,
        .tracks = must_have(aligned_alloc(CACHE_LINE_BYTES, count * sizeof(struct track)))};
    for (size_t i = 0; i < count; i++) {
        receiver->tracks[i] = (struct track){.awaited = UINT64_MAX};
        if (share->matches.count > 0) {
            await_from(receiver, &receiver->tracks[i], first_turn(stage->plan, i));
        }
    }
}

void receiver_release(struct receiver *receiver)
{
    free(receiver->tracks);
}

static void add_gap(struct receiver *receiver, struct gap gap)
{
    if (gap.from < gap.to) {
        receiver->gaps[receiver->gap_count++ % GAPS_MAX] = gap;
    }
}

static bool fill_gap(struct receiver *receiver, struct stamp stamp)
{
    for (struct gap *gap = receiver->gaps; gap < receiver->gaps + GAPS_MAX; gap++) {
        if (gap->publisher == stamp.publisher && gap->from <= stamp.turn && stamp.turn < gap->to) {
            struct gap before = {stamp.publisher, gap->from, stamp.turn};
            gap->from = stamp.turn + 1;
            if (rank_of(receiver, before.from) < rank_of(receiver, before.to)) {
                add_gap(receiver, before);
            }
            return true;
        }
    }
    return false;
}

/* NULL unless this is the event's first arrival. */
static const struct match *take_unexpected(struct receiver *receiver, struct stamp stamp)
{
    struct track *track = &receiver->tracks[stamp.publisher];
    bool may_be_owed = receiver->share->matches.count > 0 &&
                       stamp.turn >= first_turn(receiver->stage->plan, stamp.publisher);
    const struct match *match = may_be_owed ? match_of(receiver, stamp.turn) : NULL;
    if (match == NULL) {
        receiver->wrong++;
    } else if (stamp.turn > track->awaited) {
        receiver->skipped += rank_of(receiver, stamp.turn) - rank_of(receiver, track->awaited);
        add_gap(receiver, (struct gap){stamp.publisher, track->awaited, stamp.turn});
        await_from(receiver, track, stamp.turn + 1);
    } else if (fill_gap(receiver, stamp)) {
        receiver->reordered++;
    } else {
        receiver->repeated++;
        return NULL;
    }
    return match;
}

static bool was_sent(struct receiver *receiver, struct bytes payload)
{
    const struct stage *stage = receiver->stage;
    if (payload.size != stage->payload.size ||
        !bytes_equal(bytes_after(payload, STAMP_BYTES), bytes_after(stage->payload, STAMP_BYTES))) {
        return false;
    }
    struct stamp stamp = stamp_read(payload.data);
    if (stamp.publisher >= stage->plan->publishers) {
        return false;
    }
    struct track *track = &receiver->tracks[stamp.publisher];
    if (stamp.turn >= track->offered) {
        track->offered = stage->senders[stamp.publisher].offered;
    }
    return stamp.turn < track->offered;
}

static void note_arrival(struct receiver *receiver, struct stamp stamp, const struct match *match,
                         const uint64_t *matched, size_t matched_count)
{
    if (matched != NULL && receiver->share->filter_count > 0) {
        uint32_t digest = 0;
        for (size_t i = 0; i < matched_count; i++) {
            digest += digest_of(matched[i]);
        }
        if (digest != match->digest) {
            receiver->wrong++;
        }
    }
    if (receiver->until_timed-- == 0) {
        receiver->until_timed = receiver->stage->timed_every - 1;
        uint64_t now_ns = clock_ns();
        histogram_add(&receiver->stage->delivery, now_ns - MIN(stamp.due_ns, now_ns));
    }
    count_set(&receiver->delivered, receiver->delivered + 1);
}

void receiver_take(struct receiver *receiver, struct bytes payload, const uint64_t *matched,
                   size_t matched_count)
{
    if (!was_sent(receiver, payload)) {
        receiver->wrong++;
        return;
    }
    struct stamp stamp = stamp_read(payload.data);
    struct track *track = &receiver->tracks[stamp.publisher];
    if (stamp.turn != track->awaited) {
        const struct match *match = take_unexpected(receiver, stamp);
        if (match != NULL) {
            note_arrival(receiver, stamp, match, matched, matched_count);
        }
        return;
    }
    const struct share *share = receiver->share;
    note_arrival(receiver, stamp, &share->matches.items[track->place], matched, matched_count);
    if (++track->place == share->matches.count) {
        track->place = 0;
        track->pass += events_of(receiver);
    }
    count_set(&track->awaited, track->pass + share->matches.items[track->place].event);
}

uint64_t receiver_awaited(const struct receiver *receiver, size_t publisher)
{
    return receiver->tracks[publisher].awaited;
}

void receiver_add_faults(const struct receiver *receiver, bool is_over, struct faults *faults)
{
    uint64_t reordered = receiver->reordered; /* First, so that it is no more than `skipped`. */
    faults->lost += receiver->skipped - reordered;
    faults->reordered += reordered;
    faults->repeated += receiver->repeated;
    faults->wrong += receiver->wrong;
    for (size_t i = 0; is_over && i < receiver->stage->plan->publishers; i++) {
        uint64_t end = receiver->stage->senders[i].turn;
        uint64_t awaited = receiver_awaited(receiver, i);
        faults->lost += awaited < end ? rank_of(receiver, end) - rank_of(receiver, awaited) : 0;
    }
}
