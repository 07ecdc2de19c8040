#include "broker/repeats.h"

#include "proto/base/must.h"
#include "proto/event/batch.h"

/* A map holds an id's low half as a key, and its high half where a pointer would be. */
static void *tag_of(struct identity id)
{
    return (void *)(uintptr_t)(id.high | 1);
}

/* Of two ids that share a low half, the second is never taken for a repeat. */
static void hold(struct map *map, struct identity id)
{
    MUST(map_get(map, id.low) != NULL || map_put(map, id.low, tag_of(id)));
}

static void remember(struct repeats *repeats, struct identity id)
{
    hold(&repeats->committed, id);
    MUST(FIFO_PUSH(&repeats->order, id));
}

void repeats_release(struct repeats *repeats)
{
    FIFO_RELEASE(&repeats->order);
    map_release(&repeats->committed);
    map_release(&repeats->pending);
}

uint32_t repeats_sift(struct repeats *repeats, struct bytes batch, const struct names *names,
                      struct bytes path, struct buffer *kept)
{
    uint32_t count = 0;
    buffer_append_sized(kept, batch_open(batch).names);
    for (struct bytes events = batch_open(batch).events; events.size > 0;) {
        struct event event = event_take(&events, names);
        struct identity id;
        if (identity_find(&event, path, &id)) {
            if (map_get(&repeats->committed, id.low) == tag_of(id) ||
                map_get(&repeats->pending, id.low) == tag_of(id)) {
                continue;
            }
            hold(&repeats->pending, id);
        }
        buffer_append(kept, event.encoded);
        count++;
    }
    MUST(!kept->failed);
    return count;
}

void repeats_commit(struct repeats *repeats, struct bytes batch, const struct names *names,
                    struct bytes path, uint64_t count_max)
{
    for (struct bytes events = batch_open(batch).events; events.size > 0;) {
        struct event event = event_take(&events, names);
        struct identity id;
        if (identity_find(&event, path, &id)) {
            map_remove(&repeats->pending, id.low);
            remember(repeats, id);
        }
    }
    for (; repeats->order.count > count_max; FIFO_DROP(&repeats->order)) {
        map_remove(&repeats->committed, FIFO_FIRST(&repeats->order).low);
    }
}

void repeats_roll_back(struct repeats *repeats)
{
    map_release(&repeats->pending);
    repeats->pending.seed = repeats->committed.seed;
}

void repeats_write(const struct repeats *repeats, struct buffer *body)
{
    for (size_t i = 0; i < repeats->order.count; i++) {
        uint8_t id[sizeof(struct identity)];
        store_u64(id, FIFO_AT(&repeats->order, i).low);
        store_u64(id + sizeof(uint64_t), FIFO_AT(&repeats->order, i).high);
        buffer_append(body, bytes_of(id, sizeof id));
    }
}

bool repeats_read(struct repeats *repeats, struct bytes body)
{
    struct cursor cursor = cursor_over(body);
    while (cursor.rest.size > 0) {
        uint64_t low = cursor_u64(&cursor);
        remember(repeats, (struct identity){low, cursor_u64(&cursor)});
    }
    return !cursor.failed;
}
