/* The rule that a subscription sees only the events in its [from, until). */
#include "matcher/index/sieve/sieve.h"
#include "proto/base/must.h"
#include "proto/formats/json.h"
#include "tests/unit/index/trial.h"

enum {
    EVENTS = 300, /* Several of the index's batches. */
    FILTERS = 12
};

/* Events that are all alike, at positions from 0. */
static void write_like_events(struct run_writer *run)
{
    struct event_builder *builder = must_have(event_builder_new());
    struct event event;
    assert_ok(json_read_event(bytes_from_text("{\"x\": 1}"), &LIMITS_DEFAULT, builder, NULL));
    assert_ok(event_builder_finish(builder, &event, NULL));
    for (uint64_t position = 0; position < EVENTS; position++) {
        run_write(run, &(struct run_entry){.position = position,
                                           .names = names_encoded(event.names),
                                           .names_serial = 1,
                                           .event = event.encoded});
    }
    event_builder_free(builder);
}

/* Gives each position a bit for each subscriber that its event goes to. */
static void sift_all(struct sieve *sieve, struct bytes events, uint64_t subscribers[EVENTS])
{
    struct run_writer matches = {0};
    struct sifting sifting = {0};
    run_reader_start(&sifting.picked, events);
    while (sifting_has_events(&sifting, EVENTS)) {
        sieve_sift(sieve, &sifting, EVENTS, &matches);
    }
    struct run_reader reader = {0};
    run_reader_start(&reader, buffer_bytes(&matches.out));
    for (struct run_entry entry; run_read(&reader, &entry);) {
        for (struct run_group group; run_read_group(&entry.groups, &group);) {
            subscribers[entry.position] |= UINT64_C(1) << group.subscriber;
        }
    }
    buffer_release(&matches.out);
}

static void try_ranges(struct random *random, struct bytes events, const char *filter)
{
    struct sieve *sieve = sieve_new(random_next(random), NULL, 0);
    uint64_t expected[EVENTS] = {0};
    for (uint64_t subscriber = 1; subscriber <= FILTERS; subscriber++) {
        uint64_t from = random_below(random, EVENTS);
        uint64_t until = subscriber % 3 == 0 ? POSITION_NEVER : from + random_below(random, 100);
        subscriptions_load(sieve_subscriptions(sieve), subscriber,
                           WIRE(Subscription, subscription, .from = from, .until = until,
                                .text = bytes_to_wire(bytes_from_text(filter))));
        for (uint64_t position = from; position < MIN(until, EVENTS); position++) {
            expected[position] |= UINT64_C(1) << subscriber;
        }
    }
    uint64_t found[EVENTS] = {0};
    sift_all(sieve, events, found);
    assert_memory_equal(found, expected, sizeof found);
    sieve_free(sieve);
}

/* The index gives them the same matches, which the sieve groups only once where it may. */
TEST(like_events_go_to_other_subscribers_as_ranges_begin_and_end)
{
    struct random random = {1};
    struct run_writer events = {0};
    write_like_events(&events);
    for (int round = 0; round < 20; round++) {
        try_ranges(&random, buffer_bytes(&events.out), round % 2 == 0 ? "" : "x = 1");
    }
    buffer_release(&events.out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(like_events_go_to_other_subscribers_as_ranges_begin_and_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
