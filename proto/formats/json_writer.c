#include <math.h>

#include "proto/base/number.h"
#include "proto/formats/json.h"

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

static void write_string(struct buffer *out, struct bytes text)
{
    buffer_append_u8(out, '"');
    for (;;) {
        uint8_t *to = buffer_reserve(out, text.size + 1);
        if (to == NULL) {
            return;
        }
        size_t size = 0;
        for (; size < text.size; size++) {
            uint8_t byte = text.data[size];
            if (byte < ' ' || byte == '"' || byte == '\\') {
                break;
            }
            to[size] = byte;
        }
        if (size == text.size) {
            to[size] = '"';
            out->size += size + 1;
            return;
        }
        out->size += size;
        write_escape(out, text.data[size]);
        text = bytes_after(text, size + 1);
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
