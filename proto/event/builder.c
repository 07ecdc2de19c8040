#include "proto/event/builder.h"

#include "proto/base/interner.h"

/* The event's two sizes are known last, so they are written backwards into room left for them. */
enum {
    HEADER_ROOM = 2 * VARINT_BYTES_MAX
};

struct event_builder {
    struct names names;
    struct interner numbers; /* The keys of `names` as far as they have been looked up. */
    struct buffer body;      /* HEADER_ROOM, then the members. */
    struct buffer payload;
    ARRAY(size_t) open;    /* Where the size of each open list or object goes. */
    uint32_t likely_key;   /* Like events have their keys in the same order. */
    uint32_t unused_above; /* This event uses no key with this number or a higher one. */
    bool foreign_names;    /* The table was loaded, so it may hold a key twice. */
    bool failed;
};

static void clear_event(struct event_builder *builder)
{
    buffer_clear(&builder->body);
    buffer_clear(&builder->payload);
    builder->body.size = HEADER_ROOM;
    builder->open.count = 0;
    builder->likely_key = 0;
    builder->unused_above = 0;
    builder->failed = false;
}

struct event_builder *event_builder_new(void)
{
    struct event_builder *builder = calloc(1, sizeof *builder);
    if (builder == NULL || buffer_reserve(&builder->body, HEADER_ROOM) == NULL) {
        free(builder);
        return NULL;
    }
    builder->numbers.seed = (uintptr_t)builder; /* Varies from run to run, and shows nowhere. */
    clear_event(builder);
    return builder;
}

void event_builder_free(struct event_builder *builder)
{
    if (builder == NULL) {
        return;
    }
    names_release(&builder->names);
    interner_release(&builder->numbers);
    buffer_release(&builder->body);
    buffer_release(&builder->payload);
    ARRAY_RELEASE(&builder->open);
    free(builder);
}

void event_builder_clear(struct event_builder *builder)
{
    if (builder->names.encoded.size > NAMES_SHARED_BYTES || builder->failed ||
        builder->foreign_names) {
        names_clear(&builder->names);
        interner_release(&builder->numbers);
        builder->foreign_names = false;
    }
    clear_event(builder);
}

/* A loaded table is not indexed, since most loaded events are only read. */
static uint32_t search_foreign_names(const struct names *names, struct bytes key)
{
    uint32_t number = 0;
    while (number < names_count(names) && !bytes_equal(names_get(names, number), key)) {
        number++;
    }
    return number;
}

static uint32_t number_of(struct event_builder *builder, struct bytes key)
{
    struct names *names = &builder->names;
    uint32_t number = builder->likely_key;
    if (number >= names_count(names) || !bytes_equal(names_get(names, number), key)) {
        number = builder->foreign_names ? search_foreign_names(names, key)
                                        : interner_add(&builder->numbers, key);
        if (number > names_count(names) ||
            (number == names_count(names) && !names_add(names, key))) {
            builder->failed = true;
            return 0;
        }
    }
    builder->likely_key = number + 1;
    return number;
}

static void put_key(struct event_builder *builder, uint32_t number)
{
    builder->unused_above = MAX(builder->unused_above, number + 1);
    buffer_append_varint(&builder->body, number);
}

void event_builder_key(struct event_builder *builder, struct bytes key)
{
    put_key(builder, number_of(builder, key));
}

void event_builder_put(struct event_builder *builder, struct value value)
{
    struct buffer *body = &builder->body;
    uint8_t *at = buffer_reserve(body, 1 + sizeof(double) + VARINT_BYTES_MAX);
    if (at == NULL) {
        return;
    }
    bool has_text = value.type == VALUE_STRING;
    if (value.type == VALUE_INTEGER) {
        uint64_t bits = (uint64_t)value.integer;
        *at++ = TAG_INTEGER;
        at = store_varint(at, (bits << 1) ^ -(bits >> 63));
    } else if (value.type == VALUE_DOUBLE) {
        uint64_t bits;
        memcpy(&bits, &value.real, sizeof bits);
        has_text = value.bytes.size > 0;
        *at++ = has_text ? TAG_WIDE_NUMBER : TAG_DOUBLE;
        store_u64(at, bits);
        at += sizeof bits;
    } else if (value.type == VALUE_BOOLEAN) {
        *at++ = value.boolean ? TAG_TRUE : TAG_FALSE;
    } else {
        *at++ = has_text ? TAG_STRING : TAG_NULL;
    }
    body->size = (size_t)(at - body->data);
    if (has_text) {
        buffer_append_sized(body, value.bytes);
    }
}

