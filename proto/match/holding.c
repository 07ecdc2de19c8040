/* Writes one subscriber's part of a table as HOLDING records, and reads it back. */
#include "proto/match/holding.h"

#include "proto/base/must.h"

/* Until a sweep, settled entries keep their places, and only their ends change. */
struct sitting {
    uint64_t subscriber;
    uint64_t position;
    size_t place; /* Among the entries, and then among the removals. */
    size_t settled;
    size_t entry_count;
    bool removing_all;
    size_t removing_count;
    uint64_t removing[];
};

static const struct holding *holding_or_none(const struct subscriptions *table, uint64_t subscriber)
{
    static const struct holding none;
    const struct holding *holding = map_get(&table->holdings, subscriber);
    return holding == NULL ? &none : holding;
}

struct sitting *subscriptions_pose(const struct subscriptions *table, uint64_t subscriber,
                                   uint64_t position)
{
    const struct holding *holding = holding_or_none(table, subscriber);
    size_t removing_bytes = holding->removing.count * sizeof(uint64_t);
    struct sitting *sitting = must_allocate(sizeof *sitting + removing_bytes);
    *sitting = (struct sitting){.subscriber = subscriber,
                                .position = position,
                                .settled = holding->settled,
                                .entry_count = holding->entries.count,
                                .removing_all = holding->removing_all,
                                .removing_count = holding->removing.count};
    if (removing_bytes > 0) {
        memcpy(sitting->removing, holding->removing.items, removing_bytes);
    }
    return sitting;
}

/* Plus one, POSITION_NEVER is zero and takes no room. */
static Wire__Subscription describe_entry(const struct sitting *sitting,
                                         const struct subscription *held, struct bytes text)
{
    return *WIRE(Subscription, subscription, .id = held->id, .text = bytes_to_wire(text),
                 .from = sitting->place < sitting->settled ? held->from + 1 : 0,
                 .until = held->until < sitting->position ? held->until + 1 : 0);
}

bool subscriptions_describe(const struct subscriptions *table, struct sitting *sitting,
                            const struct bytes *texts, size_t count_max, struct buffer *body)
{
    const struct holding *holding = holding_or_none(table, sitting->subscriber);
    size_t *place = &sitting->place;
    size_t entry_count = sitting->entry_count;
    Wire__Subscription *items = must_allocate(MIN(entry_count, count_max) * sizeof *items);
    Wire__Subscription *pointers[CHUNK_FILTERS_MAX];
    Wire__Holding part =
        *WIRE(Holding, holding, .settled = pointers, .removing_all = sitting->removing_all,
              .forgotten_below = holding->forgotten_below);
    size_t count = 0;
    for (size_t text_bytes = 0;
         *place < entry_count && count < count_max && text_bytes < CHUNK_TEXT_BYTES; ++*place) {
        uint32_t slot =
            *place < holding->entries.count ? holding->entries.items[*place].slot : NO_SLOT;
        if (slot != NO_SLOT) {
            items[count] = describe_entry(sitting, &table->slots.items[slot], texts[slot]);
            pointers[count] = &items[count];
            text_bytes += texts[slot].size;
            count++;
            part.n_settled += *place < sitting->settled;
        }
    }
    part.pending = pointers + part.n_settled;
    part.n_pending = count - part.n_settled;
    size_t end = entry_count + sitting->removing_count;
    if (*place >= entry_count && *place < end) {
        part.removing = sitting->removing + (*place - entry_count);
        part.n_removing = MIN(end - *place, (size_t)CHUNK_FILTERS_MAX);
        *place += part.n_removing;
    }
    part.is_last = *place == end;
    wire_pack(body, &part.base);
    free(items);
    return part.is_last;
}

static int compare_untils(const void *left, const void *right, void *slots)
{
    uint64_t left_until = ((const struct subscription *)slots)[*(const uint32_t *)left].until;
    uint64_t right_until = ((const struct subscription *)slots)[*(const uint32_t *)right].until;
    return (left_until > right_until) - (left_until < right_until);
}

void holding_restore(struct subscriptions *table, uint64_t subscriber, const Wire__Holding *part)
{
    struct holding *holding = holding_find_or_add(table, subscriber);
    for (size_t i = 0; i < part->n_settled; i++) {
        const Wire__Subscription *held = part->settled[i];
        if (!holding_add(table, holding, held, held->from - 1, held->until - 1)) {
            continue;
        }
        if (held->until == 0) {
            holding->live++;
            table->live++;
        } else {
            MUST(FIFO_PUSH(&holding->ended, holding->entries.items[holding->settled].slot));
        }
        holding->settled++;
    }
    for (size_t i = 0; i < part->n_pending; i++) {
        holding_add(table, holding, part->pending[i], POSITION_NEVER, POSITION_NEVER);
    }
    for (size_t i = 0; i < part->n_removing; i++) {
        MUST(ARRAY_PUSH(&holding->removing, part->removing[i]));
    }
    holding->removing_all = part->removing_all;
    holding->forgotten_below = part->forgotten_below;
    /* Nothing has left the ring yet, so it is a plain array. */
    if (part->is_last && holding->ended.count > 0) {
        qsort_r(holding->ended.items, holding->ended.count, sizeof(uint32_t), compare_untils,
                table->slots.items);
        roster_join(&table->to_sweep, &holding->sweep_place, holding);
    }
}
