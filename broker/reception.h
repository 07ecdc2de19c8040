/* Takes each new link to the broker: checks the peer's rights, has the router see that it has come
 * to the right broker, and passes it on. */
#pragma once

#include "broker/state.h"

enum status reception_accept(void *core, struct link *link, const struct message *message,
                             struct error *error);
