/* Draws the filters and the events of a built-in workload. Each has its own run of random numbers,
 * so neither depends on how many of the other are drawn. */
#pragma once

#include "bench/workload/generate.h"

struct generator;

MUST_USE enum status generator_new(const struct recipe *recipe, struct generator **generator,
                                   struct error *error);
void generator_free(struct generator *generator);

/* Each is valid until the next call. */
const char *generator_filter(struct generator *generator);
struct event generator_event(struct generator *generator);

bool generator_knows(const char *name);

/* A line for each workload. */
void generator_describe(struct buffer *out);
