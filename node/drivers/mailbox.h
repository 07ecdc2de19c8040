/* Connections between the nodes of one process. Each thread's switchboard has a mailbox, where the
 * others leave letters: that they have dialled it, a frame, or that they have hung up. A frame's
 * bulk is shared, not copied. What waits in a mailbox is bounded by the links' credit.
 *
 * Only the exchange's own calls are safe from any thread. A mailbox belongs to one at a time. */
#pragma once

#include <ev.h>

#include "node/core/switchboard.h"

/* Knows the mailboxes by their addresses. */
struct exchange;
struct mailbox;

struct exchange *exchange_new(void);

/* After all of its mailboxes have been closed. */
void exchange_free(struct exchange *exchange);

/* It takes the config's address, and sets its outlet, dialler and guard. The outlet and the guard
 * that it had, if any, go on serving clients; but only threads can be this node's fellow nodes. A
 * letter wakes the loop. */
struct mailbox *mailbox_open(struct exchange *exchange, struct ev_loop *loop,
                             struct cluster_config *config);

/* Its peers get what was sent, and then find their connections broken. */
void mailbox_close(struct mailbox *mailbox);

/* Hands over all that has come. */
void mailbox_deliver(struct mailbox *mailbox, struct switchboard *board);
