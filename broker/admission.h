/* Decides which subscriber an OpenSubscriber means, and whether it may have it: a new one, a named
 * one that it takes or joins, or the one that it had on an earlier link. */
#pragma once

#include "broker/state.h"

MUST_USE enum status admission_accept(struct broker *broker, struct link *link,
                                      const Wire__OpenSubscriber *open, struct error *error);
