#include "proto/cluster/charter.h"

#include "proto/base/must.h"

void charter_encode(const struct charter *charter, struct buffer *out)
{
    Wire__Member members[MEMBERS_MAX];
    Wire__Member *pointers[MEMBERS_MAX];
    for (size_t i = 0; i < charter->in_sync_count; i++) {
        const struct copy *copy = &charter->in_sync[i];
        members[i] = *WIRE(Member, member, .disk = copy->disk, .copy = copy->id,
                           .epoch = copy->epoch, .end = copy->end, .address = copy->address);
        pointers[i] = &members[i];
    }
    wire_pack(out,
              &WIRE(Charter, charter, .incarnation = charter->incarnation, .epoch = charter->epoch,
                    .leader = charter->leader, .leader_disk = charter->leader_disk,
                    .may_have_lost = charter->may_have_lost,
                    .settings = (Wire__Settings *)&charter->settings,
                    .n_replicas = charter->replica_count, .replicas = (uint64_t *)charter->replicas,
                    .n_in_sync = charter->in_sync_count, .in_sync = pointers,
                    .minimum = charter->minimum)
                   ->base);
    MUST(!out->failed);
}

bool charter_decode(struct bytes encoded, struct charter *charter)
{
    struct arena arena = {0};
    const Wire__Charter *read = wire_unpack(&wire__charter__descriptor, encoded, &arena);
    bool is_sound = read != NULL && read->settings != NULL && wire_knows_settings(read->settings) &&
                    read->settings->base.n_unknown_fields == 0 &&
                    MAX(read->n_replicas, read->n_in_sync) <= MEMBERS_MAX;
    if (is_sound) {
        *charter = (struct charter){.stream = charter->stream,
                                    .revision = charter->revision,
                                    .incarnation = read->incarnation,
                                    .epoch = read->epoch,
                                    .leader = read->leader,
                                    .leader_disk = read->leader_disk,
                                    .may_have_lost = read->may_have_lost,
                                    .settings = *read->settings,
                                    .minimum = read->minimum};
        for (size_t i = 0; i < read->n_replicas; i++) {
            charter_add_replica(charter, read->replicas[i]);
        }
        for (size_t i = 0; i < read->n_in_sync; i++) {
            const Wire__Member *one = read->in_sync[i];
            charter_add_in_sync(
                charter, (struct copy){one->disk, one->copy, one->epoch, one->end, one->address});
        }
    }
    arena_release(&arena);
    return is_sound;
}

bool charter_equals(const struct charter *left, const struct charter *right)
{
    bool is_same = left->incarnation == right->incarnation && left->epoch == right->epoch &&
                   left->leader == right->leader && left->minimum == right->minimum &&
                   wire_settings_equal(&left->settings, &right->settings) &&
                   left->replica_count == right->replica_count &&
                   left->in_sync_count == right->in_sync_count;
    for (size_t i = 0; i < left->replica_count && is_same; i++) {
        is_same = charter_has_replica(right, left->replicas[i]);
    }
    for (size_t i = 0; i < left->in_sync_count && is_same; i++) {
        const struct copy *one = &left->in_sync[i];
        const struct copy *other = charter_find_in_sync(right, one->disk);
        is_same = other != NULL && one->id == other->id && one->epoch == other->epoch &&
                  one->end == other->end;
    }
    return is_same;
}

bool charter_has_replica(const struct charter *charter, uint64_t disk)
{
    for (size_t i = 0; i < charter->replica_count; i++) {
        if (charter->replicas[i] == disk) {
            return true;
        }
    }
    return false;
}

const struct copy *charter_find_in_sync(const struct charter *charter, uint64_t disk)
{
    for (size_t i = 0; i < charter->in_sync_count; i++) {
        if (charter->in_sync[i].disk == disk) {
            return &charter->in_sync[i];
        }
    }
    return NULL;
}

size_t charter_count_sound(const struct charter *charter)
{
    size_t count = 0;
    for (size_t i = 0; i < charter->in_sync_count; i++) {
        count += charter->in_sync[i].id != 0;
    }
    return count;
}

void charter_add_replica(struct charter *charter, uint64_t disk)
{
    if (!charter_has_replica(charter, disk) && charter->replica_count < MEMBERS_MAX) {
        charter->replicas[charter->replica_count++] = disk;
    }
}

void charter_add_in_sync(struct charter *charter, struct copy copy)
{
    charter_drop_in_sync(charter, copy.disk);
    if (charter->in_sync_count < MEMBERS_MAX) {
        charter->in_sync[charter->in_sync_count++] = copy;
    }
}

void charter_drop_in_sync(struct charter *charter, uint64_t disk)
{
    const struct copy *found = charter_find_in_sync(charter, disk);
    if (found != NULL) {
        charter->in_sync[found - charter->in_sync] = charter->in_sync[--charter->in_sync_count];
    }
}
