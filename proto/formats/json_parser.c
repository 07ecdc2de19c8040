/* yajl 2.1 needs four things done for it. It uses what malloc returns unchecked. Its UTF-8 check
 * lets overlong forms and surrogates through. It turns half a surrogate pair into "?" or into
 * another character. And it cannot hold every int64, so numbers are taken as text. */
#include "proto/formats/json_parser.h"

#include <yajl/yajl_parse.h>

#include "proto/base/utf8.h"
#include "proto/event/validate.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/numeral.h"

/* yajl's buffers are few and only ever grow, so an arena wastes little, and a jump leaks nothing.
 */
static void *reallocate(void *context, void *old, size_t size)
{
    struct json_parser *parser = context;
    size_t *block = arena_allocate(&parser->memory, sizeof *block + size);
    if (block == NULL) {
        longjmp(parser->out_of_memory, 1);
    }
    *block = size;
    if (old != NULL) {
        memcpy(block + 1, old, MIN(size, ((size_t *)old)[-1]));
    }
    return block + 1;
}

static void *allocate(void *context, size_t size)
{
    return reallocate(context, NULL, size);
}

static void keep(void *context __attribute__((unused)), void *block __attribute__((unused)))
{
}

void json_parser_release(struct json_parser *parser)
{
    arena_release(&parser->memory);
    parser->yajl = NULL;
}

/* Callbacks return zero to stop yajl. */
static int stop(struct json_parser *parser, enum status status)
{
    parser->status = status;
    return 0;
}

static int refuse_top_level(struct json_parser *parser)
{
    return stop(parser, FAIL(parser->error, STATUS_INVALID, "%s",
                             parser->is_complete ? "there is more after the event's closing }"
                                                 : "an event must be a JSON object, in { }"));
}

static int check_size(struct json_parser *parser)
{
    return event_builder_size(parser->builder) <= parser->limits->event_bytes ||
           stop(parser, event_refuse_size(parser->limits, parser->error));
}

static int put(struct json_parser *parser, struct value value)
{
    if (parser->depth == 0) {
        return refuse_top_level(parser);
    }
    event_builder_put(parser->builder, value);
    return check_size(parser);
}

static int on_null(void *context)
{
    return put(context, value_null());
}

static int on_boolean(void *context, int boolean)
{
    return put(context, value_boolean(boolean != 0));
}

static int on_number(void *context, const char *text, size_t size)
{
    struct json_parser *parser = context;
    struct value value;
    return numeral_value(bytes_of(text, size), &value)
               ? put(parser, value)
               : stop(parser, FAIL_NO_MEMORY(parser->error));
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    return put(context, value_string(bytes_of(text, size)));
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    struct json_parser *parser = context;
    /* An object's first member takes over the count that the object's own key began. */
    parser->attributes += parser->open_lists == 0 && !parser->at_first_member;
    parser->at_first_member = false;
    if (parser->attributes > parser->limits->event_attributes) {
        return stop(parser, event_refuse_attributes(parser->limits, parser->error));
    }
    event_builder_key(parser->builder, bytes_of(text, size));
    return 1;
}

static int open_nested(struct json_parser *parser, enum value_type type)
{
    if (++parser->depth > parser->limits->event_depth) {
        return stop(parser, event_refuse_depth(parser->limits, parser->error));
    }
    parser->open_lists += type == VALUE_LIST;
    parser->at_first_member = type == VALUE_OBJECT;
    event_builder_open(parser->builder, type);
    return check_size(parser);
}

static int on_object(void *context)
{
    struct json_parser *parser = context;
    if (parser->depth > 0) {
        return open_nested(parser, VALUE_OBJECT);
    }
    parser->depth = 1;
    return !parser->is_complete || refuse_top_level(parser);
}

static int on_object_end(void *context)
{
    struct json_parser *parser = context;
    parser->at_first_member = false;
    parser->is_complete = --parser->depth == 0;
    if (!parser->is_complete) {
        event_builder_close(parser->builder);
    }
    return 1;
}

static int on_list(void *context)
{
    struct json_parser *parser = context;
    return parser->depth > 0 ? open_nested(parser, VALUE_LIST) : refuse_top_level(parser);
}

static int on_list_end(void *context)
{
    struct json_parser *parser = context;
    parser->open_lists--;
    return on_object_end(parser);
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_object_end,
    .yajl_start_array = on_list,
    .yajl_end_array = on_list_end,
};

enum half {
    HALF_NONE,
    HALF_HIGH,
    HALF_LOW
};
enum {
    ESCAPE_BYTES = 6 /* \uD83D */
};

static enum half surrogate_at(struct bytes text, size_t offset)
{
    if (offset + ESCAPE_BYTES > text.size || memcmp(text.data + offset, "\\u", 2) != 0 ||
        (text.data[offset + 2] | 0x20) != 'd') {
        return HALF_NONE;
    }
    int digit = text.data[offset + 3] | 0x20;
    return digit >= 'c' ? HALF_LOW : digit >= '8' ? HALF_HIGH : HALF_NONE;
}

