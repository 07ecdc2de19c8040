#include "matcher/lane.h"

#include <inttypes.h>

#include "proto/base/must.h"
#include "proto/metrics/histogram.h"

#define CREDIT_BYTES (4 * MIB)

/* A window's matches can be far larger than the window, so they go in pieces of about this. */
#define PART_BYTES (256 * KIB)

static bool can_work(const struct lane *lane)
{
    return lane->sweep_due || lane->indexing_due || lane->is_indexing ||
           (lane->work.count > 0 &&
            (FIFO_FIRST(&lane->work).kind == WORK_FILTERS || fanout_has_credit(lane->fanout)));
}

/* Takes its place at the back of those that have work, or gives it up. */
static void line_up(struct lane *lane)
{
    struct roster *roster =
        lane->fanout != NULL ? &lane->matcher->serving : &lane->matcher->loading;
    roster = can_work(lane) ? roster : NULL;
    if (lane->roster != NULL && lane->roster != roster) {
        roster_leave(lane->roster, &lane->busy_place);
    }
    lane->roster = roster;
    if (roster != NULL) {
        roster_join(roster, &lane->busy_place, lane);
    }
}

static void drop_first_work(struct lane *lane)
{
    if (lane->leader != NULL) {
        link_release(lane->leader, FIFO_FIRST(&lane->work).cost);
    }
    slice_release(&FIFO_FIRST(&lane->work).bulk);
    FIFO_DROP(&lane->work);
}

static void leave_pass(struct lane *lane)
{
    for (size_t left = lane->work.count; left > 0; left--) {
        struct work work = FIFO_FIRST(&lane->work);
        if (work.kind != WORK_FILTERS) {
            drop_first_work(lane);
        } else {
            FIFO_DROP(&lane->work);
            MUST(FIFO_PUSH(&lane->work, work));
        }
    }
    fanout_free(lane->fanout);
    lane->fanout = NULL;
    lane->sifting = (struct sifting){0};
    run_writer_clear(&lane->part);
    line_up(lane);
}

void lane_free(struct lane *lane)
{
    lane->leader = NULL;
    lane->sweep_due = lane->indexing_due = lane->is_indexing = false;
    while (lane->work.count > 0) {
        drop_first_work(lane);
    }
    leave_pass(lane);
    roster_leave(&lane->matcher->orphans, &lane->orphan_place);
    meter_forget(&lane->matcher->meter, &lane->effort);
    map_remove(&lane->matcher->lanes, lane->id);
    FIFO_RELEASE(&lane->work);
    sieve_free(lane->sieve);
    cubes_free(lane->cubes);
    buffer_release(&lane->part.out);
    free(lane);
}

static void fanout_changed(void *owner, bool is_broken)
{
    struct lane *lane = owner;
    if (is_broken) {
        leave_pass(lane);
        link_send(lane->leader, ENVELOPE(BROKEN, Broken, broken, .pass = lane->pass));
    }
    line_up(lane);
}

static enum status begin_pass(struct lane *lane, const Wire__Pass *pass, struct error *error)
{
    leave_pass(lane);
    lane->pass = pass->pass;
    lane->queued_end = lane->sifting.position = pass->first;
    lane->fanout = lane->is_loaded ? fanout_new(lane->matcher, pass, fanout_changed, lane) : NULL;
    return lane->fanout != NULL
               ? STATUS_OK
               : FAIL(error, STATUS_PROTOCOL, "a pass lacks its filters or its ring");
}

static void queue(struct lane *lane, const struct message *message, struct work work)
{
    MUST(slice_keep(&work.bulk, message->bulk));
    work.cost = message->cost;
    MUST(FIFO_PUSH(&lane->work, work));
}

