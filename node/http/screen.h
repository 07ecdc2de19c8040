/* What every call must pass before it is served: its origin, its route, its token and rights. */
#pragma once

#include "node/http/call.h"

/* If false, the call has been answered. */
bool screen_call(struct call *call);

/* The rules have changed. A call that has lost its right is abandoned. */
void screen_again(struct call *call);
