/* Filters and events from text, for the tests in this folder. A failure fails the test. */
#pragma once

#include "proto/base/random.h"
#include "proto/event/builder.h"
#include "proto/filter/evaluate.h"
#include "tests/unit/testing.h"

#define PICK(random, array) (array)[random_below((random), COUNT_OF(array))]

struct filter *parse(const char *text);

/* The event lasts until the builder next changes. */
struct event event_from_json(struct event_builder *builder, const char *json);

enum truth truth_for_event(const struct filter *filter, const struct event *event);

/* Appends `text`, `count` times. */
void append_repeated(struct buffer *out, const char *text, size_t count);
