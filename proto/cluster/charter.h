/* What the cluster has agreed about one stream: who leads it, and who has copies. */
#pragma once

#include "proto/base/stream_name.h"
#include "proto/wire/wire.h"

enum {
    REPLICAS_MAX = 5,
    MEMBERS_MAX = 3 * REPLICAS_MAX /* While copies move, the old and the new both count. */
};

/* The fields are those of a wire.Member. */
struct copy {
    uint64_t disk;
    uint64_t id;
    uint32_t epoch;
    uint64_t end;
    uint64_t address;
};

/* The fields are those of a wire.Charter. */
struct charter {
    struct name stream;
    uint64_t revision;

    uint64_t incarnation;
    uint32_t epoch;
    uint64_t leader;
    uint64_t leader_disk;
    bool may_have_lost;
    Wire__Settings settings;

    uint64_t replicas[MEMBERS_MAX];
    size_t replica_count;
    struct copy in_sync[MEMBERS_MAX];
    size_t in_sync_count;
    uint32_t minimum;
};

void charter_encode(const struct charter *charter, struct buffer *out);

/* Leaves `stream` and `revision` as they are. */
MUST_USE bool charter_decode(struct bytes encoded, struct charter *charter);

bool charter_equals(const struct charter *left, const struct charter *right);

bool charter_has_replica(const struct charter *charter, uint64_t disk);

/* NULL if that disk has no copy in sync. */
const struct copy *charter_find_in_sync(const struct charter *charter, uint64_t disk);

static inline bool charter_has_in_sync(const struct charter *charter, uint64_t disk, uint64_t id)
{
    const struct copy *found = charter_find_in_sync(charter, disk);
    return found != NULL && found->id == id && id != 0;
}

/* How many of the copies in sync have not owned to a loss. Nothing commits while another is there.
 */
size_t charter_count_sound(const struct charter *charter);

/* These three do nothing where there is nothing to do, or no room. The second replaces any other
 * copy of that disk. */
void charter_add_replica(struct charter *charter, uint64_t disk);
void charter_add_in_sync(struct charter *charter, struct copy copy);
void charter_drop_in_sync(struct charter *charter, uint64_t disk);
