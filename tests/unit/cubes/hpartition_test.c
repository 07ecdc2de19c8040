#include "tests/unit/cubes/support.h"

enum {
    DOMAIN = 10000,
    FILTERS = 1000,
    EVENTS = 8000
};

static int any(struct random *random, int bound)
{
    return (int)random_below(random, (uint64_t)bound);
}

static void set(struct event_builder *builder, const char *key, int64_t number)
{
    event_builder_set(builder, bytes_from_text(key), value_integer(number));
}

static void write_range(struct buffer *text, char path, int low)
{
    buffer_print(text, "%c BETWEEN %d AND %d", path, low, low + DOMAIN / 100);
}

static void on_x(struct random *random, struct buffer *text)
{
    write_range(text, 'x', any(random, DOMAIN));
}

static void on_low_x(struct random *random, struct buffer *text)
{
    write_range(text, 'x', any(random, DOMAIN / 4));
}

static void on_x_or_on_y(struct random *random, struct buffer *text)
{
    char path = any(random, 2) ? 'x' : 'y';
    write_range(text, path, any(random, DOMAIN));
}

static void on_name(struct random *random, struct buffer *text)
{
    buffer_print(text, "x > 5 AND name = 'n%d'", any(random, DOMAIN));
}

static void on_x_and_thousands_more(struct random *random, struct buffer *text)
{
    on_x(random, text);
    for (int i = 0; i < 3000; i++) {
        buffer_print(text, " AND p%d = 1", any(random, 1000000));
    }
}

static void uniform(struct random *random, uint32_t position, struct event_builder *builder)
{
    (void)position;
    set(builder, "x", any(random, DOMAIN));
    set(builder, "y", any(random, DOMAIN));
    struct buffer name = {0};
    buffer_print(&name, "n%d", any(random, DOMAIN));
    event_builder_set(builder, bytes_from_text("name"), value_string(buffer_bytes(&name)));
    buffer_release(&name);
}

static void mostly_one_x(struct random *random, uint32_t position, struct event_builder *builder)
{
    set(builder, "x", position % 5 < 3 ? DOMAIN / 2 : any(random, DOMAIN));
}

static void rising_x(struct random *random, uint32_t position, struct event_builder *builder)
{
    set(builder, "x", position);
    set(builder, "y", any(random, DOMAIN));
}

/* The events of the second eighth of x have moved to the first. */
static void shifted_x(struct random *random, uint32_t position, struct event_builder *builder)
{
    (void)position;
    int x = any(random, DOMAIN);
    set(builder, "x", x < DOMAIN / 4 ? x / 2 : x);
}

/* Of filters and events that come after the sample. */
struct shares {
    uint32_t first_events_percent; /* Of the mean. */
    uint32_t most_events_percent;
    uint32_t most_filters_percent; /* Of all. */
};

static struct shares measure(struct cubes *cubes, const struct workload *workload)
{
    uint32_t owner_count = cubes_owner_count(cubes);
    uint32_t events[OWNERS_MAX] = {0};
    uint32_t filters[OWNERS_MAX] = {0};
    struct random random = {99};
    struct event_builder *builder = event_builder_new();
    for (uint32_t i = 0; i < EVENTS; i++) {
        struct event event = next_event(workload, &random, EVENTS + i, builder);
        events[route(cubes, &event, i).owner]++;
    }
    event_builder_free(builder);
    uint32_t filter_count = MAX(workload->filter_count, 1);
    for (uint32_t i = 0; i < filter_count; i++) {
        struct filter *filter = next_filter(workload, &random);
        for (uint32_t owner = 0; owner < owner_count; owner++) {
            filters[owner] += cubes_need(cubes, owner, filter);
        }
        filter_free(filter);
    }
    struct shares shares = {.first_events_percent = 100 * events[0] * owner_count / EVENTS};
    for (uint32_t owner = 0; owner < owner_count; owner++) {
        shares.most_events_percent =
            MAX(shares.most_events_percent, 100 * events[owner] * owner_count / EVENTS);
        shares.most_filters_percent =
            MAX(shares.most_filters_percent, 100 * filters[owner] / filter_count);
    }
    return shares;
}

static void expect(struct workload workload, uint32_t owner_count, uint32_t filters_percent_max)
{
    struct cubes *cubes = plan(&workload, 1, owner_count, NULL);
    struct shares shares = measure(cubes, &workload);
    assert_in_range(shares.most_events_percent, 100, 115);
    assert_in_range(shares.most_filters_percent, 1, filters_percent_max);
    cubes_free(cubes);
}

