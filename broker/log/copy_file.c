#include "broker/log/copy_file.h"

#include "proto/base/hash.h"

#define MAGIC "SEULACPY"

enum {
    VERSION = 1
};

static void append_number(struct buffer *out, uint64_t number, size_t size)
{
    uint8_t encoded[sizeof number];
    store_u64(encoded, number);
    buffer_append(out, bytes_of(encoded, size));
}

void copy_file_encode(const struct copy_file *copy, struct buffer *out)
{
    buffer_append_text(out, MAGIC);
    append_number(out, VERSION, sizeof(uint32_t));
    append_number(out, copy->disk, sizeof(uint64_t));
    append_number(out, copy->incarnation, sizeof(uint64_t));
    append_number(out, hash_bytes(buffer_bytes(out), 0), sizeof(uint64_t));
    append_number(out, copy->id, sizeof(uint64_t));
    append_number(out, hash_bytes(buffer_bytes(out), 0), sizeof(uint64_t));
}

static bool take_hash(struct cursor *cursor, struct bytes file)
{
    uint64_t hash = hash_bytes(bytes_of(file.data, file.size - cursor->rest.size), 0);
    return cursor_u64(cursor) == hash && !cursor->failed;
}

enum status copy_file_decode(struct bytes file, struct copy_file *copy, struct error *error)
{
    struct cursor cursor = cursor_over(file);
    bool is_ours = bytes_equal(cursor_take(&cursor, strlen(MAGIC)), bytes_from_text(MAGIC));
    is_ours &= cursor_u32(&cursor) == VERSION;
    copy->disk = cursor_u64(&cursor);
    copy->incarnation = cursor_u64(&cursor);
    if (!take_hash(&cursor, file) || !is_ours) {
        return FAIL(error, STATUS_DAMAGED,
                    "the file '" COPY_FILE_NAME "' is damaged, or from a later version of seulad");
    }
    copy->id = cursor_u64(&cursor);
    copy->id = take_hash(&cursor, file) ? copy->id : 0;
    return STATUS_OK;
}
