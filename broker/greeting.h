/* A client's first link, which stays open so that one with nothing else open still counts, and is
 * still watched.
 *
 * In a cluster it keeps the client's list of brokers up to date, and is pinged often, but only
 * while this node can reach etcd. A client that hears nothing asks another broker who leads its
 * streams. */
#pragma once

#include "broker/state.h"

void greeting_accept(struct broker *broker, struct link *link);

/* Returns when to call it again. */
uint64_t greetings_advance(struct broker *broker);

void greetings_free(struct broker *broker);