void event_builder_open(struct event_builder *builder, enum value_type type)
{
    uint8_t head[1 + sizeof(uint32_t)] = {type == VALUE_LIST ? TAG_LIST : TAG_OBJECT};
    builder->failed |= !ARRAY_PUSH(&builder->open, builder->body.size + 1);
    buffer_append(&builder->body, bytes_of(head, sizeof head));
}

static bool has_failed(const struct event_builder *builder)
{
    return builder->failed || builder->body.failed || builder->payload.failed;
}

void event_builder_close(struct event_builder *builder)
{
    if (has_failed(builder)) {
        return;
    }
    size_t place = builder->open.items[--builder->open.count];
    size_t size = builder->body.size - place - sizeof(uint32_t);
    builder->failed |= size > UINT32_MAX;
    store_u32(builder->body.data + place, (uint32_t)size);
}

static void remove_members(struct event_builder *builder, struct bytes key)
{
    struct bytes rest = bytes_after(buffer_bytes(&builder->body), HEADER_ROOM);
    uint8_t *kept_end = builder->body.data + HEADER_ROOM;
    uint32_t number;
    struct value value;
    for (const uint8_t *start = rest.data; event_next_member(&rest, &number, &value);
         start = rest.data) {
        if (!bytes_equal(names_get(&builder->names, number), key)) {
            memmove(kept_end, start, (size_t)(rest.data - start));
            kept_end += rest.data - start;
        }
    }
    builder->body.size = (size_t)(kept_end - builder->body.data);
}

void event_builder_set(struct event_builder *builder, struct bytes key, struct value value)
{
    uint32_t number = number_of(builder, key);
    if (number < builder->unused_above && !has_failed(builder)) {
        remove_members(builder, key);
    }
    put_key(builder, number);
    event_builder_put(builder, value);
}

void event_builder_set_payload(struct event_builder *builder, struct bytes payload)
{
    builder->payload.size = 0;
    if (payload.size > 0) {
        buffer_append(&builder->payload, payload);
    }
}

size_t event_builder_size(const struct event_builder *builder)
{
    return builder->body.size - HEADER_ROOM + builder->payload.size;
}

enum status event_builder_finish(struct event_builder *builder, struct event *event,
                                 struct error *error)
{
    /* The payload is copied past the end of `body`, where the next member would overwrite it. */
    struct buffer *body = &builder->body;
    size_t members_end = body->size;
    buffer_append(body, buffer_bytes(&builder->payload));
    size_t end = body->size;
    body->size = members_end;
    if (has_failed(builder)) {
        return FAIL_NO_MEMORY(error);
    }
    uint8_t header[HEADER_ROOM];
    uint8_t *header_end = store_varint(header, members_end - HEADER_ROOM);
    size_t header_size = (size_t)(store_varint(header_end, builder->payload.size) - header);
    size_t start = HEADER_ROOM - header_size;
    memcpy(body->data + start, header, header_size);
    struct bytes encoded = bytes_of(body->data + start, end - start);
    *event = event_take(&encoded, &builder->names);
    return STATUS_OK;
}

void event_builder_load(struct event_builder *builder, const struct event *event)
{
    clear_event(builder);
    builder->foreign_names = true;
    builder->failed = names_load(&builder->names, names_encoded(event->names), NULL) != STATUS_OK;
    builder->unused_above = names_count(&builder->names);
    buffer_append(&builder->body, event->members);
    event_builder_set_payload(builder, event->payload);
}

static void translate_contents(struct event_builder *builder, const struct names *names,
                               struct bytes rest, bool is_list)
{
    uint32_t key = 0;
    struct value value;
    while (is_list ? event_next_element(&rest, &value) : event_next_member(&rest, &key, &value)) {
        if (!is_list) {
            event_builder_key(builder, names_get(names, key));
        }
        if (value.type == VALUE_LIST || value.type == VALUE_OBJECT) {
            event_builder_open(builder, value.type);
            translate_contents(builder, names, value.bytes, value.type == VALUE_LIST);
            event_builder_close(builder);
        } else {
            event_builder_put(builder, value);
        }
    }
}

void event_builder_translate(struct event_builder *builder, const struct event *event)
{
    event_builder_clear(builder);
    translate_contents(builder, event->names, event->members, false);
    event_builder_set_payload(builder, event->payload);
}
