/* How far a stream's named subscribers are behind. Only a few get series of their own, however
 * many there are. */
#pragma once

#include "broker/state.h"

enum {
    LAGGARDS_MAX = 10
};

/* Those with the lowest cursors so far, in order. A zeroed struct begins a search. */
struct laggards {
    size_t place; /* In the stream's map, which may change between the pieces of a search. */
    size_t count;
    struct laggard {
        uint64_t cursor;
        uint64_t id;
    } found[LAGGARDS_MAX];
};

/* Looks through some more of an open stream's subscribers. True once it has seen them all. */
bool laggards_search(struct laggards *laggards, const struct stream *stream);

/* Never waits for the disk. */
void laggards_expose(const struct laggards *laggards, struct stream *stream,
                     struct exposition *out);
