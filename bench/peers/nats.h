/* What NATS's contenders share, whichever client carries their events. */
#pragma once

#include "bench/peers/machine.h"
#include "bench/peers/protocol.h"

#define NATS_ACKNOWLEDGEMENT "There is none, and a subscriber that is away or too slow loses events"
#define JETSTREAM_ACKNOWLEDGEMENT "Written, by two replicas if there are three, but not synced"

extern const struct program nats_program;

MUST_USE enum status nats_start(struct site *site, struct error *error);

/* These are a protocol's. */
MUST_USE enum status nats_open_stream_client(struct client *client, struct error *error);
MUST_USE enum status nats_make_stream(struct client *client, struct error *error);
enum status nats_remove_stream(struct client *client, struct error *error);

/* Connects, and makes the cheapest kind of consumer for a subscriber: pushed, never acknowledged,
 * and with its state in the memory of the stream's leader. It delivers to the subject `name`. */
MUST_USE enum status nats_place_consumer(struct client *client, size_t number, struct topic *name,
                                         struct error *error);
