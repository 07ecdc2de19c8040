/* The endpoints for status and administration. */
#pragma once

#include "node/http/call.h"

void admin_check_health(struct call *call);

/* Serves the OpenAPI file. */
void admin_describe(struct call *call);

/* Answers with what a broker says to the endpoint's command. */
void admin_relay(struct call *call);

/* The same, with the stream's settings from the body. */
void admin_set_stream(struct call *call);

void admin_drain(struct call *call);
void admin_set_scaling(struct call *call);
