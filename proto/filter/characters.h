/* What filters need to know of Unicode. It is fixed here rather than asked of the locale, so that
 * every node reads a filter alike. */
#pragma once

#include "proto/base/bytes.h"

static inline bool is_digit(uint32_t character)
{
    return character - '0' < 10;
}

static inline bool is_ascii_name_part(uint32_t character)
{
    return (character | 0x20) - 'a' < 26 || is_digit(character) || character == '_' ||
           character == '$';
}

/* Includes the no-break and zero-width spaces and the byte-order mark, which pasted text brings. */
bool character_is_space(uint32_t character);

/* Beyond ASCII, whatever is not a space, punctuation or a symbol. */
bool character_is_name_part(uint32_t character);

/* The columns that it takes on a terminal: 0, 1 or 2. */
unsigned character_width(uint32_t character);

/* Takes one character from `*text`, which is not empty, and gives what is safe to show for it on
 * one line: itself, a space for white space, or ? for a control or a byte that is not UTF-8. */
struct bytes character_take_shown(struct bytes *text);

/* The ASCII letters' case does not count. `word` is in capitals. */
bool text_is_word(struct bytes text, const char *word);

enum {
    SNIPPET_BYTES = 120
};

struct snippet {
    char text[SNIPPET_BYTES + sizeof "..."];
};

/* The start of a user's text, safe to put in a message of one line. */
struct snippet snippet_of(struct bytes text);
