/* The metrics that have no stream: the broker's histograms and clients, and the cluster's nodes. */
#pragma once

#include "broker/state.h"

void node_metrics_expose(const struct broker *broker, struct exposition *out);
