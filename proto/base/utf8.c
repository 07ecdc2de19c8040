#include "proto/base/utf8.h"

size_t utf8_decode(struct bytes text, uint32_t *code_point)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text.size == 0) {
        return 0;
    }
    uint8_t lead = text.data[0];
    if (lead < 0x80) {
        *code_point = lead;
        return 1;
    }
    size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || size > text.size) {
        return 0;
    }
    uint32_t value = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if (!utf8_is_continuation(text.data[i])) {
            return 0;
        }
        value = value << 6 | (text.data[i] & 0x3fU);
    }
    if (value < lowest[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff)) {
        return 0;
    }
    *code_point = value;
    return size;
}

#define HIGH_BITS 0x8080808080808080U

/* Has no branch on the bytes, and takes the last few by loads that overlap. */
static bool is_ascii(struct bytes text)
{
    uint64_t bits = 0;
    if (text.size >= 8) {
        for (size_t at = 0; at < text.size - 8; at += 8) {
            bits |= load_u64(text.data + at);
        }
        bits |= load_u64(text.data + text.size - 8);
    } else if (text.size >= 4) {
        bits = load_u32(text.data) | load_u32(text.data + text.size - 4);
    } else if (text.size > 0) {
        bits = text.data[0] | text.data[text.size / 2] | text.data[text.size - 1];
    }
    return (bits & HIGH_BITS) == 0;
}

bool utf8_is_valid(struct bytes text)
{
    if (is_ascii(text)) {
        return true;
    }
    while (text.size > 0) {
        size_t size = 1;
        if (text.data[0] >= 0x80) {
            uint32_t code_point;
            size = utf8_decode(text, &code_point);
            if (size == 0) {
                return false;
            }
        } else if (text.size >= 8) {
            uint64_t high = load_u64(text.data) & HIGH_BITS;
            size = high == 0 ? 8 : (size_t)__builtin_ctzll(high) / 8;
        }
        text = bytes_after(text, size);
    }
    return true;
}

struct bytes utf8_cut(struct bytes text, size_t size_max)
{
    if (text.size <= size_max) {
        return text;
    }
    while (size_max > 0 && utf8_is_continuation(text.data[size_max])) {
        size_max--;
    }
    return bytes_of(text.data, size_max);
}
