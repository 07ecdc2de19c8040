#include "sequencer/catch_up.h"

#include "matcher/index/sieve/sieve.h"
#include "proto/base/must.h"
#include "sequencer/scoring.h"
#include "sequencer/unit.h"

/* Laggards take turns to hold a chunk of the log. One that has no room may keep its chunk only
 * while half of the turns are free, so stalled subscribers cannot stop the others. */
enum {
    CHUNKS_HELD_MAX = 64,
    /* The matcher sifts once a step, and a laggard must gain on it. */
    SIFTS_AT_ONCE = 4
};

struct catch_up {
    uint64_t ticket; /* Of the question that the broker is to answer, or 0. */
    bool has_turn;
    struct slice chunk;
    struct sifting sifting;
    struct run_writer run; /* The matches from the unit's `sent` to the sifting's position. */

    struct sieve *sieve; /* Loaded only once there are events to sift. */
    uint64_t next_id;
    uint64_t as_of;      /* The sieve shows every change below this... */
    uint64_t changed_at; /* ...so it is stale from there on, if this is not below it. */

    struct roster_place laggard_place;
    struct roster_place waiting_place;
};

static struct sequencer *sequencer_of(const struct unit *unit)
{
    return unit->feed->sequencer;
}

void catch_up_wake(struct unit *unit)
{
    if (unit->catch_up == NULL) {
        unit->catch_up = must_allocate(sizeof *unit->catch_up);
    }
    if (unit->catch_up->ticket == 0) {
        roster_join(&sequencer_of(unit)->laggards, &unit->catch_up->laggard_place, unit);
    }
}

static void give_up_turn(struct unit *unit)
{
    struct sequencer *sequencer = sequencer_of(unit);
    struct catch_up *catch_up = unit->catch_up;
    slice_release(&catch_up->chunk);
    buffer_release(&catch_up->run.out);
    if (catch_up->has_turn) {
        catch_up->has_turn = false;
        struct unit *next = roster_take(&sequencer->waiting);
        if (next == NULL) {
            sequencer->chunks_held--;
        } else {
            next->catch_up->has_turn = true;
            catch_up_wake(next);
        }
    }
}

void catch_up_end(struct unit *unit)
{
    struct catch_up *catch_up = unit->catch_up;
    if (catch_up == NULL) {
        return;
    }
    roster_leave(&sequencer_of(unit)->laggards, &catch_up->laggard_place);
    roster_leave(&sequencer_of(unit)->waiting, &catch_up->waiting_place);
    give_up_turn(unit);
    sieve_free(catch_up->sieve);
    free(catch_up);
    unit->catch_up = NULL;
}

/* It then waits for the answer. */
static Wire__Ticket take_ticket(struct unit *unit)
{
    struct sequencer *sequencer = sequencer_of(unit);
    unit->catch_up->ticket = ++sequencer->ticket_count;
    roster_leave(&sequencer->laggards, &unit->catch_up->laggard_place);
    return *WIRE(Ticket, ticket, .subscriber = unit->id, .number = unit->catch_up->ticket);
}

/* False for an answer that the unit no longer waits for. */
static bool return_ticket(struct unit *unit, const Wire__Ticket *ticket)
{
    if (unit->catch_up == NULL || unit->catch_up->ticket != ticket->number) {
        return false;
    }
    unit->catch_up->ticket = 0;
    return true;
}

static void ask_for_records(struct unit *unit)
{
    struct sequencer *sequencer = sequencer_of(unit);
    struct catch_up *catch_up = unit->catch_up;
    if (!catch_up->has_turn && sequencer->chunks_held == CHUNKS_HELD_MAX) {
        roster_join(&sequencer->waiting, &catch_up->waiting_place, unit);
        return;
    }
    sequencer->chunks_held += !catch_up->has_turn;
    catch_up->has_turn = true;
    Wire__Ticket ticket = take_ticket(unit);
    link_send(unit->feed->broker,
              ENVELOPE(READ, Read, read, .ticket = &ticket, .position = unit->sent));
}

static void ask_for_filters(struct unit *unit)
{
    Wire__Ticket ticket = take_ticket(unit);
    link_send(unit->feed->broker,
              ENVELOPE(LOAD, Load, load, .ticket = &ticket, .first_id = unit->catch_up->next_id));
}

