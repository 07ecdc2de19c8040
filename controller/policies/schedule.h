/* Weekly time slots, as a list such as "mon-fri/09:00-17:00/20,22:00-06:00/1-2".
 *
 * A slot is [DAY[-DAY]/]HH:MM-HH:MM, and where the list gives sizes, /LEAST[-MOST] after that. One
 * that ends before it begins runs past midnight, and its days are those on which it begins. */
#pragma once

#include "controller/policy.h"

struct size_range {
    uint32_t least;
    uint32_t most;
};

/* The message begins with `name`. An empty list is valid. */
MUST_USE enum status schedule_check(const char *name, const char *text, bool has_sizes,
                                    struct error *error);

/* These take checked text, and seconds since 1970 in the schedule's time zone. */
bool schedule_covers(const char *text, double local_s);

/* Those of the first slot that covers the moment, or 0 to NODES_MAX. */
struct size_range schedule_sizes(const char *text, double local_s);
