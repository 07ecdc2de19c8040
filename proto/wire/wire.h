/* Making, packing and unpacking the messages of the .proto files. */
#pragma once

#include <records.pb-c.h>
#include <wire.pb-c.h>

#include "proto/base/arena.h"
#include "proto/base/buffer.h"
#include "proto/base/hash.h"

/* Bounds on one Change or Loaded. A single filter may be larger. They keep a chunk's work short. */
enum {
    CHUNK_FILTERS_MAX = 1024,
    CHUNK_TEXT_BYTES = 64 * 1024
};

/* Where a subscriber's ids go on from, after a change that removes all. */
static inline uint64_t first_id_of_new_list(uint64_t next_id)
{
    return (next_id + UINT32_MAX) >> 32 << 32;
}

/* A list of filters has the digest that this gives, from 0, over their texts in order. */
static inline uint64_t digest_add_filter(uint64_t digest, struct bytes text)
{
    return hash_bytes(text, digest);
}

/* A temporary message of one type: `WIRE(Failure, failure, .status = 1)`. */
#define WIRE(Type, name, ...)                                                                      \
    (&(Wire__##Type){.base = PROTOBUF_C_MESSAGE_INIT(&wire__##name##__descriptor), __VA_ARGS__})

/* A temporary envelope round a message: `ENVELOPE_OF(FAILURE, failure, pointer)`. */
#define ENVELOPE_OF(CASE, name, body)                                                              \
    WIRE(Message, message, .body_case = WIRE__MESSAGE__BODY_##CASE, .name = (body))

/* Both at once: `ENVELOPE(PUBLISH, Publish, publish, .sequence = 7)`. */
#define ENVELOPE(CASE, Type, name, ...) ENVELOPE_OF(CASE, name, WIRE(Type, name, __VA_ARGS__))

static inline struct bytes bytes_from_wire(ProtobufCBinaryData field)
{
    return bytes_of(field.data, field.len);
}

static inline ProtobufCBinaryData bytes_to_wire(struct bytes bytes)
{
    return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

void wire_pack(struct buffer *out, const ProtobufCMessage *message);

/* Unpacks into `arena`, which must be empty and must be released afterwards. NULL if `packed` is
 * malformed, or would swell far more than an honest message does. */
void *wire_unpack(const ProtobufCMessageDescriptor *type, struct bytes packed, struct arena *arena);

/* The result borrows the error's message. */
Wire__Failure wire_failure(const struct error *error);

/* Sets `error` from a peer's failure, which may be NULL. The status is never STATUS_OK. */
void wire_read_failure(const Wire__Failure *failure, struct error *error);

/* False if they name a kind of storage or of syncing from a later version. */
static inline bool wire_knows_settings(const Wire__Settings *settings)
{
    return (unsigned)settings->storage <= WIRE__STORAGE__STORAGE_MEMORY &&
           (unsigned)settings->sync <= WIRE__SYNC__SYNC_SECOND;
}

static inline bool wire_settings_equal(const Wire__Settings *left, const Wire__Settings *right)
{
    return left->storage == right->storage && left->sync == right->sync &&
           left->retain_ms == right->retain_ms && left->retain_bytes == right->retain_bytes &&
           left->replicas == right->replicas && left->matchers == right->matchers &&
           left->sequencers == right->sequencers;
}

/* `given` over `held`. */
Wire__Settings wire_settings_merge(const Wire__Settings *given, const Wire__Settings *held);

/* Reads "disk" or "memory". */
MUST_USE enum status wire_parse_storage(const char *text, Wire__Storage *storage,
                                        struct error *error);
