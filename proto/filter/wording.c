#include "proto/filter/wording.h"

#include <math.h>

#include "proto/base/number.h"
#include "proto/event/event.h"
#include "proto/filter/lexer.h"

enum {
    ELEMENTS_SHOWN = 5
};

void wording_expression(struct buffer *out, const struct filter *filter,
                        const struct expression *expression)
{
    buffer_append_text(out, snippet_of(expression_text(filter, expression)).text);
}

static void write_quoted(struct buffer *out, struct bytes text, uint8_t quote)
{
    struct snippet snippet = snippet_of(text);
    buffer_append_u8(out, quote);
    for (const uint8_t *at = (const uint8_t *)snippet.text; *at != '\0'; at++) {
        if (*at == quote) {
            buffer_append_u8(out, quote);
        }
        buffer_append_u8(out, *at);
    }
    buffer_append_u8(out, quote);
}

void wording_path(struct buffer *out, struct bytes path)
{
    if (path_is_plain(path)) {
        buffer_append_text(out, snippet_of(path).text);
    } else {
        write_quoted(out, path, '"');
    }
}

void wording_text(struct buffer *out, struct bytes text)
{
    write_quoted(out, text, '\'');
}

static void write_list(struct buffer *out, struct bytes rest)
{
    buffer_append_u8(out, '[');
    struct value element;
    for (int shown = 0; shown < ELEMENTS_SHOWN && event_next_element(&rest, &element); shown++) {
        if (element.type == VALUE_LIST) {
            buffer_append_text(out, "[...]");
        } else {
            wording_value(out, &element);
        }
        buffer_append_text(out, rest.size > 0 ? ", " : "");
    }
    buffer_append_text(out, rest.size > 0 ? "...]" : "]");
}

static void write_double(struct buffer *out, double real)
{
    if (isfinite(real)) {
        number_write_double(out, real);
    } else {
        buffer_append_text(out, isnan(real) ? "NaN" : real > 0 ? "infinity" : "-infinity");
    }
}

void wording_value(struct buffer *out, const struct value *value)
{
    switch (value->type) {
    case VALUE_NULL:
        buffer_append_text(out, "null");
        break;
    case VALUE_BOOLEAN:
        buffer_append_text(out, value->boolean ? "TRUE" : "FALSE");
        break;
    case VALUE_INTEGER:
        number_write_integer(out, value->integer);
        break;
    case VALUE_DOUBLE:
        write_double(out, value->real);
        break;
    case VALUE_STRING:
        wording_text(out, value->bytes);
        break;
    case VALUE_LIST:
        write_list(out, value->bytes);
        break;
    case VALUE_OBJECT:
        buffer_append_text(out, "{...}");
        break;
    }
}

void wording_kinds(struct buffer *out, unsigned kinds)
{
    for (; kinds != 0; kinds &= kinds - 1) {
        unsigned kind = kinds & -kinds;
        const char *article = kind == KIND_TEXT ? "" : kind == KIND_OBJECT ? "an " : "a ";
        buffer_print(out, "%s%s%s", article, value_kind_name(kind), kinds == kind ? "" : " or ");
    }
}
