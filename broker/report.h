/* The broker's state as JSON. Each result is freed by the caller. */
#pragma once

#include <jansson.h>

#include "broker/locator.h"
#include "broker/subscriber.h"

/* This node, and the streams that it leads. */
char *report_own(const struct broker *broker);

/* Takes both lists. Without `nodes` it is only a list of streams. */
char *report_census(const struct broker *broker, json_t *nodes, json_t *streams);

/* What is known of a node that has not answered, and of a stream whose leader has not. */
json_t *report_site(const struct site *site);
json_t *report_unled_stream(const struct charter *charter);

char *report_stream(const struct stream *stream);

/* With the attributes that its events have had from position `since` on. */
char *report_stream_in_full(const struct stream *stream, uint64_t since);

/* Not to be freed. `problem` has STATUS_OK unless it is stopped or stalled. */
const char *report_state(const struct stream *stream, struct error *problem);

/* "disk" or "memory". Not to be freed. */
const char *report_storage(const struct stream *stream);

/* `next` is the first event at or after `cursor`. */
char *report_subscriber(const struct subscriber *subscriber, uint64_t cursor,
                        const struct location *next, bool lists_filters);
