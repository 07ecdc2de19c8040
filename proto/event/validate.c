#include "proto/event/validate.h"

#include <inttypes.h>

#include "proto/base/units.h"
#include "proto/base/utf8.h"

struct check {
    const struct names *names;
    const struct limits *limits;
    struct error *error;
    uint64_t attributes;
    uint64_t depth;
    uint64_t open_lists;
};

enum status event_refuse_size(const struct limits *limits, struct error *error)
{
    return FAIL(error, STATUS_LIMIT, "the event is larger than max-event-size (%s)",
                units_size(limits->event_bytes).text);
}

enum status event_refuse_attributes(const struct limits *limits, struct error *error)
{
    return FAIL(error, STATUS_LIMIT,
                "the event has more attributes than max-attributes (%" PRIu64 ")",
                limits->event_attributes);
}

enum status event_refuse_depth(const struct limits *limits, struct error *error)
{
    return FAIL(error, STATUS_LIMIT,
                "the event is nested deeper than max-event-depth (%" PRIu64 ")",
                limits->event_depth);
}

static enum status malformed(struct error *error)
{
    return FAIL(error, STATUS_INVALID, "the event's encoding is malformed");
}

static bool take_byte(struct bytes *text, char wanted)
{
    bool taken = text->size > 0 && text->data[0] == (uint8_t)wanted;
    *text = bytes_after(*text, taken);
    return taken;
}

static bool take_digits(struct bytes *text)
{
    size_t before = text->size;
    while (text->size > 0 && text->data[0] >= '0' && text->data[0] <= '9') {
        *text = bytes_after(*text, 1);
    }
    return text->size < before;
}

/* A wide number's text is written into JSON as it stands. */
static bool is_json_number(struct bytes text)
{
    take_byte(&text, '-');
    if (!take_byte(&text, '0') && !take_digits(&text)) {
        return false;
    }
    if (take_byte(&text, '.') && !take_digits(&text)) {
        return false;
    }
    if (take_byte(&text, 'e') || take_byte(&text, 'E')) {
        if (!take_byte(&text, '+')) {
            take_byte(&text, '-');
        }
        return take_digits(&text) && text.size == 0;
    }
    return text.size == 0;
}

static enum status check_contents(struct check *check, struct bytes contents, bool is_list);

static inline enum status check_element(struct check *check, struct cursor *cursor)
{
    uint8_t tag = cursor_u8(cursor);
    bool has_members = false;
    enum status status = STATUS_OK;
    if (tag == TAG_INTEGER) {
        cursor_varint(cursor);
    } else if (tag == TAG_STRING) {
        if (!utf8_is_valid(cursor_sized(cursor))) {
            return FAIL(check->error, STATUS_INVALID, "the event has text that is not UTF-8");
        }
    } else if (tag == TAG_DOUBLE || tag == TAG_WIDE_NUMBER) {
        cursor_u64(cursor);
        if (tag == TAG_WIDE_NUMBER && !is_json_number(cursor_sized(cursor))) {
            cursor_fail(cursor);
        }
    } else if (tag == TAG_LIST || tag == TAG_OBJECT) {
        struct bytes contents = cursor_take(cursor, cursor_u32(cursor));
        has_members = tag == TAG_OBJECT && contents.size > 0;
        status = check_contents(check, contents, tag == TAG_LIST);
    } else if (tag > TAG_OBJECT) {
        cursor_fail(cursor);
    }
    check->attributes += check->open_lists == 0 && !has_members;
    return status;
}

static enum status check_contents(struct check *check, struct bytes contents, bool is_list)
{
    if (++check->depth > check->limits->event_depth) {
        return event_refuse_depth(check->limits, check->error);
    }
    check->open_lists += is_list;
    struct cursor cursor = cursor_over(contents);
    while (cursor.rest.size > 0) {
        if (!is_list && cursor_varint(&cursor) >= names_count(check->names)) {
            return malformed(check->error);
        }
        enum status status = check_element(check, &cursor);
        if (status != STATUS_OK) {
            return status;
        }
    }
    check->open_lists -= is_list;
    check->depth--;
    return cursor.failed ? malformed(check->error) : STATUS_OK;
}

enum status event_validate(struct bytes *events, const struct names *names,
                           const struct limits *limits, struct event *event, struct error *error)
{
    struct cursor cursor = cursor_over(*events);
    uint64_t members_size = cursor_varint(&cursor);
    uint64_t payload_size = cursor_varint(&cursor);
    struct bytes members = cursor_take(&cursor, members_size);
    cursor_take(&cursor, payload_size);
    if (cursor.failed) {
        return malformed(error);
    }
    if (members_size + payload_size > limits->event_bytes ||
        names->encoded.size > limits->event_bytes + NAMES_SHARED_BYTES) {
        return event_refuse_size(limits, error);
    }
    struct check check = {.names = names, .limits = limits, .error = error};
    enum status status = check_contents(&check, members, false);
    if (status != STATUS_OK) {
        return status;
    }
    if (check.attributes > limits->event_attributes) {
        return event_refuse_attributes(limits, error);
    }
    *event = event_take(events, names);
    return STATUS_OK;
}
