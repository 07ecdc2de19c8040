/* Plays a trace in real time, against a server and its nodes. */
#pragma once

#include "bench/elastic/outcome.h"
#include "bench/elastic/trace.h"

/* Makes the contender what the server runs. */
MUST_USE enum status live_learn_settings(const char *server, struct contender *contender,
                                         struct error *error);

/* Ends the process if an event is lost, repeated or out of order, or the server stops answering. */
MUST_USE enum status live_run(const struct trace *trace, struct outcome *outcome,
                              struct error *error);
