/* Sifts log records through one stream's subscriptions, and writes a run of the events that match.
 * It is the index, plus the rule that a subscription sees only the events in its [from, until).
 * Matchers and the sequencer's catch-up both use it, so they cannot disagree. */
#pragma once

#include "proto/cubes/cubes.h"
#include "proto/log/record.h"
#include "proto/match/run.h"
#include "proto/match/subscriptions.h"

struct sieve;

/* A place in some committed records, or in a run of events that were picked from them. */
struct sifting {
    struct bytes records;
    struct run_reader picked;
    uint64_t position;   /* Everything below it is done. Events below it are skipped. */
    struct bytes events; /* What is left of the record in hand. */
    uint64_t examined;   /* Counts events. */
    uint64_t events_max; /* For one piece of work. 0 leaves it to the sieve. */
};

/* Unless `cubes` is NULL, it holds only the filters that this owner needs, and borrows `cubes`. */
struct sieve *sieve_new(uint64_t seed, const struct cubes *cubes, uint32_t owner);
void sieve_free(struct sieve *sieve);

/* What is added here is matched. Its filters must be valid. */
struct subscriptions *sieve_subscriptions(struct sieve *sieve);

/* Added filters wait, so that many can go into the index at once, a short piece of work at a time.
 * Load them before sifting events. Once that has begun, finish it before any other change. */
bool sieve_is_loading(const struct sieve *sieve);
void sieve_load(struct sieve *sieve);

static inline bool sifting_is_done(const struct sifting *sifting)
{
    return sifting->records.size == 0 && sifting->events.size == 0 &&
           sifting->picked.cursor.rest.size == 0;
}

/* Steps over records that have no events to sift. False if that is all there is below `end`. */
bool sifting_has_events(struct sifting *sifting, uint64_t end);

/* Moves on by a short piece of work, never past `end`, which is above the position. It steps over
 * records that are not events. A sieve serves one sifting at a time. */
void sieve_sift(struct sieve *sieve, struct sifting *sifting, uint64_t end, struct run_writer *run);