TEST(owners_get_even_events_and_few_filters)
{
    expect((struct workload){on_x, uniform, FILTERS, EVENTS}, 1, 100);
    expect((struct workload){on_x, uniform, FILTERS, EVENTS}, 3, 39);
    expect((struct workload){on_x, uniform, FILTERS, EVENTS}, 8, 17);
    expect((struct workload){on_name, uniform, FILTERS, EVENTS}, 7, 18);
    /* Cuts on one attribute alone would leave each over half. */
    expect((struct workload){on_x_or_on_y, uniform, FILTERS, EVENTS}, 9, 42);
}

TEST(an_owner_among_crowded_filters_gets_fewer_events)
{
    struct workload workload = {on_low_x, uniform, FILTERS, EVENTS};
    struct cubes *cubes = plan(&workload, 1, 4, NULL);
    assert_in_range(measure(cubes, &workload).first_events_percent, 20, 60);
    cubes_free(cubes);
}

TEST(a_hot_value_is_shared_by_owners_who_need_little_else)
{
    struct workload workload = {on_x, mostly_one_x, FILTERS, EVENTS};
    struct cubes *cubes = plan(&workload, 1, 8, NULL);
    assert_in_range(measure(cubes, &workload).most_events_percent, 100, 125);
    struct filter *hot = parse("x = 5000");
    struct filter *cold = parse("x = 4000");
    uint32_t hot_count = 0;
    uint32_t cold_count = 0;
    for (uint32_t owner = 0; owner < 8; owner++) {
        hot_count += cubes_need(cubes, owner, hot);
        cold_count += cubes_need(cubes, owner, cold);
    }
    assert_in_range(hot_count, 5, 6);
    assert_int_equal(cold_count, 1);
    filter_free(hot);
    filter_free(cold);
    cubes_free(cubes);
}

TEST(an_attribute_that_only_rises_is_not_cut)
{
    expect((struct workload){on_x, rising_x, FILTERS, EVENTS}, 4, 100);
    expect((struct workload){on_x_or_on_y, rising_x, FILTERS, EVENTS}, 4, 70);
}

TEST(with_too_little_to_go_on_all_share_one_cube)
{
    expect((struct workload){on_x, uniform, 0, EVENTS}, OWNERS_MAX, 100);
    expect((struct workload){on_x, uniform, FILTERS, 0}, 4, 100);
    expect((struct workload){on_x, uniform, FILTERS, 10}, 4, 100);
}

TEST(samples_beyond_the_limits_are_ignored)
{
    expect((struct workload){on_x, uniform, 2 * HPARTITION_FILTERS_MAX, 2 * HPARTITION_EVENTS_MAX},
           4, 30);
    expect((struct workload){on_x_and_thousands_more, uniform, 30, EVENTS}, 2, 80);
}

/* A bit for each of 8 owners whose region is the same after a second plan. */
static unsigned replan(struct workload first, struct workload second)
{
    struct cubes *before = plan(&first, 1, 8, NULL);
    struct cubes *after = plan(&second, 2, 8, before);
    assert_in_range(measure(after, &second).most_events_percent, 100, 125);
    unsigned kept = 0;
    for (uint32_t owner = 0; owner < 8; owner++) {
        kept |= (unsigned)(cubes_region(before, owner) == cubes_region(after, owner)) << owner;
    }
    cubes_free(before);
    cubes_free(after);
    return kept;
}

TEST(a_second_plan_moves_only_what_is_uneven)
{
    struct workload plane = {on_x_or_on_y, uniform, FILTERS, EVENTS};
    assert_int_equal(replan(plane, plane), 0xff);
    assert_int_equal(replan(plane, (struct workload){on_x, uniform, FILTERS, 0}), 0xff);
    assert_int_equal(replan((struct workload){on_x, uniform, FILTERS, EVENTS},
                            (struct workload){on_x, shifted_x, FILTERS, EVENTS}),
                     0xfc);
}

TEST(even_cuts_go_when_the_filters_no_longer_gain_from_them)
{
    assert_int_equal(replan((struct workload){on_x, uniform, FILTERS, EVENTS},
                            (struct workload){on_name, uniform, FILTERS, EVENTS}),
                     0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(owners_get_even_events_and_few_filters),
        cmocka_unit_test(an_owner_among_crowded_filters_gets_fewer_events),
        cmocka_unit_test(a_hot_value_is_shared_by_owners_who_need_little_else),
        cmocka_unit_test(an_attribute_that_only_rises_is_not_cut),
        cmocka_unit_test(with_too_little_to_go_on_all_share_one_cube),
        cmocka_unit_test(samples_beyond_the_limits_are_ignored),
        cmocka_unit_test(a_second_plan_moves_only_what_is_uneven),
        cmocka_unit_test(even_cuts_go_when_the_filters_no_longer_gain_from_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
