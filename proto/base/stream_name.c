#include "proto/base/stream_name.h"

#include "proto/base/utf8.h"

static bool is_allowed(uint8_t byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '_' || byte == '.' || byte == '-';
}

enum status name_check(const char *owner, struct bytes name, struct error *error)
{
    bool valid = name.size > 0 && name.size <= STREAM_NAME_BYTES_MAX && name.data[0] != '.';
    for (size_t i = 0; valid && i < name.size; i++) {
        valid = is_allowed(name.data[i]);
    }
    if (!valid) {
        struct bytes shown = utf8_cut(name, STREAM_NAME_BYTES_MAX);
        return FAIL(error, STATUS_INVALID,
                    "'%.*s' is not a %s's name; use 1 to %d of A-Z a-z 0-9 _ . - and no dot "
                    "at the start",
                    BYTES_PRINT(shown), owner, STREAM_NAME_BYTES_MAX);
    }
    return STATUS_OK;
}

enum status name_check_path(struct bytes path, struct error *error)
{
    if (path.size == 0 || path.size > STREAM_NAME_BYTES_MAX || !utf8_is_valid(path) ||
        memchr(path.data, '\0', path.size) != NULL) {
        return FAIL(error, STATUS_INVALID, "give an attribute's path, in 1 to %d bytes of UTF-8",
                    STREAM_NAME_BYTES_MAX);
    }
    return STATUS_OK;
}

struct name name_of_bytes(struct bytes text)
{
    struct name name = {0};
    if (text.size > 0) {
        memcpy(name.text, text.data, MIN(text.size, (size_t)STREAM_NAME_BYTES_MAX));
    }
    return name;
}
