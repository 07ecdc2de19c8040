#include "sequencer/unit.h"

#include "proto/base/must.h"
#include "sequencer/catch_up.h"
#include "sequencer/scoring.h"

void unit_wake(struct unit *unit)
{
    chore_ask(&unit->feed->sequencer->next_step, unit->serving);
}

struct unit *unit_new(struct feed *feed, const Wire__Place *place)
{
    struct unit *unit = must_allocate(sizeof *unit);
    uint64_t queued_from = MAX(place->from, MAX(place->matched_from, place->known_from));
    *unit = (struct unit){.feed = feed,
                          .id = place->subscriber,
                          .token = place->token,
                          .known_from = place->known_from,
                          .queued_from = queued_from,
                          .timed_from = feed->next,
                          .sent = place->from,
                          .covered = MAX(queued_from, feed->next)};
    MUST(map_put(&feed->units, unit->id, unit));
    return unit;
}

static void drop_queue(struct unit *unit)
{
    struct sequencer *sequencer = unit->feed->sequencer;
    sequencer->queued_bytes -= queue_bytes(&unit->queue);
    roster_leave(&sequencer->queued, &unit->queued_place);
    queue_clear(&unit->queue);
}

void unit_rest(struct unit *unit)
{
    catch_up_end(unit);
    drop_queue(unit);
    unit->covered = UINT64_MAX;
}

void unit_rewind(struct unit *unit, uint64_t position)
{
    unit_rest(unit);
    unit->covered = MAX(unit->sent, MAX(unit->queued_from, unit->feed->next));
    unit->sent = position;
    unit->timed_from = unit->feed->next;
}

void unit_free(struct unit *unit, const struct error *reason)
{
    unit->taker->free(unit->self, reason);
    unit_rest(unit);
    free(unit);
}

void unit_remove(struct unit *unit, const struct error *reason)
{
    map_remove(&unit->feed->units, unit->id);
    unit_free(unit, reason);
}

/* The unit's matches below `covered` are now for catch-up to find. */
static void fall_back(struct unit *unit, uint64_t covered)
{
    scoring_count(unit->feed, SCORE_OVERFLOWS, 1);
    drop_queue(unit);
    unit->covered = covered;
    unit_wake(unit);
}

/* Queues of at least half the mean hold more than half of all, so one pass is enough. */
static void shed_long_queues(struct feed *feed, uint64_t part_end)
{
    struct sequencer *sequencer = feed->sequencer;
    size_t long_bytes = sequencer->queued_bytes / sequencer->queued.count / 2;
    size_t target_bytes = sequencer->config.settings.node_queue_bytes / 4 * 3;
    struct unit *next = roster_first(&sequencer->queued);
    for (struct unit *unit; (unit = next) != NULL && sequencer->queued_bytes > target_bytes;) {
        next = roster_after(&unit->queued_place);
        if (queue_bytes(&unit->queue) >= long_bytes) {
            fall_back(unit, unit->feed == feed ? part_end : unit->feed->next);
        }
    }
}

void unit_queue(struct unit *unit, const struct run_entry *entry, uint64_t part_end)
{
    if (entry->position < unit->covered) {
        return;
    }
    struct sequencer *sequencer = unit->feed->sequencer;
    size_t bytes_before = queue_bytes(&unit->queue);
    queue_add(&unit->queue, entry);
    sequencer->queued_bytes += queue_bytes(&unit->queue) - bytes_before;
    if (bytes_before == 0) {
        roster_join(&sequencer->queued, &unit->queued_place, unit);
        unit_wake(unit);
    }
    if (bytes_before > sequencer->config.settings.unit_queue_bytes) {
        fall_back(unit, part_end);
    } else if (sequencer->queued_bytes > sequencer->config.settings.node_queue_bytes) {
        shed_long_queues(unit->feed, part_end);
    }
}

void unit_deliver(struct unit *unit, struct slice run, uint64_t count, uint64_t end, bool is_gap)
{
    uint64_t first = unit->sent;
    unit->sent = end;
    if (is_gap) {
        scoring_count(unit->feed, SCORE_GAPS, 1);
    }
    unit->taker->take(unit->self, run, count, first, end, is_gap);
}

static void send_oldest_run(struct unit *unit)
{
    struct sequencer *sequencer = unit->feed->sequencer;
    struct queued_run oldest = queue_take(&unit->queue);
    sequencer->queued_bytes -= oldest.run.bytes.size;
    if (queue_bytes(&unit->queue) == 0) {
        roster_leave(&sequencer->queued, &unit->queued_place);
        oldest.end = unit->feed->next;
    }
    unit_deliver(unit, oldest.run, oldest.count, oldest.end, false);
    slice_release(&oldest.run);
}

void unit_supply(struct unit *unit)
{
    while (unit->sent < MAX(unit->covered, unit->feed->next) && unit->taker->has_room(unit->self)) {
        if (unit->sent < unit->known_from) {
            unit_deliver(unit, (struct slice){0}, 0, unit->known_from, true);
        } else if (unit->sent < unit->covered) {
            catch_up_wake(unit);
            return;
        } else if (queue_bytes(&unit->queue) > 0) {
            send_oldest_run(unit);
        } else {
            unit_deliver(unit, (struct slice){0}, 0, unit->feed->next, false);
        }
    }
}
