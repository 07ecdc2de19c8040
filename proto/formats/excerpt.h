/* A piece of a user's text that is fit for a message: short, on one line, and valid UTF-8. */
#pragma once

#include "proto/base/bytes.h"

struct excerpt {
    char text[64];
};

/* Use it in place: `FAIL(..., "\"%s\"", excerpt_of(cell).text)`. */
struct excerpt excerpt_of(struct bytes text);

struct argument {
    char text[4 * sizeof(struct excerpt)];
};

/* The excerpt, quoted if need be so that it can be pasted into a shell as one word. */
struct argument excerpt_as_argument(struct bytes text);
