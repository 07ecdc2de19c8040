/* Serves the dashboard's files, from dashboard/. They hold no data, so they need no token. */
#pragma once

#include "node/http/call.h"

/* The file that is the call's subject, or else the page. */
void dashboard_serve(struct call *call);