/* `text` is well-formed JSON. */
static enum status check_surrogates(struct json_parser *parser, struct bytes text)
{
    const uint8_t *escape;
    for (size_t at = 0; (escape = memchr(text.data + at, '\\', text.size - at)) != NULL;) {
        at = (size_t)(escape - text.data);
        enum half half = surrogate_at(text, at);
        if (half == HALF_LOW ||
            (half == HALF_HIGH && surrogate_at(text, at + ESCAPE_BYTES) != HALF_LOW)) {
            parser->fault_offset = at;
            return FAIL(parser->error, STATUS_INVALID,
                        "%.*s is half of a surrogate pair, which is not a character", ESCAPE_BYTES,
                        (const char *)escape);
        }
        at += half == HALF_HIGH ? 2 * ESCAPE_BYTES : 2;
    }
    return STATUS_OK;
}

/* The habits of other languages, which yajl's own words would not explain. `at` is in `text`. */
static const char *likely_cause(struct bytes text, size_t at)
{
    static const char *const causes[][2] = {
        {"NaN", "JSON has no NaN; write null"},  {"Infinity", "JSON has no Infinity; write null"},
        {"None", "JSON spells None as null"},    {"True", "JSON spells True as true"},
        {"False", "JSON spells False as false"}, {"'", "JSON's strings are in double quotes"},
        {"/", "JSON has no comments"},
    };
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        struct bytes sign = bytes_from_text(causes[i][0]);
        if (bytes_starts_with(bytes_after(text, at), sign) ||
            (text.data[at] == '-' && bytes_starts_with(bytes_after(text, at + 1), sign))) {
            return causes[i][1];
        }
    }
    size_t before = at;
    while (before > 0 && text.data[before - 1] <= ' ') {
        before--;
    }
    bool closes = text.data[at] == '}' || text.data[at] == ']';
    return closes && before > 0 && text.data[before - 1] == ','
               ? "JSON allows no comma after the last item"
               : NULL;
}

static enum status refuse_syntax(struct json_parser *parser, struct bytes text)
{
    enum {
        CONTEXT_BYTES = 24
    };
    size_t at = parser->fault_offset;
    const char *cause = likely_cause(text, at);
    if (cause == NULL) {
        /* Such as "parse error: invalid object key (must be a string)\n". */
        cause = (const char *)yajl_get_error(parser->yajl, 0, NULL, 0);
        const char *colon = strstr(cause, ": ");
        cause = colon == NULL ? cause : colon + 2;
    }
    size_t start = utf8_cut(text, at - MIN(at, CONTEXT_BYTES)).size;
    struct bytes near = utf8_cut(bytes_after(text, start), at - start + CONTEXT_BYTES / 2);
    return FAIL(parser->error, STATUS_INVALID, "bad JSON near `%s`: %.*s", excerpt_of(near).text,
                (int)strcspn(cause, ".\n"), cause);
}

static enum status parse(struct json_parser *parser, struct bytes text)
{
    if (parser->yajl == NULL) {
        yajl_alloc_funcs memory = {allocate, reallocate, keep, parser};
        parser->yajl = yajl_alloc(&callbacks, &memory, parser);
        yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
        yajl_config(parser->yajl, yajl_allow_multiple_values, 1);
    }
    yajl_status result = yajl_parse(parser->yajl, text.data, text.size);
    if (result != yajl_status_ok) {
        size_t consumed = MIN(yajl_get_bytes_consumed(parser->yajl), text.size);
        parser->fault_offset = consumed - (consumed > 0);
        return result == yajl_status_error ? refuse_syntax(parser, text) : parser->status;
    }
    if (!parser->is_complete && parser->depth > 0) {
        return FAIL(parser->error, STATUS_INVALID, "the JSON is cut short: it has no closing }");
    }
    /* yajl holds back a last token that might go on, until a line end rules that out. */
    if (!parser->is_complete ||
        yajl_parse(parser->yajl, (const uint8_t *)"\n", 1) != yajl_status_ok) {
        refuse_top_level(parser);
        return parser->status;
    }
    return check_surrogates(parser, text);
}

static enum status parse_or_run_out(struct json_parser *parser, struct bytes text)
{
    if (setjmp(parser->out_of_memory) != 0) {
        return FAIL_NO_MEMORY(parser->error);
    }
    return parse(parser, text);
}

enum status json_parser_read(struct json_parser *parser, struct bytes text,
                             const struct limits *limits, struct event_builder *builder,
                             struct event *event, struct error *error)
{
    parser->limits = limits;
    parser->builder = builder;
    parser->error = error;
    parser->fault_offset = parser->depth = parser->open_lists = parser->attributes = 0;
    parser->at_first_member = parser->is_complete = false;
    event_builder_clear(builder);
    enum status status = parse_or_run_out(parser, text);
    if (status != STATUS_OK) {
        json_parser_release(parser); /* yajl cannot go on after a fault. */
        return status;
    }
    status = event_builder_finish(builder, event, error);
    if (status == STATUS_OK &&
        names_encoded(event->names).size > limits->event_bytes + NAMES_SHARED_BYTES) {
        return event_refuse_size(limits, error);
    }
    return status;
}

enum status json_read_event(struct bytes text, const struct limits *limits,
                            struct event_builder *builder, struct error *error)
{
    if (!utf8_is_valid(text)) {
        event_builder_clear(builder);
        return FAIL(error, STATUS_INVALID, "the JSON is not UTF-8");
    }
    struct json_parser parser = {0};
    struct event event;
    enum status status = json_parser_read(&parser, text, limits, builder, &event, error);
    json_parser_release(&parser);
    return status;
}
