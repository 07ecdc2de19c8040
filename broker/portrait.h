/* A portrait is a stream's ledger as of one committed position, written as records. It makes a
 * snapshot, seeds a new replica, and loads a lane.
 *
 * Filters are most of it, so they are written a piece at a time while the stream goes on. A
 * subscriber whose filters are about to change is posed first, and is written as it was. */
#pragma once

#include "broker/subscriber.h"

struct portrait {
    struct stream *stream;
    struct log_place place;
    bool has_ledger;      /* Otherwise it has only filters, in small pieces. */
    FIFO(uint64_t) order; /* The subscribers that are still to be written. */
    struct map sittings;  /* Of those that have changed, or are being written... */
    struct map unposed;   /* ...and the rest. */
    struct buffer chunk;
    FIFO(struct slice) pieces; /* Each is whole records. */
    uint64_t size;
    uint64_t record_count;
    bool is_complete;
    struct roster_place stream_place; /* No filter may be swept while it is there. */
};

struct portrait *portrait_new(struct stream *stream, bool has_ledger);
void portrait_free(struct portrait *portrait);

/* Adds a record of the caller's, and releases the body. */
void portrait_add(struct portrait *portrait, enum record_kind kind, uint64_t owner,
                  struct buffer *body);

/* Writes about one more piece, unless it is complete. */
void portrait_advance(struct portrait *portrait);

/* Takes the next piece, which the caller releases. False at the end. */
bool portrait_take(struct portrait *portrait, struct slice *piece);

void portraits_before_change(struct subscriber *subscriber);

/* Gives an empty stream one of the ledger's records. False if it has no place in a portrait. */
MUST_USE bool portrait_restore(struct stream *stream, const struct record *record);
