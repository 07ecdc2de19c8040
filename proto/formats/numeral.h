/* A number's value from its JSON spelling. */
#pragma once

#include "proto/base/status.h"
#include "proto/event/value.h"

/* `text` is a JSON number. The value borrows it if a double might not give its digits back. False
 * when out of memory. */
MUST_USE bool numeral_value(struct bytes text, struct value *value);
