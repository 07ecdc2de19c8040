#include <math.h>

#include "controller/pdetection.h"
#include "tests/unit/testing.h"

#define assert_near(value, wanted, error) assert_true(fabs((value) - (wanted)) <= (error))

enum {
    SERVICE_RATE = 1000,
    TICKS_PER_S = 1000 / SAMPLE_EVERY_MS,
    LEADER = 100,
    STREAMS = 2,
    MATCHERS = 8
};

/* A stream, as its leader and its matchers would report it. */
struct feed {
    double rate;
    double backlog;
    uint32_t first; /* It is on `width` matchers from this one on. */
    uint32_t width;
    uint32_t pinned;
    bool is_moving;
    bool has_stalled;
    unsigned orders;
};

struct bench {
    struct pdetection *pdetection;
    uint64_t now_ms;
    struct feed feeds[STREAMS];
    struct supply supply;
    uint32_t silent; /* So many of the last matchers say nothing. */
    struct findings findings[LAYER_COUNT];
};

static const char *const names[STREAMS] = {"a", "b"};

static void widen(void *host, uint64_t leader, struct bytes stream, const uint32_t *widths)
{
    struct feed *feed = &((struct bench *)host)->feeds[stream.data[0] - 'a'];
    assert_int_equal(leader, LEADER);
    feed->width = widths[LAYER_MATCHERS];
    feed->orders++;
}

static void recut(void *host, uint64_t leader, struct bytes stream)
{
    (void)host;
    (void)leader;
    (void)stream;
    fail();
}

static void note(void *host, enum layer layer, const char *text)
{
    (void)host;
    assert_int_equal(layer, LAYER_MATCHERS);
    assert_contains(text, "stream '");
}

static int set_up(void **state)
{
    struct bench *bench = *state = test_calloc(1, sizeof *bench);
    bench->pdetection = pdetection_new(&(struct pdetection_config){widen, recut, note, bench});
    bench->now_ms = 1000;
    bench->supply.nodes = bench->feeds[0].width = bench->feeds[1].width = 1;
    return 0;
}

static int tear_down(void **state)
{
    pdetection_free(((struct bench *)*state)->pdetection);
    test_free(*state);
    return 0;
}

static bool is_on(const struct bench *bench, const struct feed *feed, uint32_t matcher)
{
    return (matcher + bench->supply.nodes - feed->first) % bench->supply.nodes < feed->width;
}

/* A matcher shares its time evenly among the streams that want any. */
static double serve(const struct bench *bench, struct feed *feed)
{
    double sharers = 1;
    for (const struct feed *other = bench->feeds; other < bench->feeds + STREAMS; other++) {
        sharers += other != feed && other->rate > 0 && is_on(bench, other, feed->first) &&
                   is_on(bench, feed, other->first) && other->width == feed->width;
    }
    feed->backlog += feed->rate / TICKS_PER_S;
    double most =
        feed->has_stalled ? 0 : feed->width * (double)SERVICE_RATE / TICKS_PER_S / sharers;
    double served = fmin(feed->backlog, most);
    feed->backlog -= served;
    return served;
}

static void report_work(struct bench *bench, const double served[STREAMS])
{
    for (uint32_t matcher = 0; matcher < bench->supply.nodes - bench->silent; matcher++) {
        Wire__Work works[STREAMS];
        Wire__Work *pointers[STREAMS] = {&works[0], &works[1]};
        size_t count = 0;
        for (size_t i = 0; i < STREAMS; i++) {
            uint64_t events = (uint64_t)served[i] / bench->feeds[i].width;
            if (events > 0 && is_on(bench, &bench->feeds[i], matcher)) {
                works[count++] =
                    *WIRE(Work, work, .stream = bytes_to_wire(bytes_from_text(names[i])),
                          .events = events, .busy_ns = events * 1000000000 / SERVICE_RATE);
            }
        }
        pdetection_hear(bench->pdetection, matcher,
                        WIRE(Sample, sample, .period_ms = SAMPLE_EVERY_MS, .n_works = count,
                             .works = pointers, .layers = 1 << LAYER_MATCHERS),
                        bench->now_ms);
    }
}

