/* What one core sends another. On a network it is one ZeroMQ message:
 *
 *     0  u8  version       4  u32 size of the envelope     24  u64 credit
 *     1  u8  kind          8  u64 link                     32  the envelope, a wire.Message
 *     2  u8  from role    16  u64 number                       the bulk, to the end
 *     3  u8  to role
 *
 * Within a process the bulk is shared rather than copied, unless it is only lent. */
#pragma once

#include "proto/base/slice.h"

enum {
    PROTOCOL_VERSION = 1,
    FRAME_HEADER_BYTES = 32
};

enum role {
    ROLE_CLIENT,
    ROLE_BROKER,
    ROLE_MATCHER,
    ROLE_SEQUENCER,
    ROLE_CONTROLLER,
    ROLE_MESH,
    ROLE_COUNT,
};

/* "broker", say. */
const char *role_name(enum role role);

enum frame_kind {
    FRAME_OPEN,    /* A link's first message. */
    FRAME_CONTROL, /* A message that needs no credit. */
    FRAME_DATA,    /* A message that uses as much credit as the frame has bytes. */
    FRAME_CREDIT,  /* No message. It is also the ping. */
    FRAME_CLOSE,   /* The last, with a Failure unless all is well. */
    FRAME_KIND_COUNT,
};

struct frame {
    enum frame_kind kind;
    enum role from;
    enum role to;
    uint64_t link;
    uint64_t number; /* Counts the frames in this direction, from 0. */
    uint64_t credit; /* The receiver may send data until it has sent this many bytes in all. */
    struct bytes envelope;
    struct slice bulk;
};

static inline size_t frame_size(const struct frame *frame)
{
    return FRAME_HEADER_BYTES + frame->envelope.size + frame->bulk.bytes.size;
}

/* Writes frame_size bytes. */
void frame_encode(const struct frame *frame, uint8_t *to);

/* The frame borrows from `encoded`. STATUS_PROTOCOL if it is malformed or of another version. */
MUST_USE enum status frame_decode(struct slice encoded, struct frame *frame, struct error *error);

/* A frame that waits for a core of this process. */
struct kept_frame {
    struct frame frame;
    struct slice envelope; /* Owns the frame's. */
};

/* Copies the envelope, and shares the bulk. False when out of memory. */
MUST_USE bool frame_keep(struct kept_frame *kept, const struct frame *frame);
void kept_frame_release(struct kept_frame *kept);

/* A host numbers the processes that it can reach. This one is its own. */
#define PEER_SELF UINT64_C(0)

/* How a core sends. The frame is borrowed. `send` never blocks and never calls back into a core;
 * if the frame cannot go, the host later reports the peer lost. */
struct outlet {
    void (*send)(void *host, uint64_t peer, const struct frame *frame);
    void *host;
};

/* How a core connects. Each `dial` gives a new peer, which can be sent to at once, and which the
 * host reports lost when its connection breaks. It is never made again by itself. `hang_up` drops
 * what is still queued, and must follow each `dial`. Neither calls back into a core. */
struct dialler {
    uint64_t (*dial)(void *host, const char *address);
    void (*hang_up)(void *host, uint64_t peer);
    void *host;
};
