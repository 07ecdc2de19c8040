/* Reads the header Content-Type. */
#pragma once

#include "proto/base/stream_name.h"

/* Each is in lower case, and empty if it was not given. */
struct media {
    struct name type; /* Such as "text/csv". */
    struct name charset;
    struct name header; /* CSV's parameter: "present" or "absent". */
};

#define TYPE_FORM "application/x-www-form-urlencoded"

/* Accepts NULL. */
struct media media_parse(const char *content_type);

/* A pattern's * stands for anything. `patterns` has spaces between them. */
bool media_is(const struct media *media, const char *patterns);

static inline bool media_is_json(const struct media *media)
{
    return media_is(media, "*/json *+json");
}

bool media_is_utf8(const struct media *media);
