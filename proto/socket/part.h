/* A part of a ZeroMQ message, as a slice. */
#pragma once

#include <zmq.h>

#include "proto/base/slice.h"

/* A large part's memory moves to the slice, so that those who keep it need no copy. A small one is
 * only lent, until `part` is next used. Either way the slice is to be released. */
struct slice part_take(zmq_msg_t *part);
