/* The preceding graph against an oracle that keeps every event, and looks through them all. */
#include "sequencer/pgbuilder.h"

#include "proto/base/bytes.h"
#include "proto/base/must.h"
#include "proto/base/random.h"
#include "tests/unit/testing.h"

enum {
    LANES = 8,
    EVENTS = 2 * GRAPH_VERTICES_MAX + 100
};

struct item {
    struct vertex vertex;
    struct edge edges[LANES];
    uint64_t lanes; /* A bit for each. */
    uint64_t position;
    size_t bytes;
    bool is_held;
    bool is_gone;
};

struct trial {
    struct random random;
    struct graph_budget budget;
    struct pgbuilder graph;
    struct item items[EVENTS];
    size_t first; /* The oldest that is not gone. */
    size_t count;
};

static struct trial *trial_new(uint64_t seed, size_t budget_bytes)
{
    struct trial *trial = must_allocate(sizeof *trial);
    trial->random.state = seed;
    trial->budget.bytes_max = budget_bytes;
    trial->graph = (struct pgbuilder){.budget = &trial->budget, .tails.seed = seed};
    return trial;
}

static void drop(struct vertex *vertex)
{
    struct item *item = (struct item *)vertex;
    assert_false(item->is_gone);
    item->is_gone = true;
}

static void trial_free(struct trial *trial)
{
    pgbuilder_clear(&trial->graph, drop);
    for (size_t i = 0; i < trial->count; i++) {
        assert_true(trial->items[i].is_gone);
    }
    assert_int_equal(trial->budget.bytes, 0);
    free(trial);
}

static void add(struct trial *trial, uint64_t lanes, size_t bytes)
{
    struct item *item = &trial->items[trial->count];
    uint64_t last = trial->count++ == 0 ? 0 : item[-1].position;
    *item = (struct item){
        .lanes = lanes, .position = last + random_below(&trial->random, 3), .bytes = bytes};
    for (uint64_t lane = 0; lane < LANES; lane++) {
        if ((lanes >> lane & 1) != 0) {
            pgbuilder_link(&trial->graph, &item->vertex, &item->edges[lane], lane);
        }
    }
    pgbuilder_add(&trial->graph, &item->vertex, item->position, bytes);
}

static void finish(struct trial *trial, struct item *item)
{
    pgbuilder_finish(&trial->graph, &item->vertex);
    item->is_gone = true;
    while (trial->first < trial->count && trial->items[trial->first].is_gone) {
        trial->first++;
    }
}

/* An event is ready when no earlier one that is left shares a lane with it. */
static struct item *find_ready(struct trial *trial, size_t from, bool is_held)
{
    uint64_t busy_lanes = 0;
    for (size_t i = trial->first; i < trial->count; i++) {
        struct item *item = &trial->items[i];
        if (item->is_gone) {
            continue;
        }
        if (i >= from && (item->lanes & busy_lanes) == 0 && item->is_held == is_held) {
            return item;
        }
        busy_lanes |= item->lanes;
    }
    return NULL;
}

static size_t pick_place(struct trial *trial)
{
    return trial->first + random_below(&trial->random, trial->count - trial->first + 1);
}

static void compare(struct trial *trial)
{
    uint64_t floor =
        trial->first == trial->count ? UINT64_MAX : trial->items[trial->first].position;
    uint64_t sought = floor + random_below(&trial->random, trial->count - trial->first + 2);
    const struct item *found = NULL;
    size_t bytes = 0;
    for (size_t i = trial->count; i-- > trial->first;) {
        bytes += trial->items[i].bytes;
        found = trial->items[i].position == sought ? &trial->items[i] : found;
    }
    assert_ptr_equal(pgbuilder_next(&trial->graph), find_ready(trial, 0, false));
    assert_ptr_equal(pgbuilder_find(&trial->graph, sought),
                     found == NULL || found->is_gone ? NULL : found);
    assert_int_equal(pgbuilder_floor(&trial->graph), floor);
    assert_int_equal(trial->budget.bytes, bytes);
}

static void take_turn(struct trial *trial, size_t length_max)
{
    struct random *random = &trial->random;
    uint64_t move = random_below(random, 8);
    bool is_held = move >= 5;
    struct item *item = find_ready(trial, random_below(random, 2) * pick_place(trial), is_held);
    if (move < 2 && trial->count - trial->first < length_max) {
        uint64_t lanes = random_below(random, 1 << LANES);
        lanes &= random_next(random);
        add(trial, lanes & random_next(random), random_below(random, 100));
    } else if (item == NULL) {
        return;
    } else if (move < 4) {
        pgbuilder_hold(&trial->graph, &item->vertex);
        item->is_held = true;
    } else if (move == 5) {
        pgbuilder_put_back(&trial->graph, &item->vertex);
        item->is_held = false;
    } else {
        finish(trial, item);
    }
}

/* Each run is long enough for the vertices' numbers to wrap twice. */
TEST(the_graph_agrees_with_the_oracle_after_every_move)
{
    for (uint64_t seed = 1; seed <= 8; seed++) {
        struct trial *trial = trial_new(seed, SIZE_MAX);
        while (trial->count < EVENTS) {
            take_turn(trial, (size_t)1 << seed);
            compare(trial);
        }
        trial_free(trial);
    }
}

TEST(a_full_graph_has_room_again_only_when_its_oldest_is_finished)
{
    struct trial *trial = trial_new(1, SIZE_MAX);
    add(trial, 1, 1);
    finish(trial, &trial->items[0]);
    while (pgbuilder_has_room(&trial->graph)) {
        add(trial, 1, 1);
    }
    assert_int_equal(trial->count - trial->first, GRAPH_VERTICES_MAX);

    while (trial->count < EVENTS) {
        assert_false(pgbuilder_has_room(&trial->graph));
        finish(trial, &trial->items[trial->first]);
        assert_true(pgbuilder_has_room(&trial->graph));
        add(trial, trial->count % 2, 1);
        compare(trial);
    }
    finish(trial, &trial->items[EVENTS - 2]);
    assert_false(pgbuilder_has_room(&trial->graph));
    trial_free(trial);
}

static size_t bytes_that_fit(size_t budget_bytes)
{
    struct trial *trial = trial_new(1, budget_bytes);
    while (pgbuilder_has_room(&trial->graph)) {
        add(trial, 0, 64 * KIB);
    }
    size_t bytes = trial->budget.bytes;
    trial_free(trial);
    return bytes;
}

TEST(large_events_are_bounded_by_bytes_and_a_full_node_leaves_a_little_room)
{
    assert_int_equal(bytes_that_fit(SIZE_MAX), 16 * MIB);
    assert_int_equal(bytes_that_fit(MIB), MIB);
    assert_int_equal(bytes_that_fit(0), 256 * KIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_graph_agrees_with_the_oracle_after_every_move),
        cmocka_unit_test(a_full_graph_has_room_again_only_when_its_oldest_is_finished),
        cmocka_unit_test(large_events_are_bounded_by_bytes_and_a_full_node_leaves_a_little_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
