/* Tells a client of a failure while it is still sending its body, so that it can stop.
 *
 * libmicrohttpd answers only before a body or after it, so this writes to the connection itself.
 * The library goes on reading, since to close on unread bytes could lose the answer. */
#pragma once

#include "node/http/call.h"

/* Whether the call has failed in the middle of its body, and has yet to say so. */
bool interruption_is_due(const struct call *call);

/* It does not wait. The connection can carry no other answer afterwards. */
void interruption_send(struct call *call);
