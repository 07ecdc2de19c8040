/* The load generator against a system that hands each event over at once, with planted faults. */
#include "bench/run/load.h"

#include "bench/common/clock.h"
#include "bench/run/deck.h"
#include "bench/run/histogram.h"
#include "bench/run/receiver.h"
#include "bench/workload/generate.h"
#include "proto/filter/evaluate.h"
#include "tests/unit/testing.h"

enum fault {
    FAULT_NONE,
    FAULT_DROP,
    FAULT_DROP_ALL_LATER,
    FAULT_REPEAT,
    FAULT_DELAY, /* Until the end. */
    FAULT_MISROUTE,
    FAULT_MISNAME,
    FAULT_CORRUPT,
    FAULT_INVENT,
    FAULT_STALL,
    FAULT_FREEZE, /* Until the run gives up. */
    FAULT_JAM,
};

enum {
    SUBSCRIBERS = 3,
    PAYLOAD_BYTES = 24,
    STALL_MS = 50,
    STRUCK = 40 /* The delivery that the fault falls on. */
};

struct post {
    enum fault fault;
    struct deck deck;
    struct subscription subscriptions[SUBSCRIBERS];
    uint64_t published;
    uint64_t owed;
    uint64_t dropped;
    uint8_t held[PAYLOAD_BYTES];
    struct receiver *held_for;
    int opened; /* Less closed. */
};

static enum status open_post(void *settings, const struct plan *plan, void **session,
                             struct error *error)
{
    (void)error;
    struct post *post = *session = settings;
    post->deck = deck_of(&plan->workload->events);
    post->opened++;
    return STATUS_OK;
}

static void close_post(void *session)
{
    struct post *post = session;
    deck_release(&post->deck);
    post->opened--;
}

static enum status subscribe(void *session, const struct subscription *subscription,
                             void **subscriber, struct error *error)
{
    (void)error;
    struct post *post = *subscriber = session;
    post->subscriptions[subscription->number] = *subscription;
    post->opened++;
    return STATUS_OK;
}

static enum status open_publisher(void *session, size_t number, void **publisher,
                                  struct error *error)
{
    (void)number, (void)error;
    ((struct post *)(*publisher = session))->opened++;
    return STATUS_OK;
}

static void close_end(void *post)
{
    ((struct post *)post)->opened--;
}

static size_t find_matches(const struct subscription *subscription, const struct event *event,
                           uint64_t *matched)
{
    size_t count = 0;
    for (size_t i = 0; i < subscription->filter_count; i++) {
        struct filter *filter;
        assert_ok(filter_parse(bytes_from_text(subscription->filters[i]), &LIMITS_DEFAULT, &filter,
                               NULL));
        matched[count] = i;
        count += filter_matches(filter, event);
        filter_free(filter);
    }
    return count;
}

static void deliver(struct post *post, struct receiver *receiver, struct bytes payload,
                    uint64_t *matched, size_t count)
{
    bool is_struck =
        ++post->owed == STRUCK || (post->owed > STRUCK && post->fault == FAULT_DROP_ALL_LATER);
    uint8_t copy[PAYLOAD_BYTES];
    memcpy(copy, payload.data, sizeof copy);
    switch (is_struck ? post->fault : FAULT_NONE) {
    case FAULT_DROP:
    case FAULT_DROP_ALL_LATER:
        post->dropped++;
        return;
    case FAULT_DELAY:
        memcpy(post->held, copy, sizeof copy);
        post->held_for = receiver;
        return;
    case FAULT_REPEAT:
        receiver_take(receiver, payload, matched, count);
        break;
    case FAULT_MISROUTE: /* The third wants nothing. */
        receiver_take(post->subscriptions[2].receiver, payload, NULL, 0);
        break;
    case FAULT_MISNAME:
        matched[0]++;
        break;
    case FAULT_CORRUPT:
        copy[PAYLOAD_BYTES - 1] ^= 1;
        break;
    case FAULT_INVENT:
        store_u64(copy, load_u64(copy) + 1000 * post->deck.events.count);
        receiver_take(receiver, payload, matched, count);
        break;
    case FAULT_STALL:
        clock_sleep_until(clock_ns() + STALL_MS * NS_PER_MS);
        break;
    case FAULT_FREEZE:
        while (!receiver->stage->is_stopping) {
            clock_sleep_until(clock_ns() + NS_PER_MS);
        }
        break;
    default:
        break;
    }
    receiver_take(receiver, bytes_of(copy, sizeof copy), matched, count);
}

