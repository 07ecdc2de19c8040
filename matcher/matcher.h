/* The matcher role: windows come from a broker, and parts go to a sequencer.
 *
 * It keeps nothing that the log cannot give again. Streams take turns, a few events at a time. */
#pragma once

#include "proto/link/core.h"

struct matcher;

struct matcher *matcher_new(const struct core_config *config);
void matcher_free(struct matcher *matcher);

struct core matcher_core(struct matcher *matcher);
