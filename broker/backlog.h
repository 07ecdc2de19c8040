/* Serves the sequencer's catch-up: one subscriber's filters, and committed records, a chunk at a
 * time. A question about a subscriber that has gone gets no answer, since Remove or Drop is on its
 * way. */
#pragma once

#include "broker/state.h"

void backlog_load(struct broker *broker, const Wire__Load *load);
void backlog_read(struct broker *broker, const Wire__Read *read);
