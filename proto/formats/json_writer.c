#include <math.h>

#include "proto/base/number.h"
#include "proto/formats/json.h"
#include "proto/formats/text.h"

static void write_escape(struct buffer *out, uint8_t byte)
{
    static const char letters[] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
                                   ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\'};
    if (letters[byte] != 0) {
        buffer_append_u8(out, '\\');
        buffer_append_u8(out, (uint8_t)letters[byte]);
    } else {
        buffer_print(out, "\\u%04x", byte);
    }
}

/* Copies `text` unless some of it needs an escape. Most keys and values are a few bytes, so the
 * last are taken by loads that overlap rather than one by one. */
static inline bool copy_unescaped(uint8_t *to, struct bytes text)
{
    uint64_t escapes = 0;
    if (text.size >= 8) {
        for (size_t at = 0; at < text.size && escapes == 0; at += 8) {
            size_t start = MIN(at, text.size - 8);
            uint64_t word = load_u64(text.data + start);
            store_u64(to + start, word);
            escapes = text_find_escapes(word);
        }
    } else if (text.size >= 4) {
        uint32_t first = load_u32(text.data);
        uint32_t last = load_u32(text.data + text.size - 4);
        store_u32(to, first);
        store_u32(to + text.size - 4, last);
        escapes = text_find_escapes((uint64_t)last << 32 | first);
    } else {
        for (size_t at = 0; at < text.size; at++) {
            to[at] = text.data[at];
            escapes |= text_is_escaped(text.data[at]);
        }
    }
    return escapes == 0;
}

static void write_escaped(struct buffer *out, struct bytes text)
{
    buffer_append_u8(out, '"');
    for (size_t size; (size = text_count_unescaped(text)) < text.size;) {
        buffer_append(out, bytes_of(text.data, size));
        write_escape(out, text.data[size]);
        text = bytes_after(text, size + 1);
    }
    buffer_append(out, text);
    buffer_append_u8(out, '"');
}

static inline void write_string(struct buffer *out, struct bytes text)
{
    uint8_t *to = buffer_reserve(out, text.size + 2);
    if (to != NULL && copy_unescaped(to + 1, text)) {
        to[0] = to[text.size + 1] = '"';
        out->size += text.size + 2;
    } else {
        write_escaped(out, text);
    }
}

static void write_object(struct buffer *out, const struct names *names, struct bytes members)
{
    uint32_t key;
    struct value value;
    buffer_append_u8(out, '{');
    while (event_next_member(&members, &key, &value)) {
        write_string(out, names_get(names, key));
        buffer_append_u8(out, ':');
        json_write_value(out, names, &value);
        if (members.size > 0) {
            buffer_append_u8(out, ',');
        }
    }
    buffer_append_u8(out, '}');
}

static void write_list(struct buffer *out, const struct names *names, struct bytes elements)
{
    struct value value;
    buffer_append_u8(out, '[');
    while (event_next_element(&elements, &value)) {
        json_write_value(out, names, &value);
        if (elements.size > 0) {
            buffer_append_u8(out, ',');
        }
    }
    buffer_append_u8(out, ']');
}

static void write_double(struct buffer *out, const struct value *value)
{
    if (value->bytes.size > 0) {
        buffer_append(out, value->bytes);
    } else if (isfinite(value->real)) {
        number_write_double(out, value->real);
    } else {
        buffer_append_text(out, "null");
    }
}

void json_write_value(struct buffer *out, const struct names *names, const struct value *value)
{
    switch (value->type) {
    case VALUE_NULL:
        buffer_append_text(out, "null");
        break;
    case VALUE_BOOLEAN:
        buffer_append_text(out, value->boolean ? "true" : "false");
        break;
    case VALUE_INTEGER:
        number_write_integer(out, value->integer);
        break;
    case VALUE_DOUBLE:
        write_double(out, value);
        break;
    case VALUE_STRING:
        write_string(out, value->bytes);
        break;
    case VALUE_LIST:
        write_list(out, names, value->bytes);
        break;
    case VALUE_OBJECT:
        write_object(out, names, value->bytes);
        break;
    }
}

void json_write_event(struct buffer *out, const struct event *event)
{
    write_object(out, event->names, event->members);
}
