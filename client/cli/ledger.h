/* The events that `sub` has taken and not yet acknowledged, and the storing of its cursor. */
#pragma once

#include "client/cli/remote.h"

struct ledger {
    struct remote *remote;
    seula_subscriber *subscriber;
    bool is_wanted; /* Only a named subscriber and a member of a lockstep set acknowledge. */
    bool is_group;
    ARRAY(uint64_t) positions;
    bool has_acknowledged;
};

/* Fills a zeroed struct. */
void ledger_open(struct ledger *ledger, struct remote *remote, seula_subscriber *subscriber,
                 const struct arguments *arguments);
void ledger_release(struct ledger *ledger);

void ledger_note(struct ledger *ledger, const seula_event *event);

/* For when all that was noted has been written. */
void ledger_acknowledge(struct ledger *ledger);

/* Waits until what was acknowledged is stored. Soon after an interrupt, or after `deadline_s` by
 * clock_now_s, it gives up with STATUS_UNCONFIRMED. */
MUST_USE enum status ledger_store(struct ledger *ledger, double deadline_s, struct error *error);
