/* The ids of a stream's recent events, by which it drops those that are published again. A zeroed
 * struct is empty; set both seeds before the first use. */
#pragma once

#include "proto/base/fifo.h"
#include "proto/base/map.h"
#include "proto/event/identity.h"
#include "proto/log/record.h"

struct repeats {
    FIFO(struct identity) order; /* Of the committed ones, oldest first. */
    struct map committed;
    struct map pending;
};

void repeats_release(struct repeats *repeats);

/* Writes the events of a valid batch that are no repeats, as a batch, and holds their ids as
 * pending. Returns how many they are. `names` is the batch's table. */
uint32_t repeats_sift(struct repeats *repeats, struct bytes batch, const struct names *names,
                      struct bytes path, struct buffer *kept);

/* Takes the ids of a batch that has committed, and forgets all but the latest `count_max`. */
void repeats_commit(struct repeats *repeats, struct bytes batch, const struct names *names,
                    struct bytes path, uint64_t count_max);

void repeats_roll_back(struct repeats *repeats);

/* The committed ids, as the body of a snapshot's record, and back. */
void repeats_write(const struct repeats *repeats, struct buffer *body);
MUST_USE bool repeats_read(struct repeats *repeats, struct bytes body);
