/* Serves a sequencer's catch-up: one subscriber's filters, and committed records, a chunk at a
 * time. A question about a subscriber that has gone gets no answer, since Remove is on its way. */
#pragma once

#include "broker/pass/state.h"

void backlog_load(const struct seat *seat, const Wire__Load *load);
void backlog_read(const struct seat *seat, const Wire__Read *read);
