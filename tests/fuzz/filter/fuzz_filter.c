/* An input is a filter; or a filter, a NUL, and an event as JSON. Besides not crashing, the parts
 * must agree with each other, and every message must be safe to print. */
#include <stdlib.h>

#include "proto/base/utf8.h"
#include "proto/filter/advice.h"
#include "proto/filter/evaluate.h"
#include "proto/filter/explain.h"
#include "proto/formats/json.h"

#define DEFAULT_EVENT                                                                              \
    "{\"a\":1,\"b\":2.5,\"s\":\"caf\\u00e9\",\"t\":true,\"n\":null,\"l\":[1,\"x\",[],{\"k\":0}],"  \
    "\"o\":{\"k\":-9223372036854775808},\"a-b\":1e999}"

static void require(bool fact)
{
    if (!fact) {
        abort();
    }
}

static size_t count_printable_lines(struct bytes text)
{
    require(utf8_is_valid(text));
    size_t lines = 1;
    for (size_t i = 0; i < text.size; i++) {
        require(text.data[i] >= ' ' || text.data[i] == '\n');
        lines += text.data[i] == '\n';
    }
    return lines;
}

static void check_spans(const struct expression *expression, uint32_t start, uint32_t end)
{
    require(start <= expression->start && expression->start <= expression->end &&
            expression->end <= end);
    for (uint32_t i = 0; i < expression->operand_count; i++) {
        check_spans(expression->operands[i], expression->start, expression->end);
    }
}

static void check_explanations(const struct filter *filter, const struct event *event)
{
    struct buffer out = {0};
    bool matches = filter_matches(filter, event);
    require(filter_explain(filter, event, &out) == matches);
    require(
        bytes_starts_with(buffer_bytes(&out), bytes_from_text(matches ? "match" : "no match: ")));
    require(!(filter_never_matches(filter, &out) && matches));
    require(count_printable_lines(buffer_bytes(&out)) == 1);
    buffer_release(&out);
}

static void check_advice(const struct filter *filter, const struct event *event)
{
    struct advice *advice = advice_new();
    require(advice_add_filter(advice, filter) == STATUS_OK);
    uint32_t key;
    struct value value;
    for (struct bytes rest = event->members; event_next_member(&rest, &key, &value);) {
        require(advice_add_seen(advice, names_get(event->names, key), value_kind(&value)) ==
                STATUS_OK);
    }
    struct buffer out = {0};
    size_t faults = advice_write(advice, &out);
    require((faults > 0) == (count_printable_lines(buffer_bytes(&out)) > 1));
    buffer_release(&out);
    advice_free(advice);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *nul = size == 0 ? NULL : memchr(data, '\0', size);
    struct bytes text = bytes_of(data, nul == NULL ? size : (size_t)(nul - data));
    struct event_builder *builder = event_builder_new();
    if (nul == NULL || json_read_event(bytes_of(nul + 1, size - text.size - 1), &LIMITS_DEFAULT,
                                       builder, NULL) != STATUS_OK) {
        text.size = size;
        require(json_read_event(bytes_from_text(DEFAULT_EVENT), &LIMITS_DEFAULT, builder, NULL) ==
                STATUS_OK);
    }
    struct event event;
    require(event_builder_finish(builder, &event, NULL) == STATUS_OK);

    struct filter *filter;
    struct error error;
    enum status status = filter_parse(text, &LIMITS_DEFAULT, &filter, &error);
    require((status == STATUS_OK) == (filter != NULL));
    if (filter != NULL) {
        check_spans(filter->root, 0, (uint32_t)text.size);
        check_explanations(filter, &event);
        check_advice(filter, &event);
    } else {
        size_t lines = count_printable_lines(bytes_from_text(error.message));
        require(status == STATUS_INVALID ? lines == 4 : status == STATUS_LIMIT);
    }
    filter_free(filter);
    event_builder_free(builder);
    return 0;
}