static enum status publish(void *publisher, size_t event, struct bytes payload, struct error *error)
{
    struct post *post = publisher;
    if (post->fault == FAULT_JAM && post->published == STRUCK) {
        clock_sleep_until(clock_ns() + NS_PER_MS);
        return FAIL(error, STATUS_TIMEOUT, "jammed");
    }
    post->published++;
    for (size_t i = 0; i < SUBSCRIBERS; i++) {
        uint64_t matched[2];
        size_t count =
            find_matches(&post->subscriptions[i], &post->deck.events.items[event], matched);
        if (count > 0) {
            deliver(post, post->subscriptions[i].receiver, payload, matched, count);
        }
    }
    return STATUS_OK;
}

static enum status flush(void *publisher, struct error *error)
{
    (void)error;
    struct post *post = publisher;
    if (post->held_for != NULL) {
        receiver_take(post->held_for, bytes_of(post->held, PAYLOAD_BYTES), NULL, 0);
    }
    return STATUS_OK;
}

static const struct system post_system = {.open = open_post,
                                          .close = close_post,
                                          .subscribe = subscribe,
                                          .unsubscribe = close_end,
                                          .publisher_open = open_publisher,
                                          .publish = publish,
                                          .flush = flush,
                                          .publisher_close = close_end};

static struct plan short_plan(void)
{
    struct plan plan = PLAN_DEFAULT;
    plan.subscribers = SUBSCRIBERS;
    plan.payload_bytes = PAYLOAD_BYTES;
    plan.warm_up_ms = 0;
    plan.count = 200;
    return plan;
}

static enum status play(struct post *post, struct plan plan, struct result *result,
                        struct error *error)
{
    static const char *const filters[] = {"price < 200", "size > 500", "venue = 'BATS'",
                                          "price > 400", "price < 0",  "colour = 'red'"};
    struct workload workload = {0};
    assert_ok(workload_generate(&workload, &(struct recipe){"ticker", 0, 30, 1, 0}, NULL));
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        assert_ok(workload_add_filter(&workload, filters[i], NULL));
    }
    plan.workload = &workload;
    struct oracle *oracle;
    assert_ok(oracle_new(&plan, &oracle, NULL));
    enum status status = load_run(&post_system, post, &plan, oracle, result, error);
    assert_int_equal(post->opened, 0);
    oracle_free(oracle);
    workload_release(&workload);
    result_release(result);
    return status;
}

