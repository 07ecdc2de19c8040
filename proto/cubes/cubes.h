/* HPartition's map: a tree that cuts the space of attributes into hypercubes, each with its owners.
 *
 * An inner node splits one attribute, numbers at a value and strings by hash. Missing, mistyped and
 * NaN values go to the low side. So an event lies in exactly one cube, and reaches one owner in one
 * hop. A cube that cannot be cut is shared by several owners, who take its events in turn.
 *
 * Owners are numbered from 0, and each has at least one cube. It is immutable but for its caches,
 * and ends the process when memory runs out. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/event/event.h"
#include "proto/filter/filter.h"

enum {
    OWNERS_MAX = 64
};

struct cubes;

/* One cube, which they all share evenly. */
struct cubes *cubes_whole(uint32_t owner_count);
void cubes_free(struct cubes *cubes);

/* The encoding has a version. Decoding checks everything, and gives NULL if it is malformed. */
void cubes_encode(const struct cubes *cubes, struct buffer *out);
struct cubes *cubes_decode(struct bytes encoded);

uint32_t cubes_owner_count(const struct cubes *cubes);
uint32_t cubes_count(const struct cubes *cubes);

struct cube_route {
    uint32_t cube;
    uint32_t owner;
};

/* Call it before routing events that have another table of names than the last, or one that has
 * grown. It costs one comparison if the contents are the same. */
void cubes_use_names(struct cubes *cubes, const struct names *names);

/* The same event and position always give the same answer. */
struct cube_route cubes_route(struct cubes *cubes, const struct event *event, uint64_t position);

/* False only if the filter matches no event that is routed to this owner. */
bool cubes_need(const struct cubes *cubes, uint32_t owner, const struct filter *filter);

/* A hash of the space that the owner has. Two owners with the same, in any maps, need the same
 * filters. */
uint64_t cubes_region(const struct cubes *cubes, uint32_t owner);

/* A bit for each. */
uint64_t cubes_owners_of(const struct cubes *cubes, uint32_t cube);

/* The part of the cube's events that this owner gets, from 0 to 1. */
double cubes_share(const struct cubes *cubes, uint32_t cube, uint32_t owner);

/* A cube's extent along one attribute: [low, high). Text has its place by hash, from 0 to 1. */
struct cube_side {
    struct bytes path;
    bool is_text;
    double low;  /* NaN if no cut bounds it there. It then also holds what has no place. */
    double high; /* NaN if no cut bounds it there. */
};

/* The attributes that some cut is on are numbered from 0. */
uint32_t cubes_axis_count(const struct cubes *cubes);
struct cube_side cubes_side(const struct cubes *cubes, uint32_t cube, uint32_t axis);

/* Appends its bounds for a person to read, as valid UTF-8: "mag >= 4.5 AND hash(net) < 37%". */
void cubes_describe(const struct cubes *cubes, uint32_t cube, struct buffer *text);
