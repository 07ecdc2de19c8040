/* The % signs cut a pattern into pieces, each of a fixed number of characters. The first and last
 * are tied to the ends of the text. Taking each of the others at its earliest place leaves the most
 * text for the rest, so no choice is ever revisited. */
#include "proto/filter/like.h"

#include <stdlib.h>

#include "proto/base/utf8.h"
#include "proto/filter/filter.h"

#define NOWHERE SIZE_MAX

enum {
    WORD_BITS = 64,
    BYTE_VALUES = 256,
    /* Below either of these, trying each place is cheaper than making a table. */
    SHORT_PIECE_BYTES = 16,
    SHORT_TEXT_BYTES = 256
};

bool like_compile(struct bytes written, struct bytes escape, uint8_t *pattern, size_t *size)
{
    *size = 0;
    for (; written.size > 0; written = bytes_after(written, 1)) {
        uint8_t byte = written.data[0];
        if (escape.size > 0 && bytes_starts_with(written, escape)) {
            written = bytes_after(written, escape.size);
            if (written.size == 0) {
                return false;
            }
            byte = written.data[0];
        } else if (byte == '%' || byte == '_') {
            byte = byte == '%' ? LIKE_ANY_RUN : LIKE_ANY_ONE;
        }
        if (byte != LIKE_ANY_RUN || *size == 0 || pattern[*size - 1] != LIKE_ANY_RUN) {
            pattern[(*size)++] = byte;
        }
    }
    return true;
}

static size_t skip_continuations(struct bytes text, size_t at)
{
    while (at < text.size && utf8_is_continuation(text.data[at])) {
        at++;
    }
    return at;
}

/* These return where the piece ends in the text, or NOWHERE. */

static size_t match_at(struct bytes piece, struct bytes text, size_t at)
{
    for (size_t i = 0; i < piece.size; i++) {
        if (at == text.size || (piece.data[i] != LIKE_ANY_ONE && piece.data[i] != text.data[at])) {
            return NOWHERE;
        }
        at = piece.data[i] == LIKE_ANY_ONE ? skip_continuations(text, at + 1) : at + 1;
    }
    return at;
}

static size_t find_by_trying(struct bytes piece, struct bytes text)
{
    size_t end = NOWHERE;
    for (size_t at = 0; end == NOWHERE && at + piece.size <= text.size;
         at = skip_continuations(text, at + 1)) {
        end = match_at(piece, text, at);
    }
    return end;
}

/* Shift-and. Bit i of `alive` says that the piece up to its byte i ends at this byte of the text,
 * and row b of `table` has the piece's places that hold b. A _ steps on at the first byte of a
 * character, and stays alive over the rest. `table` is zeroed, with one row more for `alive`. */
static size_t find_by_bits(struct bytes piece, struct bytes text, uint64_t *table, size_t words)
{
    for (size_t i = 0; i < piece.size; i++) {
        table[piece.data[i] * words + i / WORD_BITS] |= (uint64_t)1 << (i % WORD_BITS);
    }
    const uint64_t *wild = table + LIKE_ANY_ONE * words;
    uint64_t *alive = table + BYTE_VALUES * words;
    for (size_t at = 0; at < text.size; at++) {
        const uint64_t *same = table + text.data[at] * words;
        uint64_t inside = utf8_is_continuation(text.data[at]) ? UINT64_MAX : 0;
        uint64_t carry = 1;
        for (size_t i = 0; i < words; i++) {
            uint64_t was = alive[i];
            alive[i] =
                ((was << 1 | carry) & (same[i] | (wild[i] & ~inside))) | (was & wild[i] & inside);
            carry = was >> (WORD_BITS - 1);
        }
        if (alive[words - 1] >> ((piece.size - 1) % WORD_BITS) & 1) {
            return skip_continuations(text, at + 1);
        }
    }
    return NOWHERE;
}

static size_t find(struct bytes piece, struct bytes text)
{
    if (piece.size > text.size) {
        return NOWHERE;
    }
    if (memchr(piece.data, LIKE_ANY_ONE, piece.size) == NULL) {
        const uint8_t *found = memmem(text.data, text.size, piece.data, piece.size);
        return found == NULL ? NOWHERE : (size_t)(found - text.data) + piece.size;
    }
    size_t words = howmany(piece.size, WORD_BITS);
    bool is_short = piece.size < SHORT_PIECE_BYTES || text.size < SHORT_TEXT_BYTES;
    uint64_t *table = is_short ? NULL : calloc((BYTE_VALUES + 1) * words, sizeof *table);
    size_t end =
        table == NULL ? find_by_trying(piece, text) : find_by_bits(piece, text, table, words);
    free(table);
    return end;
}

static bool ends_with(struct bytes piece, struct bytes text)
{
    size_t at = text.size;
    for (size_t i = piece.size; i-- > 0;) {
        if (at-- == 0 || (piece.data[i] != LIKE_ANY_ONE && piece.data[i] != text.data[at])) {
            return false;
        }
        while (piece.data[i] == LIKE_ANY_ONE && at > 0 && utf8_is_continuation(text.data[at])) {
            at--;
        }
    }
    return true;
}

/* Takes what comes before the next %, and the % too. False if there is none. */
static bool take_piece(struct bytes *pattern, struct bytes *piece)
{
    const uint8_t *run =
        pattern->size == 0 ? NULL : memchr(pattern->data, LIKE_ANY_RUN, pattern->size);
    if (run != NULL) {
        *piece = bytes_of(pattern->data, (size_t)(run - pattern->data));
        *pattern = bytes_after(*pattern, piece->size + 1);
    }
    return run != NULL;
}

bool like_matches(struct bytes pattern, struct bytes text)
{
    struct bytes piece;
    if (!take_piece(&pattern, &piece)) {
        return match_at(pattern, text, 0) == text.size;
    }
    for (size_t end = match_at(piece, text, 0); end != NOWHERE; end = find(piece, text)) {
        text = bytes_after(text, end);
        if (!take_piece(&pattern, &piece)) {
            return ends_with(pattern, text);
        }
    }
    return false;
}
