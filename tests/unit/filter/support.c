#include "tests/unit/filter/support.h"

#include "proto/formats/json.h"

struct filter *parse(const char *text)
{
    struct filter *filter = NULL;
    struct error error;
    if (filter_parse(bytes_from_text(text), &LIMITS_DEFAULT, &filter, &error) != STATUS_OK) {
        fail_msg("%s", error.message);
    }
    return filter;
}

struct event event_from_json(struct event_builder *builder, const char *json)
{
    struct event event;
    assert_ok(json_read_event(bytes_from_text(json), &LIMITS_DEFAULT, builder, NULL));
    assert_ok(event_builder_finish(builder, &event, NULL));
    return event;
}

struct pair {
    const struct filter *filter;
    const struct event *event;
};

static struct value find(const void *context, uint32_t attribute)
{
    const struct pair *pair = context;
    return event_find(pair->event, pair->filter->paths[attribute]);
}

enum truth truth_for_event(const struct filter *filter, const struct event *event)
{
    struct pair pair = {filter, event};
    enum truth truth = expression_truth(filter->root, &(struct attribute_source){find, &pair});
    assert_int_equal(filter_matches(filter, event), truth == TRUTH_TRUE);
    return truth;
}

void append_repeated(struct buffer *out, const char *text, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(out, text);
    }
}
