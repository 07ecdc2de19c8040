/* Options, parsed as they are set. */
#pragma once

#include "client/core/subscription_set.h"
#include "client/error.h"
#include "client/keys.h"

struct seula_options {
    uint64_t connect_timeout_ms;
    uint64_t reconnect_timeout_ms;
    uint64_t request_timeout_ms;
    struct curve_keys keys;
    struct name id;
    struct subscriber_start start;
    Wire__Settings settings;
    uint64_t since;
    char tuning[2048];
};

/* `options`, or the defaults if that is NULL. */
const seula_options *options_or_defaults(const seula_options *options);
