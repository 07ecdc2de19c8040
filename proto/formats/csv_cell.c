#include "proto/formats/csv_cell.h"

#include "proto/base/utf8.h"
#include "proto/formats/text.h"

/* A spreadsheet that is set to semicolons or tabs takes a whole row of ours for one cell. Quotes in
 * the middle of that protect nothing, so it starts a new cell after any of these. */
static bool is_cut(uint32_t code)
{
    return code == ';' || code == '\t' || code == '\r' || code == '\n';
}

/* What a spreadsheet may trim: controls, spaces of any width, and a byte order mark. */
static bool is_blank(uint32_t code)
{
    return code <= ' ' || code == 0xa0 || (code >= 0x2000 && code <= 0x200f) || code == 0x202f ||
           code == 0x3000 || code == 0xfeff;
}

static bool is_formula_sign(uint32_t code)
{
    enum {
        FULL_WIDTH = 0xff1d - '='
    };
    code -= code > FULL_WIDTH ? FULL_WIDTH : 0;
    return code == '=' || code == '+' || code == '-' || code == '@';
}

/* After a cut, our doubled quotes are read as an empty string. */
static bool starts_formula(struct bytes text, bool is_after_cut)
{
    uint32_t code = 0;
    for (size_t size; (size = utf8_decode(text, &code)) > 0; text = bytes_after(text, size)) {
        if (is_cut(code) || !(is_blank(code) || (is_after_cut && code == '"'))) {
            return is_formula_sign(code);
        }
    }
    return false;
}

static bool needs_apostrophe(struct bytes text)
{
    if (text.size == 0) {
        return false;
    }
    uint8_t first = text.data[0];
    if (text_is_letter(first) || text_is_digit(first)) {
        /* As a file's first line, this would choose another delimiter. */
        return text.size == strlen("sep=;") && text_equals_any_case(bytes_of(text.data, 4), "sep=");
    }
    return first == '\t' || first == '\r' || starts_formula(text, false);
}

/* A spreadsheet may be set to cut at any of the usual delimiters, and readers trim spaces and drop
 * comments. */
static bool needs_quotes(struct bytes text)
{
    static const bool special[256] = {[','] = true, ['"'] = true,  ['\n'] = true, ['\r'] = true,
                                      [';'] = true, ['\t'] = true, ['|'] = true};
    for (size_t i = 0; i < text.size; i++) {
        if (special[text.data[i]]) {
            return true;
        }
    }
    return text.size == 0 || text.data[0] == ' ' || text.data[text.size - 1] == ' ' ||
           text_starts_comment(text);
}

static void write_within_quotes(struct buffer *out, struct bytes text)
{
    static const bool stops[256] = {
        ['"'] = true, [';'] = true, ['\t'] = true, ['\r'] = true, ['\n'] = true};
    size_t written = 0;
    for (size_t end = 1; end <= text.size; end++) {
        uint8_t byte = text.data[end - 1];
        if (stops[byte] && (byte == '"' || starts_formula(bytes_after(text, end), true))) {
            buffer_append(out, bytes_of(text.data + written, end - written));
            buffer_append_u8(out, byte == '"' ? '"' : '\'');
            written = end;
        }
    }
    buffer_append(out, bytes_after(text, written));
}

void csv_cell_write(struct buffer *out, struct bytes text)
{
    bool is_quoted = needs_quotes(text);
    if (is_quoted) {
        buffer_append_u8(out, '"');
    }
    if (needs_apostrophe(text)) {
        buffer_append_u8(out, '\'');
    }
    if (is_quoted) {
        write_within_quotes(out, text);
        buffer_append_u8(out, '"');
    } else {
        buffer_append(out, text);
    }
}
