/* Sifts log records through one stream's subscriptions, and writes a run of the events that match.
 * It is the index, plus the rule that a subscription sees only the events in its [from, until).
 * Matchers and the sequencer's catch-up both use it, so they cannot disagree. */
#pragma once

#include "proto/log/record.h"
#include "proto/match/run.h"
#include "proto/match/subscriptions.h"

struct sieve;

/* A place in a run of committed records. */
struct sifting {
    struct bytes records;
    uint64_t position;   /* Everything below it is done. Events below it are skipped. */
    struct bytes events; /* What is left of the record in hand. */
    uint64_t examined;   /* Counts events. */
};

struct sieve *sieve_new(uint64_t seed);
void sieve_free(struct sieve *sieve);

/* What is added here is matched. Its filters must be valid. */
struct subscriptions *sieve_subscriptions(struct sieve *sieve);

static inline bool sifting_is_done(const struct sifting *sifting)
{
    return sifting->records.size == 0 && sifting->events.size == 0;
}

/* Moves on by a short piece of work, never past `end`, which is above the position. If the next
 * record is not events, it steps over that alone, puts it in `control` and returns true.
 *
 * A sieve serves one sifting at a time. */
bool sieve_sift(struct sieve *sieve, struct sifting *sifting, uint64_t end, struct run_writer *run,
                struct record *control);
