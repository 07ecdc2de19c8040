#include "proto/base/stream_name.h"

#include "proto/base/utf8.h"

static bool is_allowed(uint8_t byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '_' || byte == '.' || byte == '-';
}

enum status stream_name_check(struct bytes name, struct error *error)
{
    bool valid = name.size > 0 && name.size <= STREAM_NAME_BYTES_MAX && name.data[0] != '.';
    for (size_t i = 0; valid && i < name.size; i++) {
        valid = is_allowed(name.data[i]);
    }
    if (!valid) {
        struct bytes shown = utf8_cut(name, STREAM_NAME_BYTES_MAX);
        return FAIL(error, STATUS_INVALID,
                    "'%.*s' is not a stream's name; use 1 to %d of A-Z a-z 0-9 _ . - and no dot "
                    "at the start",
                    BYTES_PRINT(shown), STREAM_NAME_BYTES_MAX);
    }
    return STATUS_OK;
}
