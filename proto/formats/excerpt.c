#include "proto/formats/excerpt.h"

#include "proto/base/utf8.h"

struct excerpt excerpt_of(struct bytes text)
{
    static const char more[] = "...";
    struct excerpt excerpt = {0};
    size_t used = 0;
    while (text.size > 0) {
        uint32_t code_point = 0;
        size_t size = utf8_decode(text, &code_point);
        if (used + MAX(size, 1) + sizeof more > sizeof excerpt.text) {
            memcpy(excerpt.text + used, more, sizeof more);
            break;
        }
        /* A terminal would obey control characters. */
        if (size == 0 || code_point < ' ' || (code_point >= 0x7f && code_point < 0xa0)) {
            excerpt.text[used++] = code_point >= '\t' && code_point <= '\r' ? ' ' : '?';
        } else {
            memcpy(excerpt.text + used, text.data, size);
            used += size;
        }
        text = bytes_after(text, MAX(size, 1));
    }
    return excerpt;
}

struct argument excerpt_as_argument(struct bytes text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./,";
    struct excerpt excerpt = excerpt_of(text);
    struct argument argument = {0};
    bool needs_quotes = text.size == 0 || excerpt.text[strspn(excerpt.text, plain)] != '\0';
    char *to = stpcpy(argument.text, needs_quotes ? "'" : "");
    for (const char *from = excerpt.text; *from != '\0'; from++) {
        to = *from == '\'' ? stpcpy(to, "'\\''") : mempcpy(to, from, 1);
    }
    stpcpy(to, needs_quotes ? "'" : "");
    return argument;
}
