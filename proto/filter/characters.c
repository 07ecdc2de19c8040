#include "proto/filter/characters.h"

#include "proto/base/status.h"
#include "proto/base/utf8.h"

/* Each table is in rising order. */
struct range {
    uint32_t first;
    uint32_t last;
};

static const struct range spaces[] = {{0x09, 0x0d},     {0x20, 0x20},     {0x85, 0x85},
                                      {0xa0, 0xa0},     {0x1680, 0x1680}, {0x2000, 0x200b},
                                      {0x2028, 0x2029}, {0x202f, 0x202f}, {0x205f, 0x205f},
                                      {0x3000, 0x3000}, {0xfeff, 0xfeff}};

/* Those that move the cursor or turn the direction of writing. */
static const struct range controls[] = {
    {0x00, 0x1f}, {0x7f, 0x9f}, {0x200e, 0x200f}, {0x202a, 0x202e}, {0x2066, 0x2069}};

/* The gaps keep the letters and joiners that lie among symbols, such as µ, Ω and 々. */
static const struct range symbols[] = {
    {0x80, 0xa9},     {0xab, 0xb4},     {0xb6, 0xb6},     {0xb8, 0xb9},      {0xbb, 0xbf},
    {0xd7, 0xd7},     {0xf7, 0xf7},     {0x60c, 0x60c},   {0x61b, 0x61f},    {0x1680, 0x1680},
    {0x2000, 0x200b}, {0x200e, 0x206f}, {0x20a0, 0x20cf}, {0x2103, 0x2103},  {0x2109, 0x2109},
    {0x2190, 0x2bff}, {0x2e00, 0x2e7f}, {0x3000, 0x3004}, {0x3008, 0x3020},  {0xe000, 0xf8ff},
    {0xfe10, 0xfe1f}, {0xfe30, 0xfe6f}, {0xfeff, 0xff0f}, {0xff1a, 0xff20},  {0xff3b, 0xff3e},
    {0xff40, 0xff40}, {0xff5b, 0xff64}, {0xffe0, 0xffff}, {0x1f000, 0x1faff}};

/* The combining marks of widely used scripts, joiners and variation selectors. */
static const struct range zero_width[] = {
    {0x300, 0x36f},   {0x483, 0x489},   {0x591, 0x5bd},   {0x5c1, 0x5c2},   {0x610, 0x61a},
    {0x64b, 0x65f},   {0x670, 0x670},   {0x900, 0x902},   {0x93c, 0x93c},   {0x941, 0x948},
    {0x94d, 0x94d},   {0x9bc, 0x9bc},   {0x9c1, 0x9c4},   {0x9cd, 0x9cd},   {0xbc0, 0xbc0},
    {0xbcd, 0xbcd},   {0xe31, 0xe31},   {0xe34, 0xe3a},   {0xe47, 0xe4e},   {0x1160, 0x11ff},
    {0x1ab0, 0x1aff}, {0x1dc0, 0x1dff}, {0x200c, 0x200d}, {0x2060, 0x2064}, {0x20d0, 0x20ff},
    {0x3099, 0x309a}, {0xfe00, 0xfe0f}, {0xfe20, 0xfe2f}};

/* East Asian scripts and emoji. */
static const struct range double_width[] = {
    {0x1100, 0x115f},   {0x231a, 0x231b},   {0x2614, 0x2615},   {0x26a1, 0x26a1},
    {0x2705, 0x2705},   {0x2728, 0x2728},   {0x274c, 0x274c},   {0x2b50, 0x2b50},
    {0x2e80, 0xa4cf},   {0xac00, 0xd7a3},   {0xf900, 0xfaff},   {0xfe30, 0xfe6f},
    {0xff01, 0xff60},   {0xffe0, 0xffe6},   {0x1f300, 0x1f64f}, {0x1f680, 0x1f6ff},
    {0x1f7e0, 0x1f7f0}, {0x1f900, 0x1f9ff}, {0x1fa70, 0x1faff}, {0x20000, 0x3fffd}};

static bool is_within(uint32_t character, const struct range *ranges, size_t count)
{
    for (size_t i = 0; i < count && character >= ranges[i].first; i++) {
        if (character <= ranges[i].last) {
            return true;
        }
    }
    return false;
}

bool character_is_space(uint32_t character)
{
    return is_within(character, spaces, COUNT_OF(spaces));
}

bool character_is_name_part(uint32_t character)
{
    return character < 0x80 ? is_ascii_name_part(character)
                            : !is_within(character, symbols, COUNT_OF(symbols));
}

unsigned character_width(uint32_t character)
{
    if (is_within(character, zero_width, COUNT_OF(zero_width))) {
        return 0;
    }
    return is_within(character, double_width, COUNT_OF(double_width)) ? 2 : 1;
}

struct bytes character_take_shown(struct bytes *text)
{
    uint32_t character = 0;
    struct bytes taken = bytes_of(text->data, utf8_decode(*text, &character));
    *text = bytes_after(*text, MAX(taken.size, 1));
    if (taken.size > 0 && character_is_space(character)) {
        return bytes_from_text(" ");
    }
    bool is_unsafe = taken.size == 0 || is_within(character, controls, COUNT_OF(controls));
    return is_unsafe ? bytes_from_text("?") : taken;
}

bool text_is_word(struct bytes text, const char *word)
{
    for (size_t i = 0; i < text.size; i++) {
        if (word[i] == '\0' || (text.data[i] & ~0x20) != word[i]) {
            return false;
        }
    }
    return word[text.size] == '\0';
}

struct snippet snippet_of(struct bytes text)
{
    struct snippet snippet = {{0}};
    for (size_t size = 0; text.size > 0;) {
        struct bytes shown = character_take_shown(&text);
        if (size + shown.size > SNIPPET_BYTES) {
            memcpy(snippet.text + size, "...", sizeof "...");
            break;
        }
        memcpy(snippet.text + size, shown.data, shown.size);
        size += shown.size;
    }
    return snippet;
}
