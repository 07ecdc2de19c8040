/* A table that is described piece by piece while it changes. Its reader takes the pieces and then
 * the changes, as a lane or a new replica does, and must end with the same table. */
#include <stdio.h>

#include "proto/base/fifo.h"
#include "proto/base/must.h"
#include "proto/base/random.h"
#include "proto/match/subscriptions.h"
#include "tests/unit/testing.h"

enum {
    SUBSCRIBER = 7,
    SLOTS_MAX = 256,
    CHUNK_MAX = 4,
    TRIALS = 2000
};

struct table {
    struct subscriptions *subscriptions;
    char room[SLOTS_MAX][24];
    struct bytes texts[SLOTS_MAX];
};

struct trial {
    struct random random;
    struct table source;
    struct table reader;
    uint64_t position;
    uint64_t next_id; /* After the last change that closed. */
    uint64_t pending_count;
    bool is_open;
    bool is_closed;
    FIFO(struct record) journal;
};

static bool keep(void *owner, uint32_t slot, struct bytes text)
{
    struct table *table = owner;
    MUST(slot < SLOTS_MAX);
    table->texts[slot] = bytes_of(memcpy(table->room[slot], text.data, text.size), text.size);
    return true;
}

static void forget(void *owner, uint32_t slot)
{
    ((struct table *)owner)->texts[slot] = (struct bytes){0};
}

static void table_begin(struct table *table)
{
    table->subscriptions =
        subscriptions_new(&(struct subscriptions_config){keep, forget, table, true});
}

static void make_chunk(struct trial *trial, struct buffer *body)
{
    struct random *random = &trial->random;
    Wire__Subscription adds[CHUNK_MAX];
    Wire__Subscription *pointers[CHUNK_MAX];
    char text[24];
    snprintf(text, sizeof text, "n = %d", (int)trial->position);
    uint64_t removed = random_below(random, trial->next_id + 1);
    Wire__Change chunk =
        *WIRE(Change, change, .adds = pointers, .removes = &removed, .from = trial->position + 1);
    chunk.opens = !trial->is_open || random_below(random, 4) == 0;
    chunk.closes = random_below(random, 3) == 0;
    chunk.removes_all = chunk.opens && random_below(random, 4) == 0;
    chunk.n_removes = random_below(random, 2);
    chunk.n_adds = random_below(random, CHUNK_MAX + 1);
    trial->pending_count = chunk.opens ? 0 : trial->pending_count;
    for (size_t i = 0; i < chunk.n_adds; i++) {
        adds[i] = *WIRE(Subscription, subscription, .id = trial->next_id + trial->pending_count++,
                        .text = bytes_to_wire(bytes_from_text(text)));
        pointers[i] = &adds[i];
    }
    trial->is_open = !chunk.closes;
    trial->next_id += chunk.closes ? trial->pending_count : 0;
    wire_pack(body, &chunk.base);
}

/* The caller frees the body. */
static struct record change_source(struct trial *trial, enum record_kind kind)
{
    struct buffer body = {0};
    make_chunk(trial, &body);
    struct record record = {.kind = kind,
                            .position = trial->position++,
                            .owner = SUBSCRIBER,
                            .body = buffer_bytes(&body)};
    subscriptions_apply(trial->source.subscriptions, &record);
    trial->is_closed = kind == RECORD_SUBSCRIBER_CLOSE;
    return record;
}

static bool pass_piece(struct trial *trial, struct sitting *sitting)
{
    struct buffer body = {0};
    bool is_last = subscriptions_describe(trial->source.subscriptions, sitting, trial->source.texts,
                                          CHUNK_MAX, &body);
    subscriptions_apply(
        trial->reader.subscriptions,
        &(struct record){.kind = RECORD_HOLDING, .owner = SUBSCRIBER, .body = buffer_bytes(&body)});
    buffer_release(&body);
    return is_last;
}

static void expect_same(const struct table *left, const struct table *right)
{
    uint32_t slots[2][SLOTS_MAX];
    size_t count = subscriptions_list(left->subscriptions, SUBSCRIBER, 0, slots[0], SLOTS_MAX);
    assert_int_equal(subscriptions_list(right->subscriptions, SUBSCRIBER, 0, slots[1], SLOTS_MAX),
                     count);
    for (size_t i = 0; i < count; i++) {
        assert_memory_equal(&subscriptions_slots(left->subscriptions)[slots[0][i]],
                            &subscriptions_slots(right->subscriptions)[slots[1][i]],
                            sizeof(struct subscription));
        assert_true(bytes_equal(left->texts[slots[0][i]], right->texts[slots[1][i]]));
    }
    assert_int_equal(subscriptions_held(left->subscriptions),
                     subscriptions_held(right->subscriptions));
    assert_int_equal(subscriptions_live(left->subscriptions),
                     subscriptions_live(right->subscriptions));
}

static void run(struct trial *trial)
{
    for (uint64_t left = random_below(&trial->random, 20); left > 0; left--) {
        free((void *)change_source(trial, RECORD_CHANGE).body.data);
    }
    struct sitting *sitting =
        subscriptions_pose(trial->source.subscriptions, SUBSCRIBER, trial->position);
    size_t live = subscriptions_live(trial->source.subscriptions);
    do {
        while (!trial->is_closed && trial->journal.count < 20 && random_below(&trial->random, 2)) {
            bool closes = random_below(&trial->random, 20) == 0;
            struct record record =
                change_source(trial, closes ? RECORD_SUBSCRIBER_CLOSE : RECORD_CHANGE);
            MUST(FIFO_PUSH(&trial->journal, record));
        }
    } while (!pass_piece(trial, sitting));
    free(sitting);
    assert_int_equal(subscriptions_live(trial->reader.subscriptions), live);
    for (; trial->journal.count > 0; FIFO_DROP(&trial->journal)) {
        subscriptions_apply(trial->reader.subscriptions, &FIFO_FIRST(&trial->journal));
        free((void *)FIFO_FIRST(&trial->journal).body.data);
    }
    expect_same(&trial->source, &trial->reader);
}

TEST(filters_are_described_as_they_were_while_they_change)
{
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        struct trial trial = {.random = {seed}};
        table_begin(&trial.source);
        table_begin(&trial.reader);
        run(&trial);
        subscriptions_free(trial.source.subscriptions);
        subscriptions_free(trial.reader.subscriptions);
        FIFO_RELEASE(&trial.journal);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_are_described_as_they_were_while_they_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
