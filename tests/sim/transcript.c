#include "tests/sim/transcript.h"

#include <inttypes.h>

#include "proto/base/must.h"
#include "proto/link/frame.h"
#include "proto/wire/wire.h"

static void transcribe_message(struct buffer *text, const ProtobufCMessage *message);

/* Leaves out what is zero or empty. */
static void transcribe_field(struct buffer *text, const ProtobufCFieldDescriptor *field,
                             const void *value)
{
    uint64_t number = 0;
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        const ProtobufCMessage *inner = *(ProtobufCMessage *const *)value;
        if (inner != NULL) {
            buffer_print(text, " %s {", field->name);
            transcribe_message(text, inner);
            buffer_append_text(text, " }");
        }
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        struct bytes bytes = bytes_from_wire(*(const ProtobufCBinaryData *)value);
        if (bytes.size > 0) {
            buffer_print(text, " %s='%.*s'", field->name, BYTES_PRINT(bytes));
        }
    } else if (field->type == PROTOBUF_C_TYPE_UINT64 || field->type == PROTOBUF_C_TYPE_FIXED64) {
        number = *(const uint64_t *)value;
    } else {
        number = *(const uint32_t *)value;
    }
    if (number != 0) {
        buffer_print(text, " %s=%" PRIu64, field->name, number);
    }
}

static void transcribe_message(struct buffer *text, const ProtobufCMessage *message)
{
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const void *quantifier = (const char *)message + field->quantifier_offset;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            buffer_print(text, " %s[%zu]", field->name, *(const size_t *)quantifier);
        } else if ((field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) == 0 ||
                   *(const uint32_t *)quantifier == field->id) {
            transcribe_field(text, field, (const char *)message + field->offset);
        }
    }
}

void transcribe_frame(struct buffer *text, struct bytes encoded)
{

    static const char *const kinds[FRAME_KIND_COUNT] = {"open", "control", "data", "credit",
                                                        "close"};
    struct frame frame;
    struct arena arena = {0};
    MUST(frame_decode((struct slice){.bytes = encoded}, &frame, NULL) == STATUS_OK);
    buffer_print(text, "%s to %s, %04" PRIx64 "/%" PRIu64 " %s:", role_name(frame.from),
                 role_name(frame.to), frame.link >> 48, frame.number, kinds[frame.kind]);
    transcribe_message(text,
                       must_have(wire_unpack(&wire__message__descriptor, frame.envelope, &arena)));
    if (frame.bulk.bytes.size > 0) {
        buffer_print(text, " and %zu bytes", frame.bulk.bytes.size);
    }
    arena_release(&arena);
}
