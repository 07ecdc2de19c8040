/* A publisher in ActiveMQ's own protocol: version 1, with loose encoding and no cache.
 *
 * STOMP would not do. Its headers are all text, so the broker would have to convert one to a number
 * for every comparison in every selector. */
#pragma once

#include "bench/peers/protocol.h"

/* These are a protocol's. The attributes must be integers, and become the message's properties. */
MUST_USE enum status openwire_open(struct client *client, struct error *error);
size_t openwire_encode(const struct channel *channel, const struct message *message,
                       struct buffer *out);
void openwire_number(struct client *client, uint8_t *encoded);
MUST_USE enum status openwire_settle(struct client *client, struct error *error);
