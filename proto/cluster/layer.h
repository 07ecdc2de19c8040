/* The two parts of a cluster that grow and shrink. */
#pragma once

#include "proto/link/frame.h"

#define SAMPLE_EVERY_MS 200

enum layer {
    LAYER_MATCHERS,
    LAYER_SEQUENCERS,
    LAYER_COUNT,
};

static inline enum role layer_role(enum layer layer)
{
    return layer == LAYER_MATCHERS ? ROLE_MATCHER : ROLE_SEQUENCER;
}

/* "matchers", "sequencers", or "" for LAYER_COUNT. */
static inline const char *layer_name(enum layer layer)
{
    return layer == LAYER_MATCHERS ? "matchers" : layer == LAYER_SEQUENCERS ? "sequencers" : "";
}

static inline enum layer layer_other(enum layer layer)
{
    return layer == LAYER_MATCHERS ? LAYER_SEQUENCERS : LAYER_MATCHERS;
}
