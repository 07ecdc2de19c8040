#include "tests/unit/cubes/support.h"

struct filter *parse(const char *text)
{
    struct filter *filter = NULL;
    struct error error;
    if (filter_parse(bytes_from_text(text), &LIMITS_DEFAULT, &filter, &error) != STATUS_OK) {
        fail_msg("%s", error.message);
    }
    return filter;
}

struct filter *next_filter(const struct workload *workload, struct random *random)
{
    struct buffer text = {0};
    workload->write_filter(random, &text);
    struct filter *filter = parse(buffer_text(&text));
    buffer_release(&text);
    return filter;
}

struct event next_event(const struct workload *workload, struct random *random, uint32_t position,
                        struct event_builder *builder)
{
    struct event event;
    event_builder_clear(builder);
    workload->build_event(random, position, builder);
    assert_ok(event_builder_finish(builder, &event, NULL));
    return event;
}

struct cubes *plan(const struct workload *workload, uint64_t seed, uint32_t owner_count,
                   const struct cubes *previous)
{
    struct random random = {seed};
    struct hpartition *hpartition = hpartition_new(owner_count, previous);
    for (uint32_t i = 0; i < workload->filter_count; i++) {
        struct filter *filter = next_filter(workload, &random);
        hpartition_add_filter(hpartition, filter->text);
        filter_free(filter);
    }
    struct event_builder *builder = event_builder_new();
    for (uint32_t i = 0; i < workload->event_count; i++) {
        struct event event = next_event(workload, &random, i, builder);
        hpartition_add_event(hpartition, &event);
    }
    event_builder_free(builder);
    struct cubes *cubes = NULL;
    while (cubes == NULL) {
        cubes = hpartition_step(hpartition);
    }
    hpartition_free(hpartition);
    assert_int_equal(cubes_owner_count(cubes), owner_count);
    return cubes;
}

struct cube_route route(struct cubes *cubes, const struct event *event, uint64_t position)
{
    cubes_use_names(cubes, event->names);
    struct cube_route found = cubes_route(cubes, event, position);
    assert_in_range(found.cube, 0, cubes_count(cubes) - 1);
    assert_in_range(found.owner, 0, cubes_owner_count(cubes) - 1);
    assert_true(cubes_owners_of(cubes, found.cube) >> found.owner & 1);
    return found;
}
