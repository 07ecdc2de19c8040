/* Plays a trace in real time, against a server and its nodes. */
#pragma once

#include "bench/elastic/outcome.h"
#include "bench/elastic/trace.h"

/* It fails if an event is lost, repeated or out of order. */
MUST_USE enum status live_run(const struct trace *trace, struct outcome *outcome,
                              struct error *error);
