/* Small tests on text that the readers share. None depends on the locale. */
#pragma once

#include "proto/base/buffer.h"

#define TEXT_BOM "\xef\xbb\xbf"
#define TEXT_NO_BREAK_SPACE "\xc2\xa0"

static inline bool text_is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool text_is_letter(uint8_t byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static inline bool text_is_visible(uint8_t byte)
{
    return byte > ' ' && byte < 0x7f;
}

static inline bool text_is_line_end(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

static inline bool text_starts_with(struct bytes text, const char *prefix)
{
    return bytes_starts_with(text, bytes_from_text(prefix));
}

/* Steps over `prefix` if it is there. */
static inline bool text_take(struct bytes *text, const char *prefix)
{
    bool is_there = text_starts_with(*text, prefix);
    *text = bytes_after(*text, is_there ? strlen(prefix) : 0);
    return is_there;
}

/* Drops `suffix` if it is there. */
static inline bool text_take_last(struct bytes *text, const char *suffix)
{
    size_t size = strlen(suffix);
    bool is_there =
        size <= text->size && text_starts_with(bytes_after(*text, text->size - size), suffix);
    text->size -= is_there ? size : 0;
    return is_there;
}

/* Steps over any digits, and returns them. */
static inline struct bytes text_take_digits(struct bytes *text)
{
    struct bytes digits = bytes_of(text->data, 0);
    while (digits.size < text->size && text_is_digit(text->data[digits.size])) {
        digits.size++;
    }
    *text = bytes_after(*text, digits.size);
    return digits;
}

/* Steps over a line and its LF, CRLF or CR, and returns the line without them. */
static inline struct bytes text_take_line(struct bytes *text)
{
    struct bytes line = bytes_of(text->data, 0);
    /* Eight at a time, while no byte is as low as a line's end. */
    for (uint64_t ones = UINT64_MAX / 0xff; text->size - line.size >= 8; line.size += 8) {
        uint64_t word = load_u64(text->data + line.size);
        if (((word - ones * ('\r' + 1)) & ~word & ones * 0x80) != 0) {
            break;
        }
    }
    while (line.size < text->size && !text_is_line_end(text->data[line.size])) {
        line.size++;
    }
    *text = bytes_after(*text, line.size);
    text_take(text, "\r");
    text_take(text, "\n");
    return line;
}

static inline bool text_has(struct bytes text, char wanted)
{
    return text.size > 0 && memchr(text.data, wanted, text.size) != NULL;
}

/* Without the spaces, no-break spaces and tabs at its ends. */
static inline struct bytes text_trim(struct bytes text)
{
    if (text.size > 0 && text_is_visible(text.data[0]) &&
        text_is_visible(text.data[text.size - 1])) {
        return text;
    }
    while (text_take(&text, " ") || text_take(&text, "\t") ||
           text_take(&text, TEXT_NO_BREAK_SPACE)) {
    }
    while (text_take_last(&text, " ") || text_take_last(&text, "\t") ||
           text_take_last(&text, TEXT_NO_BREAK_SPACE)) {
    }
    return text;
}

/* Whether `text` is `word`, which is in lower case, in any case. */
static inline bool text_equals_any_case(struct bytes text, const char *word)
{
    bool is_equal = text.size == strlen(word);
    for (size_t i = 0; is_equal && i < text.size; i++) {
        is_equal = (text_is_letter(text.data[i]) ? text.data[i] | 0x20 : text.data[i]) == word[i];
    }
    return is_equal;
}

/* Whether a JSON string cannot hold it as it is. */
static inline bool text_is_escaped(uint8_t byte)
{
    return byte < ' ' || byte == '"' || byte == '\\';
}

/* The same for eight bytes at once: 0 for none, or else the lowest bit set is in the first such.
 * Subtracting N sets the top bit of a byte below N, and only such a byte borrows from the next. */
static inline uint64_t text_find_escapes(uint64_t word)
{
    const uint64_t ones = 0x0101010101010101U;
    uint64_t below =
        (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
    return below & ~word & ones * 0x80;
}

/* How many bytes come before the first that is escaped. */
static inline size_t text_count_unescaped(struct bytes text)
{
    size_t at = 0;
    for (; at + 8 <= text.size; at += 8) {
        uint64_t escapes = text_find_escapes(load_u64(text.data + at));
        if (escapes != 0) {
            return at + (size_t)__builtin_ctzll(escapes) / 8;
        }
    }
    while (at < text.size && !text_is_escaped(text.data[at])) {
        at++;
    }
    return at;
}

/* LF, CRLF and CR each end one line. */
uint64_t text_count_line_ends(struct bytes text);

/* A line that starts with #, // or a Markdown code fence. */
bool text_starts_comment(struct bytes line);

/* Removes the first `count` bytes. */
void text_drop_start(struct buffer *text, size_t count);