static void tick(struct bench *bench)
{
    Wire__Width widths[STREAMS];
    Wire__Flow flows[STREAMS];
    Wire__Flow *pointers[STREAMS] = {&flows[0], &flows[1]};
    double served[STREAMS];
    bench->now_ms += SAMPLE_EVERY_MS;
    for (size_t i = 0; i < STREAMS; i++) {
        struct feed *feed = &bench->feeds[i];
        uint64_t waiting_ms = feed->rate > 0 ? (uint64_t)(1000 * feed->backlog / feed->rate) : 0;
        served[i] = serve(bench, feed);
        widths[i] =
            *WIRE(Width, width, .nodes = feed->width, .wanted = feed->width,
                  .most = feed->pinned > 0 ? feed->pinned : 64, .is_pinned = feed->pinned > 0);
        flows[i] =
            *WIRE(Flow, flow, .stream = bytes_to_wire(bytes_from_text(names[i])),
                  .arrived = (uint64_t)feed->rate / TICKS_PER_S, .passed = (uint64_t)served[i],
                  .backlog = (uint64_t)feed->backlog, .waiting_ms = waiting_ms,
                  .oldest_ms = waiting_ms, .matchers = &widths[i], .is_moving = feed->is_moving);
    }
    pdetection_hear(
        bench->pdetection, LEADER,
        WIRE(Sample, sample, .period_ms = SAMPLE_EVERY_MS, .n_flows = STREAMS, .flows = pointers),
        bench->now_ms);
    report_work(bench, served);
    pdetection_judge(bench->pdetection, (struct supply[]){bench->supply, {0}}, bench->now_ms,
                     bench->findings);
}

static const struct findings *run_for(struct bench *bench, double seconds)
{
    for (long ticks = lround(seconds * TICKS_PER_S); ticks > 0; ticks--) {
        tick(bench);
    }
    return &bench->findings[LAYER_MATCHERS];
}

static void overload_is_charged_to_the_layer_that_is_full(void **state)
{
    struct bench *bench = *state;
    bench->feeds[0].rate = 500;
    const struct findings *found = run_for(bench, 5);
    assert_near(found->service_rate, SERVICE_RATE, 0.01);
    assert_near(found->utilisation, 0.5, 0.01);
    assert_false(found->is_overloaded);

    bench->feeds[0].rate = 4000;
    found = run_for(bench, 1);
    assert_near(found->arrival_rate, 4000, 0.01);
    assert_near(found->backlog, 3000, 0.01);
    assert_true(found->is_overloaded && !found->has_hot_spot);
    assert_near(bench->findings[LAYER_SEQUENCERS].backlog, 0, 0);
    assert_false(bench->findings[LAYER_SEQUENCERS].is_overloaded);
}

static void a_stall_is_no_case_for_a_node(void **state)
{
    struct bench *bench = *state;
    bench->feeds[0].rate = 300;
    run_for(bench, 5);
    bench->feeds[0].has_stalled = true;
    const struct findings *found = run_for(bench, 30);
    assert_true(found->backlog < 0.01 * bench->feeds[0].backlog && found->waiting_s < 0.1);
    assert_near(found->service_rate, SERVICE_RATE, 0.01);
}

static void the_backlog_does_not_grow_while_new_nodes_load(void **state)
{
    struct bench *bench = *state;
    bench->feeds[0].rate = 2000;
    double before = run_for(bench, 2)->backlog;
    bench->supply.nodes = 3;
    bench->feeds[0].is_moving = true;
    assert_near(run_for(bench, 4)->backlog, before, 0);
    assert_true(run_for(bench, 20)->backlog <= before);
    assert_int_equal(bench->feeds[0].orders, 0);
}

static void a_backlog_still_counts_when_a_node_joins(void **state)
{
    struct bench *bench = *state;
    bench->feeds[0].rate = 2000;
    double before = run_for(bench, 5)->backlog;
    bench->supply = (struct supply){3, true};
    const struct findings *found = run_for(bench, 0.6);
    assert_true(found->has_hot_spot);
    assert_true(found->backlog > 0.9 * before && found->backlog <= before);
}

static void a_slow_move_makes_the_backlog_count_for_less(void **state)
{
    struct bench *bench = *state;
    struct feed *feed = &bench->feeds[0];
    feed->rate = 2000;
    feed->is_moving = true;
    run_for(bench, 20);
    feed->is_moving = false;
    const struct findings *found = run_for(bench, 0.2);
    assert_near(found->all_backlog, feed->backlog, 1);
    assert_near(found->backlog, feed->backlog * 5 / 20, 100);
}

