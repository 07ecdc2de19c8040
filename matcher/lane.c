#include "matcher/lane.h"

#include <inttypes.h>

#include "proto/base/must.h"

/* A window's matches can be far larger than the window, so they go in pieces of about this. */
#define PART_BYTES (256 * KIB)

struct lane *lane_new(const Wire__Pass *pass, uint64_t seed)
{
    struct lane *lane = must_allocate(sizeof *lane);
    lane->stream = pass->stream;
    lane->pass = pass->pass;
    lane->sieve = sieve_new(seed);
    lane->queued_end = lane->sifting.position = lane->part_first = pass->first;
    return lane;
}

static size_t drop_first_window(struct lane *lane)
{
    size_t cost = FIFO_FIRST(&lane->windows).cost;
    slice_release(&FIFO_FIRST(&lane->windows).records);
    FIFO_DROP(&lane->windows);
    return cost;
}

size_t lane_free(struct lane *lane)
{
    size_t cost = 0;
    while (lane->windows.count > 0) {
        cost += drop_first_window(lane);
    }
    FIFO_RELEASE(&lane->windows);
    sieve_free(lane->sieve);
    buffer_release(&lane->part.out);
    free(lane);
    return cost;
}

enum status lane_queue(struct lane *lane, const struct message *message, struct error *error)
{
    const Wire__Window *window = message->envelope->window;
    if (window->first != lane->queued_end) {
        return FAIL(error, STATUS_PROTOCOL, "a window begins at %" PRIu64 ", not at %" PRIu64,
                    window->first, lane->queued_end);
    }
    lane->sweep_due |= window->floor > lane->floor;
    lane->floor = window->floor;
    lane->queued_end = window->end;
    if (message->bulk.bytes.size > 0) {
        struct slice records = slice_share(message->bulk, message->bulk.bytes);
        MUST(FIFO_PUSH(&lane->windows, (struct waiting_window){records, window->end, message->cost,
                                                               window->end == window->first}));
    }
    return STATUS_OK;
}

bool lane_has_work(const struct lane *lane)
{
    return lane->windows.count > 0 || lane->sweep_due;
}

static void send_part(struct lane *lane, struct link *sequencer)
{
    struct slice run;
    MUST(slice_copy(&run, buffer_bytes(&lane->part.out)));
    link_send_data(sequencer,
                   ENVELOPE(PART, Part, part, .stream = lane->stream, .pass = lane->pass,
                            .first = lane->part_first, .end = lane->sifting.position),
                   run);
    slice_release(&run);
    lane->part_first = lane->sifting.position;
    run_writer_clear(&lane->part);
}

static uint64_t sift(struct lane *lane, struct link *broker, struct link *sequencer)
{
    const struct waiting_window *window = &FIFO_FIRST(&lane->windows);
    if (sifting_is_done(&lane->sifting)) {
        lane->sifting.records = window->records.bytes;
    }
    lane->sifting.examined = 0;
    struct record control;
    if (sieve_sift(lane->sieve, &lane->sifting, window->end, &lane->part, &control)) {
        subscriptions_apply(sieve_subscriptions(lane->sieve), &control);
    }
    if (sifting_is_done(&lane->sifting)) {
        send_part(lane, sequencer);
        link_release(broker, drop_first_window(lane));
    } else if (lane->part.out.size >= PART_BYTES) {
        send_part(lane, sequencer);
    }
    if (lane->windows.count == 0) {
        buffer_release(&lane->part.out);
    }
    return lane->sifting.examined;
}

uint64_t lane_work(struct lane *lane, struct link *broker, struct link *sequencer)
{
    bool is_loading = lane->windows.count > 0 && FIFO_FIRST(&lane->windows).is_load;
    if (lane->sweep_due && !is_loading) {
        lane->sweep_due = subscriptions_sweep(sieve_subscriptions(lane->sieve), lane->floor);
    }
    if (is_loading) {
        struct record record;
        struct bytes records = FIFO_FIRST(&lane->windows).records.bytes;
        MUST(record_take(&records, &record));
        subscriptions_apply(sieve_subscriptions(lane->sieve), &record);
        link_release(broker, drop_first_window(lane));
        lane->sweep_due = true;
        return 0;
    }
    return lane->windows.count > 0 ? sift(lane, broker, sequencer) : 0;
}