static enum status take_window(struct lane *lane, const struct message *message,
                               struct error *error)
{
    const Wire__Window *window = message->envelope->window;
    if (lane->fanout != NULL &&
        (window->first != lane->queued_end || window->end < window->first)) {
        return FAIL(error, STATUS_PROTOCOL, "a window begins at %" PRIu64 ", not at %" PRIu64,
                    window->first, lane->queued_end);
    }
    lane->sweep_due |= window->floor > lane->floor;
    lane->floor = window->floor;
    lane->queued_end = window->end;
    lane->known_end = MAX(lane->known_end, window->end);
    if (lane->fanout != NULL && window->end > window->first) {
        queue(lane, message,
              (struct work){.kind = window->is_run ? WORK_RUN : WORK_RECORDS,
                            .end = window->end,
                            .committed_ns = window->committed_ns,
                            .received_ns = cluster_clock_ns(lane->matcher->cluster)});
    } else {
        link_release(lane->leader, message->cost);
    }
    return STATUS_OK;
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct lane *lane = owner;
    const Wire__Message *envelope = message->envelope;
    enum status status = STATUS_OK;
    if (envelope->body_case == WIRE__MESSAGE__BODY_WINDOW) {
        status = take_window(lane, message, error);
    } else if (envelope->body_case == WIRE__MESSAGE__BODY_FILTERS) {
        lane->is_loaded |= envelope->filters->is_awaited;
        lane->known_end = MAX(lane->known_end, envelope->filters->end);
        queue(lane, message,
              (struct work){.kind = WORK_FILTERS,
                            .end = lane->known_end,
                            .is_awaited = envelope->filters->is_awaited});
    } else if (envelope->body_case == WIRE__MESSAGE__BODY_PASS) {
        status = begin_pass(lane, envelope->pass, error);
    } else if (envelope->body_case != WIRE__MESSAGE__BODY_STEER) {
        status = link_refuse(message, error);
    } else if (lane->fanout != NULL) {
        fanout_steer(lane->fanout, envelope->steer);
    }
    line_up(lane);
    return status;
}

static void forget_leader(struct lane *lane)
{
    lane->leader = NULL;
    leave_pass(lane);
    for (size_t i = 0; i < lane->work.count; i++) {
        FIFO_AT(&lane->work, i).cost = 0;
        FIFO_AT(&lane->work, i).is_awaited = false;
    }
}

static void ended(void *owner, const struct error *reason)
{
    struct lane *lane = owner;
    if (reason->status != STATUS_UNAVAILABLE || !lane->is_loaded) {
        lane_free(lane);
        return;
    }
    forget_leader(lane);
    lane->orphaned_ms = lane->matcher->now_ms;
    roster_join(&lane->matcher->orphans, &lane->orphan_place, lane);
}

static struct lane *lane_new(struct matcher *matcher, const Wire__OpenLane *open)
{
    struct cubes *cubes = cubes_decode(bytes_from_wire(open->cubes));
    if (cubes == NULL || open->owner >= cubes_owner_count(cubes)) {
        cubes_free(cubes);
        return NULL;
    }
    struct lane *lane = must_allocate(sizeof *lane);
    *lane = (struct lane){
        .matcher = matcher,
        .id = open->lane,
        .cubes = cubes,
        .effort.stream = name_of_bytes(bytes_from_wire(open->stream)),
        .sieve = sieve_new(random_next(&matcher->cluster->random), cubes, open->owner)};
    MUST(map_put(&matcher->lanes, lane->id, lane));
    return lane;
}

enum status lane_accept(struct matcher *matcher, struct link *link, const Wire__OpenLane *open,
                        struct error *error)
{
    static const struct link_handler handler = {receive, NULL, ended};
    struct lane *lane = map_get(&matcher->lanes, open->lane);
    if (open->is_inherited && lane != NULL && lane->is_loaded && lane->epoch < open->epoch) {
        link_close(lane->leader, NULL);
        forget_leader(lane);
        roster_leave(&matcher->orphans, &lane->orphan_place);
        link_send(link, ENVELOPE(APPLIED, Applied, applied, .end = lane->known_end));
    } else if (open->is_inherited || lane != NULL || (lane = lane_new(matcher, open)) == NULL) {
        return FAIL(error, STATUS_NOT_FOUND, "the matcher cannot give that lane");
    }
    lane->leader = link;
    lane->epoch = open->epoch;
    link_adopt(link, &handler, lane, CREDIT_BYTES);
    return STATUS_OK;
}

