/* The public error and status, which are the internal ones under other names. */
#pragma once

#include "client/include/seula.h"
#include "proto/base/status.h"

struct seula_error {
    struct error error;
};

/* Accepts NULL. */
static inline struct error *error_within(seula_error *error)
{
    return error == NULL ? NULL : &error->error;
}

static inline seula_status public_status(enum status status)
{
    return (seula_status)status;
}

/* For a call that was given NULL where it needs something. Gives SEULA_INVALID. */
seula_status refuse_null(const char *function, seula_error *error);
