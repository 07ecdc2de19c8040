/* What the matcher's files share. Nothing outside this folder includes it. */
#pragma once

#include "matcher/matcher.h"
#include "proto/base/roster.h"

struct matcher {
    struct cluster *cluster;
    struct links *links;
    uint64_t now_ms;
    struct map lanes;
    struct roster serving; /* Lanes that have work, and are in a pass... */
    struct roster loading; /* ...or are not. */
    struct roster orphans; /* Lanes that have lost their leaders, the oldest first. */
    uint64_t turn_count;
    uint64_t events_examined;
    struct meter meter;
};
