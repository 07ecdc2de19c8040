#include "client/cli/ledger.h"

#include "client/cli/clock.h"
#include "client/cli/interrupt.h"
#include "proto/base/must.h"

enum {
    COMMIT_WAIT_MS = 2000 /* Each try asks afresh, so it must outlast a slow sync. */
};

void ledger_open(struct ledger *ledger, struct remote *remote, seula_subscriber *subscriber,
                 const struct arguments *arguments)
{
    ledger->remote = remote;
    ledger->subscriber = subscriber;
    ledger->is_wanted = arguments_has(arguments, "name") || arguments_has(arguments, "lockstep");
    ledger->is_group = arguments_has(arguments, "group");
}

void ledger_release(struct ledger *ledger)
{
    ARRAY_RELEASE(&ledger->positions);
}

void ledger_note(struct ledger *ledger, const seula_event *event)
{
    if (!ledger->is_group) {
        ledger->positions.count = 0; /* The last stands for all before it. */
    }
    if (ledger->is_wanted) {
        MUST(ARRAY_PUSH(&ledger->positions, seula_event_position(event)));
    }
}

/* A failure here has ended the subscriber, so seula_next or seula_commit reports it. */
void ledger_acknowledge(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->positions.count; i++) {
        seula_ack(ledger->subscriber, ledger->positions.items[i], NULL);
        ledger->has_acknowledged = true;
    }
    ledger->positions.count = 0;
}

enum status ledger_store(struct ledger *ledger, double deadline_s, struct error *error)
{
    if (!ledger->has_acknowledged) {
        return STATUS_OK;
    }
    seula_status result;
    do {
        result = seula_commit(ledger->subscriber, COMMIT_WAIT_MS, ledger->remote->error);
    } while (result == SEULA_TIMEOUT && !interrupt_is_pending() && clock_now_s() < deadline_s);
    if (result == SEULA_OK) {
        return STATUS_OK;
    }
    return FAIL(error, STATUS_UNCONFIRMED, "%s, so the last events may be delivered again",
                seula_error_message(ledger->remote->error));
}
