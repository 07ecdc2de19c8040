/* POST of events. The body is published as it comes, and waits while the broker has no credit. */
#pragma once

#include "node/http/body.h"

#define PUBLISHING_PARAMETERS "id " BODY_PARAMETERS

void publishing_serve(struct call *call);
