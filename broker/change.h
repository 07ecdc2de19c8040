/* Checks and logs the chunks of a subscriber's changes, so that whatever is logged can be applied
 * by every role with no further test. A subscriber makes one change at a time. */
#pragma once

#include "broker/subscriber.h"

enum change_stage {
    CHANGE_NONE,
    CHANGE_OPEN,    /* More chunks are to come. */
    CHANGE_CLOSED,  /* The last chunk is logged and waits to commit. */
    CHANGE_REFUSED, /* The rest of its chunks are ignored. */
};

struct change {
    enum change_stage stage;
    bool has_logged;
    uint64_t first_id;
    uint64_t adds;
    uint64_t total_adds; /* Reserved in the stream until the change ends. */
};

/* STATUS_PROTOCOL if the chunk is out of turn. Any other failure refuses the change. */
MUST_USE enum status change_take(struct change *change, struct subscriber *subscriber,
                                 const Wire__Change *chunk, struct error *error);

/* Ends the change in hand, if there is one, as CHANGE_NONE or CHANGE_REFUSED. If it is still open,
 * the chunks that were logged are voided. */
void change_end(struct change *change, struct subscriber *subscriber, enum change_stage stage);

/* Lets go of the filters of a change that will never close. */
void change_void(struct subscriber *subscriber);
