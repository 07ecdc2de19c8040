/* GET of events: a subscriber with no name, as server-sent events. It takes from its inbox only
 * what the connection can send, so a slow reader holds its credit and nothing more. */
#pragma once

#include "node/http/wish.h"

void tailing_serve(struct call *call);
