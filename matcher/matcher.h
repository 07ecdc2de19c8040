/* The matcher role: windows come from streams' leaders, and parts go to their sequencers.
 *
 * It keeps nothing that the log cannot give again. Lanes take turns, a few events at a time. */
#pragma once

#include "proto/cluster/cluster.h"
#include "proto/cluster/meter.h"

struct matcher;

struct matcher *matcher_new(struct cluster *cluster, struct meter meter);
void matcher_free(struct matcher *matcher);
struct core matcher_core(struct matcher *matcher);

uint64_t matcher_filters_held(const struct matcher *matcher);
uint64_t matcher_events_examined(const struct matcher *matcher);
uint64_t matcher_matching_ns(const struct matcher *matcher);

void matcher_sample(struct matcher *matcher, struct sample *sample);

/* Whether a leader on another node relies on it. */
bool matcher_has_guests(const struct matcher *matcher);
