/* The operator's request to move everything off a node, so that it can be taken away for good. */
#pragma once

#include "broker/state.h"

/* `node` is an id or an address. It is refused if the others could not take its place. */
MUST_USE enum status drain_node(struct broker *broker, struct bytes node, struct error *error);
