#include "proto/event/names.h"

#include "proto/base/utf8.h"

void names_release(struct names *names)
{
    buffer_release(&names->encoded);
    ARRAY_RELEASE(&names->places);
}

void names_clear(struct names *names)
{
    buffer_clear(&names->encoded);
    names->places.count = 0;
}

bool names_add(struct names *names, struct bytes key)
{
    if (key.size > UINT32_MAX - VARINT_BYTES_MAX - names->encoded.size ||
        buffer_reserve(&names->encoded, VARINT_BYTES_MAX + key.size) == NULL ||
        !ARRAY_RESERVE(&names->places, names->places.count + 1)) {
        return false;
    }
    buffer_append_sized(&names->encoded, key);
    names->places.items[names->places.count++] =
        (struct name_place){(uint32_t)(names->encoded.size - key.size), (uint32_t)key.size};
    return true;
}

enum status names_load(struct names *names, struct bytes encoded, struct error *error)
{
    if (bytes_equal(names_encoded(names), encoded)) {
        return STATUS_OK;
    }
    names_clear(names);
    struct cursor cursor = cursor_over(encoded);
    while (cursor.rest.size > 0) {
        struct bytes key = cursor_sized(&cursor);
        if (cursor.failed || !utf8_is_valid(key)) {
            names_clear(names);
            return FAIL(error, STATUS_INVALID, "an attribute's name is cut short or is not UTF-8");
        }
        if (!names_add(names, key)) {
            names_clear(names);
            return FAIL_NO_MEMORY(error);
        }
    }
    return STATUS_OK;
}
