/* Lists of words with spaces or commas between them, as in settings and headers. */
#pragma once

#include <strings.h>

#include "proto/base/bytes.h"

/* Empty at the end of the list. */
static inline struct bytes words_take(const char **list)
{
    *list += strspn(*list, ", ");
    struct bytes word = bytes_of(*list, strcspn(*list, ", "));
    *list += word.size;
    return word;
}

static inline bool words_have(const char *list, struct bytes wanted)
{
    for (struct bytes word; (word = words_take(&list)).size > 0;) {
        if (bytes_equal(word, wanted)) {
            return true;
        }
    }
    return false;
}

static inline bool words_equal_any_case(struct bytes left, struct bytes right)
{
    return left.size == right.size &&
           (left.size == 0 ||
            strncasecmp((const char *)left.data, (const char *)right.data, left.size) == 0);
}
