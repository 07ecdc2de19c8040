/* Reads the option `from`. */
#pragma once

#include "client/core/subscription_set.h"

/* Sets only where `start` begins. A time with no zone is local. */
MUST_USE enum status start_parse(const char *text, struct subscriber_start *start,
                                 struct error *error);
