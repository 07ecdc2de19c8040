#include "sequencer/feed.h"

#include "proto/base/must.h"
#include "sequencer/assembly.h"
#include "sequencer/catch_up.h"
#include "sequencer/group.h"
#include "sequencer/lockstep.h"
#include "sequencer/pipeline.h"
#include "sequencer/unit.h"

void feed_free(struct feed *feed, const struct error *reason)
{
    assembly_end(feed);
    size_t place = 0;
    for (struct unit *unit; (unit = map_next(&feed->units, &place)) != NULL;) {
        unit_free(unit, reason);
    }
    map_release(&feed->units);
    map_release(&feed->sets);
    roster_leave(&feed->sequencer->advanced, &feed->advanced_place);
    roster_leave(&feed->sequencer->held_back, &feed->held_place);
    roster_leave(&feed->sequencer->scored, &feed->scored_place);
    chronicle_release(&feed->commits);
    meter_forget(&feed->sequencer->meter, &feed->effort);
    map_remove(&feed->sequencer->feeds, feed->id);
    free(feed);
}

static void remove_unit(struct unit *unit)
{
    static const struct error reason = {STATUS_UNAVAILABLE, "the broker has moved the subscriber"};
    if (unit != NULL) {
        unit_remove(unit, &reason);
    }
}

static void place_unit(struct feed *feed, const Wire__Place *place)
{
    struct unit *unit = map_get(&feed->units, place->subscriber);
    if (unit != NULL &&
        (place->is_group || (place->set.len == 0 && pipeline_take_over(unit, place)))) {
        return;
    }
    remove_unit(unit);
    unit = unit_new(feed, place);
    if (place->is_group) {
        group_begin(unit, bytes_from_wire(place->key));
    } else if (place->set.len > 0) {
        lockstep_begin(unit, bytes_from_wire(place->set));
    } else {
        pipeline_begin(unit);
    }
}

static struct unit *unit_of_ticket(const struct feed *feed, const Wire__Ticket *ticket)
{
    return ticket == NULL ? NULL : map_get(&feed->units, ticket->subscriber);
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct feed *feed = owner;
    const Wire__Message *envelope = message->envelope;
    struct unit *unit;
    switch (envelope->body_case) {
    case WIRE__MESSAGE__BODY_PASS:
        return assembly_begin(feed, envelope->pass, error);
    case WIRE__MESSAGE__BODY_PLACE:
        place_unit(feed, envelope->place);
        link_send(feed->broker,
                  ENVELOPE(SEATED, Seated, seated, .subscriber = envelope->place->subscriber,
                           .token = envelope->place->token));
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_REMOVE:
        if ((unit = map_get(&feed->units, envelope->remove->subscriber)) != NULL &&
            envelope->remove->is_moving) {
            lockstep_halt(unit);
        }
        remove_unit(unit);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_RECORDS:
        if ((unit = unit_of_ticket(feed, envelope->records->ticket)) != NULL) {
            catch_up_take_records(unit, envelope->records, message->bulk);
        }
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_LOADED:
        if ((unit = unit_of_ticket(feed, envelope->loaded->ticket)) != NULL) {
            catch_up_take_filters(unit, envelope->loaded);
        }
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_BURIED:
        if (envelope->buried->bury != NULL &&
            (unit = map_get(&feed->units, envelope->buried->bury->subscriber)) != NULL) {
            group_take_burial(unit, envelope->buried);
        }
        return STATUS_OK;
    default:
        return link_refuse(message, error);
    }
}

static void ended(void *owner, const struct error *reason)
{
    feed_free(owner, reason);
}

enum status feed_accept(struct sequencer *sequencer, struct link *link, const Wire__OpenFeed *open,
                        struct error *error)
{
    static const struct link_handler handler = {receive, NULL, ended};
    if (map_get(&sequencer->feeds, open->feed) != NULL) {
        return FAIL(error, STATUS_PROTOCOL, "the feed is open already");
    }
    struct feed *feed = must_allocate(sizeof *feed);
    *feed =
        (struct feed){.sequencer = sequencer, .id = open->feed, .broker = link, .next = open->next};
    feed->effort.stream = name_of_bytes(bytes_from_wire(open->stream));
    feed->sets.seed = random_next(&sequencer->random);
    MUST(map_put(&sequencer->feeds, feed->id, feed));
    link_adopt(link, &handler, feed, 0);
    return STATUS_OK;
}

void feed_report_progress(struct feed *feed)
{
    size_t place = 0;
    for (struct unit *unit; (unit = map_next(&feed->units, &place)) != NULL;) {
        unit_wake(unit);
    }
}
