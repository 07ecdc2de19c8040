/* Keeps the pages of other sites from using a visitor's browser against the frontend. */
#pragma once

#include "node/http/call.h"

/* Sets the call's `origin` and `may_be_foreign`. STATUS_DENIED for a page that may not call. */
MUST_USE enum status origins_check(struct call *call, struct error *error);

/* A site can point its own name at this address, and so pass for the frontend's origin. With no
 * tokens to stop that, only known names will do. */
MUST_USE enum status origins_check_host(const struct call *call, struct error *error);
