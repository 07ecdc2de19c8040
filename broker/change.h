/* Checks the chunks of a subscriber's changes at the door, so that whatever is logged can be
 * applied by every role with no further test. A subscriber makes one change at a time. */
#pragma once

#include "broker/state.h"

enum change_stage {
    CHANGE_NONE,
    CHANGE_OPEN,    /* More chunks are to come. */
    CHANGE_CLOSED,  /* The last chunk is logged and waits to commit. */
    CHANGE_REFUSED, /* The rest of its chunks are ignored. */
};

struct change {
    enum change_stage stage;
    uint64_t number;
    uint64_t first_id; /* The id of the next change's first filter, once this one has committed. */
    uint64_t adds;
    uint64_t total_adds; /* Reserved in the stream until the change ends. */
    uint64_t closing_position;
};

/* STATUS_PROTOCOL if the chunk is out of turn. Any other failure refuses the change. */
MUST_USE enum status change_check(struct change *change, struct stream *stream, uint64_t subscriber,
                                  const Wire__Change *chunk, struct error *error);

/* Ends the change in hand, if there is one, as CHANGE_NONE (it committed) or CHANGE_REFUSED. */
void change_end(struct change *change, struct stream *stream, enum change_stage stage);
