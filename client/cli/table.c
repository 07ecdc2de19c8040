#include "client/cli/table.h"

#include <ctype.h>

#include "proto/base/must.h"
#include "proto/base/units.h"
#include "proto/base/utf8.h"

enum {
    COLUMNS_MAX = 12,
    COLUMN_GAP = 2,
    PADDED_WIDTH_MAX = 60 /* One long cell does not widen every line. */
};

/* Publishers choose attributes' names, which must not drive the reader's terminal. */
static void write_text(struct buffer *out, struct bytes text)
{
    uint32_t code_point = 0;
    for (size_t size; (size = utf8_decode(text, &code_point)) > 0; text = bytes_after(text, size)) {
        if (code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0)) {
            buffer_print(out, "\\u%04x", code_point);
        } else {
            buffer_append(out, bytes_of(text.data, size));
        }
    }
}

static void write_value(struct buffer *out, const char *key, const json_t *value)
{
    if (value == NULL) {
        buffer_append_text(out, "-");
    } else if (json_is_string(value)) {
        write_text(out, bytes_of(json_string_value(value), json_string_length(value)));
    } else if (json_is_integer(value) && strstr(key, "bytes") != NULL) {
        buffer_append_text(out, units_size((uint64_t)json_integer_value(value)).text);
    } else if (json_is_integer(value)) {
        buffer_print(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_real(value)) {
        buffer_print(out, "%.1f", json_real_value(value));
    } else if (json_is_null(value)) {
        buffer_append_text(out, "none");
    } else if (json_is_boolean(value)) {
        buffer_append_text(out, json_is_true(value) ? "yes" : "no");
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        buffer_append_text(out, i > 0 ? "," : "");
        write_value(out, key, json_array_get(value, i));
    }
}

/* Line 0 is the heading. Returns the cell's width. */
static size_t write_cell(struct buffer *out, const json_t *rows, size_t line, const char *key)
{
    size_t start = out->size;
    if (line > 0) {
        write_value(out, key, json_object_get(json_array_get(rows, line - 1), key));
    }
    for (const char *letter = key; line == 0 && *letter != '\0'; letter++) {
        buffer_append_u8(out, (uint8_t)toupper(*letter));
    }
    size_t width = 0;
    for (size_t at = start; at < out->size; at++) {
        width += !utf8_is_continuation(out->data[at]);
    }
    return MIN(width, (size_t)PADDED_WIDTH_MAX);
}

void table_write(struct buffer *out, const json_t *rows, const char *const *keys)
{
    size_t widths[COLUMNS_MAX] = {0};
    size_t start = out->size;
    for (size_t column = 0; keys[column] != NULL; column++) {
        MUST(column < COLUMNS_MAX);
        for (size_t line = 0; line <= json_array_size(rows); line++) {
            size_t width = write_cell(out, rows, line, keys[column]);
            widths[column] = MAX(widths[column], width);
            out->size = start;
        }
    }
    for (size_t line = 0; line <= json_array_size(rows); line++) {
        size_t padding = 0;
        for (size_t column = 0; keys[column] != NULL; column++) {
            buffer_print(out, "%*s", (int)padding, "");
            padding = widths[column] + COLUMN_GAP - write_cell(out, rows, line, keys[column]);
        }
        buffer_append_u8(out, '\n');
    }
}

void table_write_section(struct buffer *out, const char *title, const json_t *rows,
                         const char *const *keys)
{
    if (json_array_size(rows) > 0) {
        buffer_print(out, "\n%s\n", title);
        table_write(out, rows, keys);
    }
}

void table_write_members(struct buffer *out, json_t *object)
{
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        if (!json_is_array(json_object_iter_value(at))) {
            buffer_print(out, "%-19s ", key);
            write_value(out, key, json_object_iter_value(at));
            buffer_append_u8(out, '\n');
        }
    }
}