TEST(each_fault_trips_its_own_check)
{
    static const struct {
        enum fault fault;
        struct faults found;
    } cases[] = {{FAULT_NONE, {0}},
                 {FAULT_DROP, {.lost = 1}},
                 {FAULT_REPEAT, {.repeated = 1}},
                 {FAULT_DELAY, {.reordered = 1}},
                 {FAULT_MISROUTE, {.wrong = 1}},
                 {FAULT_MISNAME, {.wrong = 1}},
                 {FAULT_CORRUPT, {.lost = 1, .wrong = 1}},
                 {FAULT_INVENT, {.wrong = 1}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct post post = {.fault = cases[i].fault};
        struct result result;
        assert_ok(play(&post, short_plan(), &result, NULL));
        assert_memory_equal(&result.faults, &cases[i].found, sizeof(struct faults));
        assert_int_equal(result_check(&result, NULL) == STATUS_OK, post.fault == FAULT_NONE);
        assert_int_equal(result.published, 200);
        assert_int_equal(result.delivered, post.owed - cases[i].found.lost);
    }
}

TEST(what_never_comes_is_lost_and_the_window_holds_the_publisher)
{
    struct post post = {.fault = FAULT_DROP_ALL_LATER};
    struct plan plan = short_plan();
    plan.window = 50;
    plan.patience_ms = 600;
    struct result result;
    assert_ok(play(&post, plan, &result, NULL));
    assert_in_range(post.published, plan.window, plan.window + 2 * STRUCK);
    assert_int_equal(result.faults.lost, post.dropped);
    assert_true(post.dropped > 0);
}

TEST(a_system_that_takes_no_more_is_given_up_on)
{
    struct plan plan = short_plan();
    plan.patience_ms = 600;
    struct result result;
    struct error error;
    assert_int_equal(play(&(struct post){.fault = FAULT_JAM}, plan, &result, &error),
                     STATUS_TIMEOUT);
    assert_string_equal(error.message, "nothing has moved for 0.6 s: publisher 1: jammed");
}

/* Its figures would leave out the wait, or be of a measured part that never began. */
TEST(a_run_that_was_given_up_on_fails_even_if_nothing_is_lost)
{
    for (int is_warming_up = 0; is_warming_up <= 1; is_warming_up++) {
        struct plan plan = short_plan();
        plan.patience_ms = 600;
        plan.warm_up_ms = is_warming_up ? 60000 : 0;
        struct result result;
        struct error error;
        assert_int_equal(play(&(struct post){.fault = FAULT_FREEZE}, plan, &result, &error),
                         STATUS_TIMEOUT);
        assert_string_equal(error.message, "nothing moved for 0.6 s, so the run was cut short");
        assert_int_equal(result.faults.lost, 0);
    }
}

/* All are due within 2 ms, and most come after the stall. Timed from their sending, they would
 * seem quick. */
TEST(a_stall_counts_against_every_event_that_was_due_meanwhile)
{
    struct plan plan = short_plan();
    plan.rate = 100000;
    struct result result;
    assert_ok(play(&(struct post){.fault = FAULT_STALL}, plan, &result, NULL));
    assert_int_equal(result.delivery.samples, result.delivered);
    assert_true(result.delivery.p50_us >= 1000 * (STALL_MS - 2));
}

TEST(a_pace_sets_how_many_events_are_due)
{
    const struct pace pace[] = {{0, 1000}, {0.05, 1000}, {0.05, 4000}, {0.1, 8000}};
    struct plan plan = short_plan();
    plan.pace = pace;
    plan.pace_count = COUNT_OF(pace);
    plan.count = 0;
    plan.duration_ms = 100;
    struct result result;
    assert_ok(play(&(struct post){0}, plan, &result, NULL));
    assert_in_range(result.published + result.unsent, 50 + 300 - 5, 50 + 300 + 5);
}

TEST(quantiles_are_within_a_hundredth)
{
    static struct histogram histogram;
    static struct histogram total;
    for (uint64_t step_ns = 1; step_ns < UINT64_C(1) << 50; step_ns *= 37) {
        for (uint64_t i = 1; i <= 1000; i++) {
            histogram_add(&histogram, i * step_ns);
        }
        struct latency own = histogram_take(&histogram, &total);
        struct latency passed_on = histogram_take(&total, NULL);
        assert_memory_equal(&own, &passed_on, sizeof own);
        assert_int_equal(own.samples, 1000);
        const double found[] = {own.p50_us, own.p90_us, own.p99_us, own.p999_us, own.max_us};
        const double wanted[] = {0.5, 0.9, 0.99, 0.999, 1};
        for (size_t i = 0; i < COUNT_OF(found); i++) {
            double ratio = found[i] / (wanted[i] * (double)step_ns);
            assert_true(ratio > 0.999999 && ratio < 1.01);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_trips_its_own_check),
        cmocka_unit_test(what_never_comes_is_lost_and_the_window_holds_the_publisher),
        cmocka_unit_test(a_system_that_takes_no_more_is_given_up_on),
        cmocka_unit_test(a_run_that_was_given_up_on_fails_even_if_nothing_is_lost),
        cmocka_unit_test(a_stall_counts_against_every_event_that_was_due_meanwhile),
        cmocka_unit_test(a_pace_sets_how_many_events_are_due),
        cmocka_unit_test(quantiles_are_within_a_hundredth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
