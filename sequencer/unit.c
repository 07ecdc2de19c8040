#include "sequencer/unit.h"

#include "proto/base/must.h"
#include "sequencer/catch_up.h"

static void wake(void *owner)
{
    struct unit *unit = owner;
    roster_join(&unit->feed->sequencer->ready, &unit->ready_place, unit);
}

void unit_place(struct feed *feed, const Wire__Place *place)
{
    struct unit *unit = must_allocate(sizeof *unit);
    *unit = (struct unit){.feed = feed,
                          .id = place->subscriber,
                          .token = place->token,
                          .covered = MAX(place->matched_from, feed->next)};
    MUST(map_put(&feed->units, unit->id, unit));
}

static void drop_queue(struct unit *unit)
{
    struct sequencer *sequencer = unit->feed->sequencer;
    sequencer->queued_bytes -= queue_bytes(&unit->queue);
    roster_leave(&sequencer->queued, &unit->queued_place);
    queue_clear(&unit->queue);
}

void unit_free(struct unit *unit, const struct error *reason)
{
    if (reason != NULL) {
        link_close(unit->link, reason);
    }
    catch_up_end(unit);
    drop_queue(unit);
    roster_leave(&unit->feed->sequencer->ready, &unit->ready_place);
    free(unit);
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    (void)owner;
    return link_refuse(message, error);
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct unit *unit = owner;
    map_remove(&unit->feed->units, unit->id);
    unit_free(unit, NULL);
}

enum status unit_attach(struct unit *unit, struct link *link, const Wire__Attach *attach,
                        struct error *error)
{
    static const struct link_handler handler = {receive, wake, ended};
    if (unit == NULL || unit->token != attach->token || unit->link != NULL) {
        return FAIL(error, STATUS_NOT_FOUND, "the subscriber has ended");
    }
    if (attach->from > unit->covered) {
        return FAIL(error, STATUS_PROTOCOL, "a subscriber attached beyond its start");
    }
    unit->link = link;
    unit->sent = attach->from;
    link_adopt(link, &handler, unit, 0);
    wake(unit);
    return STATUS_OK;
}

/* The unit's matches below `covered` are now for catch-up to find. */
static void fall_back(struct unit *unit, uint64_t covered)
{
    drop_queue(unit);
    unit->covered = covered;
    wake(unit);
}

/* Queues of at least half the mean hold more than half of all, so one pass is enough. */
static void shed_long_queues(struct feed *feed, uint64_t part_end)
{
    struct sequencer *sequencer = feed->sequencer;
    size_t long_bytes = sequencer->queued_bytes / sequencer->queued.count / 2;
    size_t target_bytes = sequencer->config.node_queue_bytes / 4 * 3;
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
        wake(unit);
    }
    if (bytes_before > sequencer->config.unit_queue_bytes) {
        fall_back(unit, part_end);
    } else if (sequencer->queued_bytes > sequencer->config.node_queue_bytes) {
        shed_long_queues(unit->feed, part_end);
    }
}

void unit_deliver(struct unit *unit, struct slice run, uint64_t end, bool is_gap)
{
    link_send_data(
        unit->link,
        ENVELOPE(DELIVERY, Delivery, delivery, .first = unit->sent, .end = end, .gap = is_gap),
        run);
    unit->sent = end;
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
    unit_deliver(unit, oldest.run, oldest.end, false);
    slice_release(&oldest.run);
}

void unit_send(struct unit *unit)
{
    if (unit->link == NULL) {
        return;
    }
    if (unit->sent < unit->covered) {
        catch_up_wake(unit);
        return;
    }
    while (unit->sent < unit->feed->next && link_has_credit(unit->link)) {
        if (queue_bytes(&unit->queue) > 0) {
            send_oldest_run(unit);
        } else {
            unit_deliver(unit, (struct slice){0}, unit->feed->next, false);
        }
    }
}
