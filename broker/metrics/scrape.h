/* Answers `metrics`, in Prometheus's text format rather than JSON.
 *
 * A broker asks no other node. It tells of itself and of the streams that it leads, whose
 * sequencers bring it their counts, and the controller adds what is the whole cluster's. So the
 * brokers' answers add up to the cluster, and none waits for a node that is slow or gone. */
#pragma once

#include "broker/state.h"

/* It refuses while many are under way. */
MUST_USE enum status scrape_begin(struct broker *broker, struct link *link, struct error *error);

/* Does a short piece of the oldest. */
void scrapes_advance(struct broker *broker);

void scrapes_free(struct broker *broker);
