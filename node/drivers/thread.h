/* The driver whose nodes are threads of this process. Each has a loop and a switchboard of its own,
 * and no port and no data. */
#pragma once

#include "node/drivers/agenda.h"
#include "node/drivers/mailbox.h"
#include "node/settings.h"

/* The main thread's mailbox has the node's own address. The arguments must outlast the driver. */
struct backend thread_driver_new(struct ev_loop *loop, const struct settings *settings,
                                 struct exchange *exchange);