static void three_overloaded_nodes_are_heard_though_a_fourth_is_silent(void **state)
{
    struct bench *bench = *state;
    bench->supply.nodes = bench->feeds[0].width = 4;
    bench->feeds[0].rate = 3000;
    run_for(bench, 5);
    bench->silent = 1;
    bench->feeds[0].rate = 8000;
    const struct findings *found = run_for(bench, 3);
    assert_int_equal(found->silent_nodes, 1);
    assert_true(found->is_overloaded && found->backlog > 10000);
}

static void a_stream_widens_with_its_load_and_narrows_later(void **state)
{
    struct bench *bench = *state;
    struct feed *feed = &bench->feeds[0];
    bench->supply.nodes = MATCHERS;
    feed->rate = 500;
    run_for(bench, 60);
    assert_int_equal(feed->orders, 0);

    feed->rate = 2500;
    run_for(bench, 10);
    assert_in_range(feed->width, 5, 6);
    assert_near(feed->backlog, 0, 0);

    unsigned orders = feed->orders;
    feed->rate = 100;
    run_for(bench, 25);
    assert_int_equal(feed->orders, orders);
    run_for(bench, 3600);
    assert_int_equal(feed->width, 1);
    assert_in_range(feed->orders, orders + 1, orders + 2);
}

static void nodes_that_join_together_make_one_change(void **state)
{
    struct bench *bench = *state;
    struct feed *feed = &bench->feeds[0];
    bench->supply = (struct supply){4, true};
    feed->width = 4;
    feed->rate = 3800;
    for (int joined = 0; joined < 3; joined++) {
        run_for(bench, 2);
        bench->supply.nodes++;
    }
    assert_int_equal(feed->orders, 0);
    bench->supply.awaits_nodes = false;
    run_for(bench, 1);
    assert_int_equal(feed->orders, 1);
    assert_int_equal(feed->width, 7);
}

static void overload_does_not_wait_for_a_straggler(void **state)
{
    struct bench *bench = *state;
    bench->feeds[0].rate = 4000;
    run_for(bench, 1);
    bench->supply = (struct supply){3, true};
    run_for(bench, 1.4);
    assert_int_equal(bench->feeds[0].width, 3);
}

static void two_streams_on_one_node_are_a_hot_spot_and_are_spread(void **state)
{
    struct bench *bench = *state;
    bench->supply.nodes = 4;
    bench->feeds[0].rate = bench->feeds[1].rate = 500;
    bool was_hot = false;
    for (int ticks = 0; ticks < 20 * TICKS_PER_S; ticks++) {
        tick(bench);
        was_hot |= bench->findings[LAYER_MATCHERS].has_hot_spot;
    }
    assert_true(was_hot);
    assert_false(bench->findings[LAYER_MATCHERS].has_hot_spot);
    assert_in_range(bench->feeds[0].width + bench->feeds[1].width, 3, 4);
}

static void a_pinned_stream_asks_for_no_more_than_it_can_use(void **state)
{
    struct bench *bench = *state;
    bench->supply.nodes = bench->feeds[0].width = bench->feeds[0].pinned = 2;
    bench->feeds[0].rate = 9000;
    const struct findings *found = run_for(bench, 10);
    assert_near(found->arrival_rate, 2 * SERVICE_RATE, 1);
    assert_near(found->backlog, 0, 0);
    assert_int_equal(found->useful_nodes, 2);
    assert_int_equal(bench->feeds[0].orders, 0);
    assert_true(found->has_cramped_stream);

    /* Its nodes are still needed for what is left. */
    bench->feeds[0].rate = 0;
    assert_near(run_for(bench, 20)->backlog, 5 * 2 * SERVICE_RATE, 1);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(overload_is_charged_to_the_layer_that_is_full),
        CASE(a_stall_is_no_case_for_a_node),
        CASE(the_backlog_does_not_grow_while_new_nodes_load),
        CASE(a_backlog_still_counts_when_a_node_joins),
        CASE(a_slow_move_makes_the_backlog_count_for_less),
        CASE(three_overloaded_nodes_are_heard_though_a_fourth_is_silent),
        CASE(a_stream_widens_with_its_load_and_narrows_later),
        CASE(nodes_that_join_together_make_one_change),
        CASE(overload_does_not_wait_for_a_straggler),
        CASE(two_streams_on_one_node_are_a_hot_spot_and_are_spread),
        CASE(a_pinned_stream_asks_for_no_more_than_it_can_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
