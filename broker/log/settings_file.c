#include "broker/log/settings_file.h"

#include "proto/base/hash.h"

#define MAGIC "SEULASET"

enum {
    VERSION = 1
};

void settings_file_encode(const Wire__Settings *settings, struct buffer *out)
{
    uint8_t number[sizeof(uint64_t)];
    buffer_append_text(out, MAGIC);
    store_u32(number, VERSION);
    buffer_append(out, bytes_of(number, sizeof(uint32_t)));
    wire_pack(out, &settings->base);
    store_u64(number, hash_bytes(buffer_bytes(out), 0));
    buffer_append(out, bytes_of(number, sizeof number));
}

enum status settings_file_decode(struct bytes file, Wire__Settings *settings, struct error *error)
{
    struct cursor cursor = cursor_over(file);
    struct bytes covered = cursor_take(&cursor, file.size - sizeof(uint64_t));
    uint64_t checksum = cursor_u64(&cursor);
    if (cursor.failed || checksum != hash_bytes(covered, 0) ||
        !bytes_starts_with(covered, bytes_from_text(MAGIC))) {
        return FAIL(error, STATUS_DAMAGED, "the file '" SETTINGS_FILE_NAME "' is damaged");
    }
    cursor = cursor_over(bytes_after(covered, strlen(MAGIC)));
    bool is_ours = cursor_u32(&cursor) == VERSION;
    struct arena arena = {0};
    const Wire__Settings *read = wire_unpack(&wire__settings__descriptor, cursor.rest, &arena);
    is_ours = is_ours && read != NULL && read->base.n_unknown_fields == 0 &&
              read->storage != WIRE__STORAGE__STORAGE_UNSET && wire_knows_settings(read);
    if (is_ours) {
        *settings = *read;
    }
    arena_release(&arena);
    if (!is_ours) {
        return FAIL(error, STATUS_DAMAGED,
                    "the file '" SETTINGS_FILE_NAME "' is from a later version of seulad");
    }
    return STATUS_OK;
}
