/* Takes a unit's runs apart, for a taker that deals in single events. */
#pragma once

#include "sequencer/state.h"

/* An event that a subscriber matched, or a gap. */
struct match {
    struct slice run; /* Keeps the entry's bytes. */
    struct run_entry entry;
    uint64_t end; /* Of the gap, or the event's position plus one. */
    bool is_gap;
};

/* A zeroed struct is empty. */
struct intake {
    struct run_reader reader;
    struct match next;
    bool has_next;
};

void intake_clear(struct intake *intake);

/* As a taker's `take`. It must be empty. */
void intake_fill(struct intake *intake, struct slice run, uint64_t first, uint64_t end,
                 bool is_gap);

/* The caller releases the match's run. */
struct match intake_take(struct intake *intake);

/* Every match below this has been taken. */
static inline uint64_t intake_position(const struct intake *intake, const struct unit *unit)
{
    return intake->has_next ? intake->next.entry.position : unit->sent;
}

static inline size_t match_bytes(const struct match *match)
{
    return match->entry.event.size + match->entry.groups.size;
}
