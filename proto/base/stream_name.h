/* What a stream, a subscriber or a lockstep set may be called. A stream's name is also that of its
 * folder, and names appear in URLs. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/base/status.h"

enum {
    STREAM_NAME_BYTES_MAX = 128
};

/* What a stream's name is followed by, in that of its dead letters. */
#define DEAD_SUFFIX ".dead"

/* A name, or an attribute's path. It is empty for none. */
struct name {
    char text[STREAM_NAME_BYTES_MAX + 1];
};

/* `owner` is for the message: "stream", say. */
MUST_USE enum status name_check(const char *owner, struct bytes name, struct error *error);

MUST_USE static inline enum status stream_name_check(struct bytes name, struct error *error)
{
    return name_check("stream", name, error);
}

/* For the path of an id or a key, which must fit in a name. */
MUST_USE enum status name_check_path(struct bytes path, struct error *error);

/* Cuts what does not fit. */
struct name name_of_bytes(struct bytes text);

static inline struct bytes name_bytes(const struct name *name)
{
    return bytes_from_text(name->text);
}