/* One record at a time, since it may hold a thousand filters. */
static void apply_filters(struct lane *lane)
{
    struct work *work = &FIFO_FIRST(&lane->work);
    struct record record;
    if (record_take(&work->bulk.bytes, &record)) {
        struct subscriptions *table = sieve_subscriptions(lane->sieve);
        subscriptions_apply(table, &record);
        lane->indexing_due |= lane->is_loaded && sieve_is_loading(lane->sieve) &&
                              !subscriptions_of(table, record.owner).has_open_change;
        lane->sweep_due = lane->is_loaded;
        if (record.kind == RECORD_SUBSCRIBER_CLOSE && lane->fanout != NULL) {
            fanout_forget(lane->fanout, record.owner);
        }
    }
    bool is_done = work->bulk.bytes.size < RECORD_HEADER_BYTES;
    lane->is_indexing = is_done && work->is_awaited && sieve_is_loading(lane->sieve);
    if (is_done && !lane->is_indexing) {
        if (work->is_awaited) {
            link_send(lane->leader, ENVELOPE(APPLIED, Applied, applied, .end = work->end));
        }
        drop_first_work(lane);
    }
}

static void index_filters(struct lane *lane)
{
    sieve_load(lane->sieve);
    lane->is_indexing = sieve_is_loading(lane->sieve);
    lane->indexing_due = false;
}

static void sift(struct lane *lane)
{
    const struct work *work = &FIFO_FIRST(&lane->work);
    struct sifting *sifting = &lane->sifting;
    if (sifting_is_done(sifting) && work->kind == WORK_RUN) {
        run_reader_start(&sifting->picked, work->bulk.bytes);
    } else if (sifting_is_done(sifting)) {
        sifting->records = work->bulk.bytes;
    }
    if (sieve_is_loading(lane->sieve) && sifting_has_events(sifting, work->end)) {
        index_filters(lane);
        return;
    }
    struct matcher *matcher = lane->matcher;
    sifting->examined = 0;
    sifting->events_max = meter_allowance(&matcher->meter, matcher->now_ms);
    meter_begin(&matcher->meter);
    sieve_sift(lane->sieve, sifting, work->end, &lane->part);
    meter_end(&matcher->meter, &lane->effort, sifting->examined, sifting->examined,
              matcher->now_ms);
    matcher->events_examined += sifting->examined;

    bool is_done = !sifting_has_events(sifting, work->end);
    struct work window = *work;
    if (is_done) {
        *sifting = (struct sifting){.position = work->end};
        drop_first_work(lane);
    }
    if (is_done || lane->part.out.size >= PART_BYTES) {
        fanout_send(lane->fanout, buffer_bytes(&lane->part.out), sifting->position,
                    window.committed_ns,
                    elapsed_ns(window.received_ns, cluster_clock_ns(matcher->cluster)));
        run_writer_clear(&lane->part);
    }
    if (lane->work.count == 0) {
        buffer_release(&lane->part.out);
    }
}

void lane_work(struct lane *lane)
{
    /* A subscriber's filters may come in several records, and are in order only after the last. */
    bool has_filters = lane->work.count > 0 && FIFO_FIRST(&lane->work).kind == WORK_FILTERS;
    if (has_filters && !lane->is_indexing) {
        apply_filters(lane);
    } else if (!lane->is_indexing && lane->work.count > 0 && fanout_has_credit(lane->fanout)) {
        sift(lane);
    } else if (lane->is_indexing || lane->indexing_due) {
        index_filters(lane);
    }
    if (lane->sweep_due && !has_filters && !lane->is_indexing) {
        lane->sweep_due = subscriptions_sweep(sieve_subscriptions(lane->sieve), lane->floor);
    }
    line_up(lane);
}
