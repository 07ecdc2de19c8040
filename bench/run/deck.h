/* A tape's events, by number. They point into the tape, which must outlive them. */
#pragma once

#include "bench/workload/tape.h"

struct deck {
    ARRAY(struct event) events;
    ARRAY(struct names *) tables;
};

struct deck deck_of(const struct tape *tape);
void deck_release(struct deck *deck);
