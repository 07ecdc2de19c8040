/* The binary mode: the attributes are in headers, and the body is the data. */
#include <ctype.h>

#include "node/http/base64.h"
#include "node/http/cloudevents.h"
#include "node/http/media.h"
#include "node/http/words.h"
#include "proto/base/must.h"
#include "proto/base/utf8.h"
#include "proto/event/validate.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/json.h"
#include "proto/formats/text.h"

#define PREFIX "ce-"

static bool is_attribute(const char *header)
{
    return strncasecmp(header, PREFIX, strlen(PREFIX)) == 0;
}

static enum MHD_Result note_attribute(void *is_there, enum MHD_ValueKind kind, const char *header,
                                      const char *value)
{
    (void)kind;
    (void)value;
    *(bool *)is_there |= is_attribute(header);
    return MHD_YES;
}

bool cloudevent_is_in_headers(const struct call *call)
{
    bool is_there = false;
    MHD_get_connection_values(call->connection, MHD_HEADER_KIND, note_attribute, &is_there);
    return is_there;
}

/* As the binding says: a quoted string is unescaped, and then percent-decoded once. */
static void decode_header(struct bytes value, struct buffer *out)
{
    value = text_trim(value);
    bool is_quoted = value.size >= 2 && value.data[0] == '"' && value.data[value.size - 1] == '"';
    for (size_t i = is_quoted; i < value.size - is_quoted; i++) {
        i += is_quoted && value.data[i] == '\\' && i + 2 < value.size;
        buffer_append_u8(out, value.data[i]);
    }
    buffer_text(out);
    MUST(!out->failed);
    out->size = MHD_http_unescape((char *)out->data);
}

struct gathering {
    const struct call *call;
    struct event_builder *builder;
    enum status status;
    struct error *error;
};

static enum MHD_Result add_attribute(void *owner, enum MHD_ValueKind kind, const char *header,
                                     const char *value)
{
    (void)kind;
    struct gathering *gathering = owner;
    if (!is_attribute(header)) {
        return MHD_YES;
    }
    char *name = must_have(strdup(header + strlen(PREFIX)));
    for (char *at = name; *at != '\0'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    struct buffer text = {0};
    decode_header(bytes_from_text(value), &text);
    const char *fault = words_have("data data_base64 datacontenttype", bytes_from_text(name))
                            ? "is not allowed: the body is the data, and Content-Type its type"
                        : call_header(gathering->call, header) != value ? "is there twice"
                        : !utf8_is_valid(buffer_bytes(&text)) ? "is not percent-encoded UTF-8"
                                                              : NULL;
    if (fault == NULL) {
        event_builder_key(gathering->builder, bytes_from_text(name));
        event_builder_put(gathering->builder, value_string(buffer_bytes(&text)));
    } else {
        gathering->status = FAIL(gathering->error, STATUS_INVALID, "the header %s %s",
                                 excerpt_of(bytes_from_text(header)).text, fault);
    }
    buffer_release(&text);
    free(name);
    return fault == NULL ? MHD_YES : MHD_NO;
}

/* The parser reads objects, so the value is put in one. It must turn out to be the only member. */
static enum status start_with_json(struct bytes data, const struct limits *limits,
                                   struct event_builder *builder, struct error *error)
{
    struct buffer text = {0};
    text_take(&data, TEXT_BOM);
    buffer_append_text(&text, "{\"data\":");
    buffer_append(&text, data);
    buffer_append_text(&text, "}");
    MUST(!text.failed);
    struct event event;
    enum status status = json_read_event(buffer_bytes(&text), limits, builder, error);
    buffer_release(&text);
    if (status == STATUS_OK &&
        (status = event_builder_finish(builder, &event, error)) == STATUS_OK) {
        event_next_member(&event.members, &(uint32_t){0}, &(struct value){0});
        status = event.members.size == 0 ? STATUS_OK
                                         : FAIL(error, STATUS_INVALID, "it has several values");
    }
    if (status == STATUS_INVALID) {
        error_prefix(error, "the body is not the JSON that Content-Type says: ");
    }
    return status;
}

static enum status start_with_data(struct bytes data, const struct media *media,
                                   const struct limits *limits, struct event_builder *builder,
                                   struct error *error)
{
    event_builder_clear(builder);
    if (data.size == 0) {
        return STATUS_OK;
    }
    if (media_is_json(media) && media_is_utf8(media)) {
        return start_with_json(data, limits, builder, error);
    }
    /* The Python SDK names no type unless it is given one, and sends JSON. */
    if (media->type.text[0] == '\0') {
        enum status status = start_with_json(data, limits, builder, error);
        if (status != STATUS_INVALID) {
            return status;
        }
        event_builder_clear(builder);
    }
    if (media_is(media, TYPE_FORM) && (data.data[0] == '{' || data.data[0] == '[')) {
        return FAIL(error, STATUS_INVALID,
                    "the data looks like JSON, but Content-Type says that it is a form; add -H "
                    "'Content-Type: application/json'");
    }
    if (media_is(media, "text/* */xml *+xml " TYPE_FORM) && media_is_utf8(media) &&
        utf8_is_valid(data)) {
        event_builder_set(builder, bytes_from_text("data"), value_string(data));
        return STATUS_OK;
    }
    struct buffer text = {0};
    base64_append(&text, data);
    event_builder_set(builder, bytes_from_text("data_base64"), value_string(buffer_bytes(&text)));
    buffer_release(&text);
    return STATUS_OK;
}

enum status cloudevent_from_binary(const struct call *call, const struct limits *limits,
                                   struct event_builder *builder, struct event *event,
                                   struct error *error)
{
    const char *type = call_header(call, "Content-Type");
    struct media media = media_parse(type);
    struct gathering gathering = {
        call, builder, start_with_data(buffer_bytes(&call->body), &media, limits, builder, error),
        error};
    if (gathering.status == STATUS_OK) {
        MHD_get_connection_values(call->connection, MHD_HEADER_KIND, add_attribute, &gathering);
    }
    if (gathering.status != STATUS_OK) {
        return gathering.status;
    }
    if (media.type.text[0] != '\0') {
        event_builder_set(builder, bytes_from_text("datacontenttype"),
                          value_string(bytes_from_text(type)));
    }
    struct event made;
    enum status status = event_builder_finish(builder, &made, error);
    if (status != STATUS_OK ||
        (status = event_validate(&made.encoded, made.names, limits, event, error)) != STATUS_OK) {
        return status;
    }
    return cloudevent_check(event, error);
}
