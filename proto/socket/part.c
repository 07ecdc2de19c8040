#include "proto/socket/part.h"

#include <stdlib.h>

/* Parts of up to 8 KiB share ZeroMQ's buffer, all of which any one of them would keep alive. */
#define MOVED_BYTES_MIN (16 * KIB)

static void free_part(void *part)
{
    zmq_msg_close(part);
    free(part);
}

struct slice part_take(zmq_msg_t *part)
{
    struct slice slice = {.bytes = bytes_of(zmq_msg_data(part), zmq_msg_size(part))};
    zmq_msg_t *moved = slice.bytes.size < MOVED_BYTES_MIN ? NULL : malloc(sizeof *moved);
    if (moved != NULL && slice_adopt(&slice, slice.bytes, free_part, moved)) {
        zmq_msg_init(moved);
        zmq_msg_move(moved, part);
    } else {
        free(moved);
    }
    return slice;
}
