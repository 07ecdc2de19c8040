#include "proto/formats/filter_file.h"

#include "proto/base/utf8.h"
#include "proto/filter/characters.h"
#include "proto/formats/text.h"

enum status filter_file_check(struct bytes part, const char *name, struct error *error)
{
    return text_has(part, '\0')
               ? FAIL(error, STATUS_INVALID,
                      "%s has NUL bytes, as UTF-16 does; save it as UTF-8 text", name)
               : STATUS_OK;
}

/* A blank line must not become the empty filter, which would match everything, and no filter starts
 * as a comment does. A byte-order mark needs no care, since the language takes it for a space. */
static bool has_filter(struct bytes line)
{
    uint32_t character = 0;
    size_t size = 0;
    while ((size = utf8_decode(line, &character)) > 0 && character_is_space(character)) {
        line = bytes_after(line, size);
    }
    return line.size > 0 && !text_starts_comment(line);
}

bool filter_file_next(struct filter_file *file, struct bytes *filter)
{
    while (file->rest.size > 0) {
        *filter = text_take_line(&file->rest);
        file->line++;
        if (has_filter(*filter)) {
            return true;
        }
    }
    return false;
}
