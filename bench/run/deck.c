#include "bench/run/deck.h"

#include "proto/base/must.h"

struct deck deck_of(const struct tape *tape)
{
    struct deck deck = {0};
    for (struct cursor cursor = cursor_over(buffer_bytes(&tape->batches)); cursor.rest.size > 0;) {
        struct batch batch = batch_open(cursor_sized(&cursor));
        struct names *names = must_allocate(sizeof *names);
        MUST(names_load(names, batch.names, NULL) == STATUS_OK && ARRAY_PUSH(&deck.tables, names));
        while (batch.events.size > 0) {
            MUST(ARRAY_PUSH(&deck.events, event_take(&batch.events, names)));
        }
    }
    return deck;
}

void deck_release(struct deck *deck)
{
    for (size_t i = 0; i < deck->tables.count; i++) {
        names_release(deck->tables.items[i]);
        free(deck->tables.items[i]);
    }
    ARRAY_RELEASE(&deck->tables);
    ARRAY_RELEASE(&deck->events);
}
