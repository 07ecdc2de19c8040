/* The broker's state as JSON. Each result is freed by the caller. */
#pragma once

#include "broker/locator.h"
#include "broker/subscriber.h"

char *report_status(const struct broker *broker, const Wire__Sample *sample);
char *report_streams(const struct broker *broker);
char *report_stream(const struct stream *stream);

/* With the attributes that its events have had from position `since` on. */
char *report_stream_in_full(const struct stream *stream, uint64_t since);

/* "disk" or "memory". Not to be freed. */
const char *report_storage(const struct stream *stream);

/* `next` is the first event at or after `cursor`. */
char *report_subscriber(const struct subscriber *subscriber, uint64_t cursor,
                        const struct location *next, bool lists_filters);
