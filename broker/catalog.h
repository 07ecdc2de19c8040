/* The attributes that a stream's events have had, so that a subscriber can be told that its filter
 * names one that never comes. A path has "[]" for any element of a list. A zeroed struct is empty;
 * set `paths.seed` before the first use. */
#pragma once

#include "proto/base/interner.h"
#include "proto/event/names.h"
#include "proto/event/value.h"
#include "proto/log/record.h"

struct catalog_entry {
    uint64_t seen_below[KIND_COUNT]; /* For each kind, the end of the last record that had it. */
};

struct catalog {
    struct interner paths;
    ARRAY(struct catalog_entry) entries; /* One for each path. */
    bool is_incomplete;                  /* A path was too long, or there were too many. */

    struct buffer names; /* The table that `shortcuts` holds for. */
    uint32_t names_serial;
    struct catalog_shortcut *shortcuts;
    struct buffer path;
};

void catalog_release(struct catalog *catalog);

/* Takes in a valid record of events, whose table is `names`. */
void catalog_note(struct catalog *catalog, const struct record *record, const struct names *names);

/* The kinds that path number `path` has had in records that reach `since` or beyond. */
unsigned catalog_kinds(const struct catalog *catalog, uint32_t path, uint64_t since);

/* As the body of a snapshot's record, and back into an empty catalog. */
void catalog_write(const struct catalog *catalog, struct buffer *body);
MUST_USE bool catalog_read(struct catalog *catalog, struct bytes body);
