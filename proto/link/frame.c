#include "proto/link/frame.h"

const char *role_name(enum role role)
{
    static const char *const names[ROLE_COUNT] = {"client",    "broker",     "matcher",
                                                  "sequencer", "controller", "mesh"};
    return names[role];
}

void frame_encode(const struct frame *frame, uint8_t *to)
{
    to[0] = PROTOCOL_VERSION;
    to[1] = (uint8_t)frame->kind;
    to[2] = (uint8_t)frame->from;
    to[3] = (uint8_t)frame->to;
    store_u32(to + 4, (uint32_t)frame->envelope.size);
    store_u64(to + 8, frame->link);
    store_u64(to + 16, frame->number);
    store_u64(to + 24, frame->credit);
    to += FRAME_HEADER_BYTES;
    if (frame->envelope.size > 0) {
        to = mempcpy(to, frame->envelope.data, frame->envelope.size);
    }
    if (frame->bulk.bytes.size > 0) {
        memcpy(to, frame->bulk.bytes.data, frame->bulk.bytes.size);
    }
}

enum status frame_decode(struct slice encoded, struct frame *frame, struct error *error)
{
    struct cursor cursor = cursor_over(encoded.bytes);
    uint8_t version = cursor_u8(&cursor);
    if (version != PROTOCOL_VERSION) {
        return FAIL(error, STATUS_PROTOCOL, "it speaks protocol version %u, and we speak %d",
                    version, PROTOCOL_VERSION);
    }
    uint8_t kind = cursor_u8(&cursor);
    uint8_t from = cursor_u8(&cursor);
    uint8_t to = cursor_u8(&cursor);
    uint32_t envelope_size = cursor_u32(&cursor);
    frame->link = cursor_u64(&cursor);
    frame->number = cursor_u64(&cursor);
    frame->credit = cursor_u64(&cursor);
    frame->envelope = cursor_take(&cursor, envelope_size);
    if (cursor.failed || kind >= FRAME_KIND_COUNT || from >= ROLE_COUNT || to >= ROLE_COUNT) {
        return FAIL(error, STATUS_PROTOCOL, "it sent a malformed frame");
    }
    frame->kind = (enum frame_kind)kind;
    frame->from = (enum role)from;
    frame->to = (enum role)to;
    frame->bulk = (struct slice){cursor.rest, encoded.blob};
    return STATUS_OK;
}

bool frame_keep(struct kept_frame *kept, const struct frame *frame)
{
    *kept = (struct kept_frame){.frame = *frame};
    kept->frame.bulk = (struct slice){0};
    bool has_envelope = slice_copy(&kept->envelope, frame->envelope);
    kept->frame.envelope = kept->envelope.bytes;
    return has_envelope &&
           (frame->bulk.bytes.size == 0 || slice_keep(&kept->frame.bulk, frame->bulk));
}

void kept_frame_release(struct kept_frame *kept)
{
    slice_release(&kept->envelope);
    slice_release(&kept->frame.bulk);
}
