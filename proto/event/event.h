/* An encoded event, read in place.
 *
 *     event    = varint(size of members) varint(size of payload) member* payload
 *     member   = varint(number of its key in the names table) element
 *     element  = tag, then by tag:
 *         NULL, FALSE, TRUE   nothing
 *         INTEGER             zigzag varint
 *         DOUBLE              8 bytes of IEEE 754
 *         WIDE_NUMBER         the nearest double's 8 bytes, varint size, the JSON number as written
 *         STRING              varint size, UTF-8
 *         LIST                u32 size, element*
 *         OBJECT              u32 size, member*
 *
 * A value's *path* is its key; inside an object, that object's path, a dot and its key; inside a
 * list, that list's path and "[N]", counting from 0. So {"a": {"b": 1}} and {"a.b": 1} both have
 * a.b. Where an event has a path twice, the later value counts.
 *
 * Everything here trusts its input: bytes from outside go through validate.h first. */
#pragma once

#include "proto/event/names.h"
#include "proto/event/value.h"

enum event_tag {
    TAG_NULL,
    TAG_FALSE,
    TAG_TRUE,
    TAG_INTEGER,
    TAG_DOUBLE,
    TAG_WIDE_NUMBER,
    TAG_STRING,
    TAG_LIST,
    TAG_OBJECT,
};

struct event {
    const struct names *names;
    struct bytes encoded; /* All of it. */
    struct bytes members;
    struct bytes payload;
};

/* Reads the event at the start of `*events`, and moves past it. */
static inline struct event event_take(struct bytes *events, const struct names *names)
{
    const uint8_t *at = events->data;
    size_t members_size = (size_t)load_varint(&at);
    size_t payload_size = (size_t)load_varint(&at);
    size_t size = (size_t)(at - events->data) + members_size + payload_size;
    struct event event = {names, bytes_of(events->data, size), bytes_of(at, members_size),
                          bytes_of(at + members_size, payload_size)};
    *events = bytes_after(*events, size);
    return event;
}

/* Decodes the element at `at`, and returns the address after it. */
static inline const uint8_t *event_decode_element(const uint8_t *at, struct value *value)
{
    uint8_t tag = *at++;
    size_t size = 0;
    if (tag == TAG_INTEGER) {
        uint64_t zigzag = load_varint(&at);
        value->type = VALUE_INTEGER;
        value->integer = (int64_t)((zigzag >> 1) ^ -(zigzag & 1));
    } else if (tag == TAG_STRING) {
        value->type = VALUE_STRING;
        size = (size_t)load_varint(&at);
    } else if (tag == TAG_DOUBLE || tag == TAG_WIDE_NUMBER) {
        uint64_t bits = load_u64(at);
        at += sizeof bits;
        value->type = VALUE_DOUBLE;
        memcpy(&value->real, &bits, sizeof bits);
        size = tag == TAG_WIDE_NUMBER ? (size_t)load_varint(&at) : 0;
    } else if (tag == TAG_LIST || tag == TAG_OBJECT) {
        value->type = tag == TAG_LIST ? VALUE_LIST : VALUE_OBJECT;
        size = load_u32(at);
        at += sizeof(uint32_t);
    } else {
        value->type = tag == TAG_NULL ? VALUE_NULL : VALUE_BOOLEAN;
        value->boolean = tag == TAG_TRUE;
    }
    value->bytes = bytes_of(at, size);
    return at + size;
}

/* Takes the next element from `*rest`, which starts as a list's bytes. False at the end. */
static inline bool event_next_element(struct bytes *rest, struct value *value)
{
    if (rest->size == 0) {
        return false;
    }
    *rest = bytes_after(*rest, (size_t)(event_decode_element(rest->data, value) - rest->data));
    return true;
}

/* Takes the next member from `*rest`, which starts as an event's members or an object's bytes.
 * `*key` is a number in the event's names. False at the end. */
static inline bool event_next_member(struct bytes *rest, uint32_t *key, struct value *value)
{
    if (rest->size == 0) {
        return false;
    }
    const uint8_t *at = rest->data;
    *key = (uint32_t)load_varint(&at);
    *rest = bytes_after(*rest, (size_t)(event_decode_element(at, value) - rest->data));
    return true;
}

/* The value at `path`, or null. It walks the event each time. */
struct value event_find(const struct event *event, struct bytes path);
