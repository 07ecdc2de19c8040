/* The ticker workload on a broker that has only topics. There is one for each symbol and band of
 * prices. A subscriber takes, once each, those that its filters reach into, and tests what comes
 * against the filters of that topic alone. */
#pragma once

#include "proto/base/status.h"
#include "proto/event/event.h"

struct bands;

typedef void topic_taker(void *context, const char *topic);

/* The filters must have that workload's form. `take` gets each topic once. */
struct bands *bands_new(const char *const *filters, size_t count, topic_taker *take, void *context);
void bands_free(struct bands *bands);

/* The numbers of the filters that match, which are valid until the next call. */
size_t bands_match(struct bands *bands, const struct event *event, const uint64_t **matched);

struct topic {
    char text[48];
};

struct topic bands_topic(const struct event *event);
