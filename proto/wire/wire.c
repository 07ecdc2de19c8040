#include "proto/wire/wire.h"

#include <strings.h>

void wire_pack(struct buffer *out, const ProtobufCMessage *message)
{
    uint8_t *to = buffer_reserve(out, protobuf_c_message_get_packed_size(message));
    if (to != NULL) {
        out->size += protobuf_c_message_pack(message, to);
    }
}

static void *allocate(void *arena, size_t size)
{
    return arena_allocate(arena, size);
}

static void free_later(void *arena, void *memory)
{
    (void)arena;
    (void)memory;
}

void *wire_unpack(const ProtobufCMessageDescriptor *type, struct bytes packed, struct arena *arena)
{
    ProtobufCAllocator allocator = {allocate, free_later, arena};
    arena->limit_bytes = packed.size + (size_t)CHUNK_FILTERS_MAX * 512;
    return protobuf_c_message_unpack(type, &allocator, packed.size, packed.data);
}

Wire__Failure wire_failure(const struct error *error)
{
    return *WIRE(Failure, failure, .status = error->status,
                 .message = bytes_to_wire(bytes_from_text(error->message)));
}

void wire_read_failure(const Wire__Failure *failure, struct error *error)
{
    if (failure == NULL) {
        error_set(error, STATUS_UNAVAILABLE, "the other side closed the link");
        return;
    }
    bool known = failure->status > STATUS_OK && failure->status < STATUS_COUNT;
    error_set(error, known ? (enum status)failure->status : STATUS_PROTOCOL, "%.*s",
              BYTES_PRINT(bytes_from_wire(failure->message)));
}

Wire__Settings wire_settings_merge(const Wire__Settings *given, const Wire__Settings *held)
{
#define MERGED(field) .field = given->field != 0 ? given->field : held->field
    return *WIRE(Settings, settings, MERGED(storage), MERGED(sync), MERGED(retain_ms),
                 MERGED(retain_bytes), MERGED(replicas), MERGED(matchers), MERGED(sequencers));
#undef MERGED
}

enum status wire_parse_storage(const char *text, Wire__Storage *storage, struct error *error)
{
    if (strcasecmp(text, "disk") == 0) {
        *storage = WIRE__STORAGE__STORAGE_DISK;
    } else if (strcasecmp(text, "memory") == 0) {
        *storage = WIRE__STORAGE__STORAGE_MEMORY;
    } else {
        return FAIL(error, STATUS_INVALID, "'%s' is not a kind of storage; use disk or memory",
                    text);
    }
    return STATUS_OK;
}