/* After a delivery: goes live, goes on, or waits for room. */
static void carry_on(struct unit *unit)
{
    unit_wake(unit);
    if (unit->sent >= unit->covered) {
        catch_up_end(unit);
        return;
    }
    bool stalls = !unit->taker->has_room(unit->self);
    if (sifting_is_done(&unit->catch_up->sifting) ||
        (stalls && sequencer_of(unit)->chunks_held > CHUNKS_HELD_MAX / 2)) {
        give_up_turn(unit);
    }
}

void catch_up_take_records(struct unit *unit, const Wire__Records *records, struct slice bulk)
{
    if (!return_ticket(unit, records->ticket)) {
        return;
    }
    struct catch_up *catch_up = unit->catch_up;
    catch_up->changed_at = records->changed_at;
    MUST(slice_keep(&catch_up->chunk, bulk));
    uint64_t first = MAX(unit->sent, MIN(records->first, unit->covered));
    if (first > unit->sent) {
        /* A gap ends with its last event, so that every part of it up to there has one. */
        bool is_gap = unit->sent < records->lost_below;
        unit_deliver(unit, (struct slice){0}, 0, is_gap ? MIN(records->lost_below, first) : first,
                     is_gap);
    }
    catch_up->sifting = (struct sifting){.records = catch_up->chunk.bytes, .position = first};
    carry_on(unit);
}

void catch_up_take_filters(struct unit *unit, const Wire__Loaded *loaded)
{
    if (!return_ticket(unit, loaded->ticket)) {
        return;
    }
    struct catch_up *catch_up = unit->catch_up;
    catch_up->as_of = MIN(catch_up->as_of, loaded->as_of);
    for (size_t i = 0; i < loaded->n_subscriptions; i++) {
        subscriptions_load(sieve_subscriptions(catch_up->sieve), unit->id,
                           loaded->subscriptions[i]);
        catch_up->next_id = loaded->subscriptions[i]->id + 1;
    }
    if (loaded->n_subscriptions > 0) {
        ask_for_filters(unit);
    } else {
        catch_up_wake(unit);
    }
}

static void deliver(struct unit *unit)
{
    struct catch_up *catch_up = unit->catch_up;
    struct slice run;
    MUST(slice_copy(&run, buffer_bytes(&catch_up->run.out)));
    unit_deliver(unit, run, catch_up->run.count, catch_up->sifting.position, false);
    slice_release(&run);
    run_writer_clear(&catch_up->run);
    carry_on(unit);
}

static void sift(struct unit *unit)
{
    struct catch_up *catch_up = unit->catch_up;
    struct sifting *sifting = &catch_up->sifting;
    uint64_t fresh_end = catch_up->changed_at < catch_up->as_of ? POSITION_NEVER : catch_up->as_of;
    /* A run goes out before its sieve is replaced, since the next numbers its names afresh. */
    if (!sifting_has_events(sifting, unit->covered) ||
        (sifting->position >= fresh_end && catch_up->run.out.size > 0)) {
        deliver(unit);
    } else if (catch_up->sieve == NULL || sifting->position >= fresh_end) {
        scoring_count(unit->feed, SCORE_CATCH_UPS, catch_up->sieve == NULL);
        sieve_free(catch_up->sieve);
        catch_up->sieve = sieve_new(random_next(&sequencer_of(unit)->random), NULL, 0);
        catch_up->next_id = 0;
        catch_up->as_of = POSITION_NEVER;
        ask_for_filters(unit);
    } else if (sieve_is_loading(catch_up->sieve)) {
        sieve_load(catch_up->sieve);
        catch_up_wake(unit);
    } else {
        sieve_sift(catch_up->sieve, sifting, MIN(unit->covered, fresh_end), &catch_up->run);
        bool is_stale = sifting->position >= fresh_end;
        if (catch_up->run.out.size >= DELIVERY_BYTES || is_stale) {
            deliver(unit);
        } else {
            catch_up_wake(unit);
        }
    }
}

void catch_up_step(struct sequencer *sequencer)
{
    for (size_t left = SIFTS_AT_ONCE; left > 0 && sequencer->laggards.count > 0; left--) {
        struct unit *unit = roster_take(&sequencer->laggards);
        if (unit->catch_up->chunk.blob == NULL) {
            ask_for_records(unit);
        } else {
            sift(unit);
        }
    }
}
