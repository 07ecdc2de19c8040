#include "node/http/cloudevents.h"

#include <time.h>

#include "node/http/words.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/text.h"

#define REQUIRED "specversion id source type"
#define TEXTS REQUIRED " datacontenttype dataschema subject time"

static bool is_attribute_name(struct bytes name)
{
    for (size_t i = 0; i < name.size; i++) {
        if (!text_is_digit(name.data[i]) && (name.data[i] < 'a' || name.data[i] > 'z')) {
            return false;
        }
    }
    return name.size > 0;
}

/* In `shape`, 9 stands for any digit. */
static bool take_shape(struct bytes *text, const char *shape)
{
    size_t size = strlen(shape);
    for (size_t i = 0; i < size; i++) {
        if (i == text->size || (shape[i] == '9' ? !text_is_digit(text->data[i])
                                                : text->data[i] != (uint8_t)shape[i])) {
            return false;
        }
    }
    *text = bytes_after(*text, size);
    return true;
}

static bool is_rfc3339(struct bytes text)
{
    struct name whole = name_of_bytes(text);
    struct tm parts = {0};
    if (!take_shape(&text, "9999-99-99") || !(text_take(&text, "T") || text_take(&text, "t")) ||
        !take_shape(&text, "99:99:99") ||
        (text_take(&text, ".") && text_take_digits(&text).size == 0) ||
        strptime(whole.text, "%Y-%m-%d", &parts) == NULL ||
        strptime(whole.text + sizeof "9999-99-99", "%H:%M:%S", &(struct tm){0}) == NULL) {
        return false;
    }
    int month = parts.tm_mon;
    timegm(&parts); /* The 30th of February moves on. */
    bool has_zone = text_take(&text, "Z") || text_take(&text, "z") || take_shape(&text, "+99:99") ||
                    take_shape(&text, "-99:99");
    return has_zone && text.size == 0 && parts.tm_mon == month;
}

static bool is_base64(struct bytes text)
{
    bool is_valid = text.size % 4 == 0;
    text_take_last(&text, "=");
    text_take_last(&text, "=");
    for (size_t i = 0; i < text.size && is_valid; i++) {
        uint8_t byte = text.data[i];
        is_valid = text_is_letter(byte) || text_is_digit(byte) || byte == '+' || byte == '/';
    }
    return is_valid;
}

static bool is_named(struct bytes name, const char *wanted)
{
    return bytes_equal(name, bytes_from_text(wanted));
}

/* What the member must be, or NULL if it is that. A null stands for one that is not set. */
static const char *find_fault(struct bytes name, const struct value *value)
{
    bool is_text = value->type == VALUE_STRING;
    if (is_named(name, "data") || value->type == VALUE_NULL) {
        return NULL;
    }
    if (is_named(name, "data_base64")) {
        return is_text && is_base64(value->bytes) ? NULL : "be base64, with its padding";
    }
    if (!is_attribute_name(name)) {
        return "be named with a to z and 0 to 9 alone, or else be inside \"data\"";
    }
    if (is_named(name, "specversion")) {
        return is_text && is_named(value->bytes, "1.0") ? NULL : "be the text \"1.0\"";
    }
    if (is_named(name, "time")) {
        return is_text && is_rfc3339(value->bytes) ? NULL : "be a time like 2024-05-01T12:00:00Z";
    }
    if (words_have(TEXTS, name)) {
        return is_text && value->bytes.size > 0 ? NULL : "be text that is not empty";
    }
    bool is_integer =
        value->type == VALUE_INTEGER && value->integer >= INT32_MIN && value->integer <= INT32_MAX;
    return is_text || is_integer || value->type == VALUE_BOOLEAN
               ? NULL
               : "be text, a boolean or a 32-bit integer, or else be inside \"data\"";
}

static bool has(const struct event *event, struct bytes name)
{
    return event_find(event, name).type != VALUE_NULL;
}

enum status cloudevent_check(const struct event *event, struct error *error)
{
    const char *required = REQUIRED;
    for (struct bytes name; (name = words_take(&required)).size > 0;) {
        if (!has(event, name)) {
            return FAIL(error, STATUS_INVALID, "a CloudEvent needs the attribute \"%.*s\"",
                        BYTES_PRINT(name));
        }
    }
    uint32_t key;
    struct value value;
    unsigned data_count = 0;
    for (struct bytes rest = event->members; event_next_member(&rest, &key, &value);) {
        struct bytes name = names_get(event->names, key);
        const char *fault = find_fault(name, &value);
        if (fault != NULL) {
            return FAIL(error, STATUS_INVALID, "in a CloudEvent, \"%s\" must %s",
                        excerpt_of(name).text, fault);
        }
        data_count += value.type != VALUE_NULL && words_have("data data_base64", name);
    }
    return data_count > 1 ? FAIL(error, STATUS_INVALID,
                                 "a CloudEvent has \"data\" or \"data_base64\", and only one")
                          : STATUS_OK;
}
