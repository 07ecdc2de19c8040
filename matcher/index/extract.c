#include "matcher/index/extract.h"

#include "matcher/index/prefetch.h"
#include "matcher/index/scratch.h"

struct route {
    bool is_known;
    struct attribute *from;
    struct attribute *to;
};

/* The last value that the event in hand has for an attribute. */
struct found {
    struct attribute *attribute;
    const uint8_t *element;
    struct value value;
};

/* A string whose number is still to be found. They wait so that their cache misses overlap. */
struct lookup {
    const struct table *table;
    struct table_slot *home;
    uint64_t tag;
    struct bytes text;
    size_t coordinate;
};

struct reading {
    struct extraction *extraction;
    struct space *space;
    const struct event *event;
    size_t number;
};

void extraction_release(struct extraction *extraction)
{
    ARRAY_RELEASE(&extraction->rows);
    ARRAY_RELEASE(&extraction->coordinates);
    ARRAY_RELEASE(&extraction->present);
    ARRAY_RELEASE(&extraction->present_starts);
    buffer_release(&extraction->names);
    ARRAY_RELEASE(&extraction->routes);
    ARRAY_RELEASE(&extraction->found);
    ARRAY_RELEASE(&extraction->lookups);
}

size_t extraction_bytes(const struct extraction *extraction)
{
    return SCRATCH_BYTES(&extraction->rows) + SCRATCH_BYTES(&extraction->coordinates) +
           SCRATCH_BYTES(&extraction->present) + SCRATCH_BYTES(&extraction->present_starts) +
           extraction->names.capacity + SCRATCH_BYTES(&extraction->routes) +
           SCRATCH_BYTES(&extraction->found) + SCRATCH_BYTES(&extraction->lookups);
}

static void find_inside(struct reading *reading, struct attribute *attribute,
                        const struct value *value);

/* Returns the address after the element. */
static inline const uint8_t *find_element(struct reading *reading, struct attribute *attribute,
                                          const uint8_t *element)
{
    if (attribute == NULL) {
        struct value skipped;
        return event_decode_element(element, &skipped);
    }
    struct extraction *extraction = reading->extraction;
    if (attribute->place >= extraction->found.count ||
        extraction->found.items[attribute->place].attribute != attribute) {
        SCRATCH_ROOM(&extraction->found, 1)->attribute = attribute;
        attribute->place = (uint32_t)extraction->found.count++;
    }
    struct found *found = &extraction->found.items[attribute->place];
    found->element = element;
    const uint8_t *after = event_decode_element(element, &found->value);
    if (attribute->child_count > 0) {
        struct value container = found->value; /* `found` may move. */
        find_inside(reading, attribute, &container);
    }
    return after;
}

static void find_members(struct reading *reading, struct attribute *object, struct bytes members)
{
    for (const uint8_t *at = members.data; (size_t)(at - members.data) < members.size;) {
        uint32_t key = (uint32_t)load_varint(&at);
        struct route *route = &reading->extraction->routes.items[key];
        if (!route->is_known || route->from != object) {
            struct bytes name = names_get(reading->event->names, key);
            *route = (struct route){true, object, space_find_key(reading->space, object, name)};
        }
        at = find_element(reading, route->to, at);
    }
}

static void find_inside(struct reading *reading, struct attribute *attribute,
                        const struct value *value)
{
    if (value->type == VALUE_OBJECT) {
        find_members(reading, attribute, value->bytes);
    } else if (value->type == VALUE_LIST) {
        const uint8_t *at = value->bytes.data;
        const uint8_t *end = at + value->bytes.size;
        for (uint32_t i = 0; i < attribute->subscript_end && at < end; i++) {
            at = find_element(reading, space_find_subscript(reading->space, attribute, i), at);
        }
    }
}

static uint32_t add_row(struct extraction *extraction)
{
    size_t start = extraction->coordinates.count;
    MUST(start + extraction->event_count <= UINT32_MAX);
    struct coordinate *row = SCRATCH_ROOM(&extraction->coordinates, extraction->event_count);
    for (size_t i = 0; i < extraction->event_count; i++) {
        row[i] = (struct coordinate){{KEY_ABSENT, KEY_ABSENT, KEY_ABSENT}};
    }
    extraction->coordinates.count += extraction->event_count;
    return (uint32_t)start;
}

/* Returns the coordinate's place. */
static inline size_t set_key(struct reading *reading, const struct dimension *dimension, double key)
{
    struct extraction *extraction = reading->extraction;
    uint32_t *row = &extraction->rows.items[dimension->number];
    if (*row == 0) {
        *row = add_row(extraction);
    }
    extraction->coordinates.items[*row + reading->number] = coordinate_of(key);
    MUST(ARRAY_PUSH(&extraction->present, dimension->number));
    return *row + reading->number;
}

static void set_text(struct reading *reading, const struct dimension *dimension, struct bytes text)
{
    size_t coordinate = set_key(reading, dimension, KEY_UNKNOWN_TEXT);
    const struct table *table = &dimension->texts.table;
    if (text.size < dimension->parameter || table->count == 0) {
        return;
    }
    if (dimension->facet == FACET_PREFIX) {
        text.size = dimension->parameter;
    } else if (dimension->facet == FACET_SUFFIX) {
        text = bytes_after(text, text.size - dimension->parameter);
    }
    uint64_t tag = dictionary_tag(&dimension->texts, text);
    table = table_part(table, tag);
    struct table_slot *home = table_home(table, tag);
    prefetch(home);
    MUST(ARRAY_PUSH(&reading->extraction->lookups,
                    (struct lookup){table, home, tag, text, coordinate}));
}

static void set_facet(struct reading *reading, const struct dimension *dimension,
                      const struct found *found)
{
    const struct value *value = &found->value;
    enum facet facet = dimension->facet;
    if (facet == FACET_NUMBER) {
        if (value_is_number(value) && !isnan(key_of_number(value))) {
            set_key(reading, dimension, key_of_number(value));
        }
    } else if (facet_numbers_text(facet)) {
        if (value->type == VALUE_STRING) {
            set_text(reading, dimension, value->bytes);
        }
    } else if (facet == FACET_PRESENCE && value->type != VALUE_NULL) {
        set_key(reading, dimension, value->type == VALUE_BOOLEAN ? value->boolean : KEY_OTHER);
    } else if (facet == FACET_REMAINDER && value_is_number(value)) {
        set_key(reading, dimension, key_of_remainder(value));
    } else if (facet == FACET_SYLLABLE && value->type == VALUE_STRING) {
        set_key(reading, dimension, key_of_syllable(value->bytes, dimension->parameter));
    } else if (facet == FACET_ELEMENT) {
        set_key(reading, dimension, (double)(found->element - reading->event->members.data));
    }
}

static void set_members(struct reading *reading, const struct found *list)
{
    struct value item;
    for (struct bytes rest = list->value.bytes; event_next_element(&rest, &item);) {
        const struct dimension *member = space_find_member(reading->space, list->attribute, &item);
        struct point point = extraction_point(reading->extraction, reading->number);
        if (member != NULL && isnan(point_key(point, member->number))) {
            set_key(reading, member, 0);
        }
    }
}

static void read_event(struct reading *reading)
{
    struct extraction *extraction = reading->extraction;
    extraction->found.count = 0;
    find_members(reading, NULL, reading->event->members);
    for (size_t i = 0; i < extraction->found.count; i++) {
        const struct found *found = &extraction->found.items[i];
        for (const struct dimension *dimension = found->attribute->dimensions; dimension != NULL;
             dimension = dimension->next) {
            set_facet(reading, dimension, found);
        }
        if (found->attribute->member_count > 0 && found->value.type == VALUE_LIST) {
            set_members(reading, found);
        }
    }
}

static void finish_lookups(struct extraction *extraction)
{
    struct lookup *lookups = extraction->lookups.items;
    for (size_t i = 0; i < extraction->lookups.count; i++) {
        lookups[i].home = table_probe(lookups[i].table, lookups[i].home, lookups[i].tag);
        prefetch(lookups[i].home->value);
    }
    for (size_t i = 0; i < extraction->lookups.count; i++) {
        const struct lookup *lookup = &lookups[i];
        const struct word *word = dictionary_pick(lookup->home->value, lookup->tag, lookup->text);
        if (word != NULL) {
            extraction->coordinates.items[lookup->coordinate] = coordinate_of(word->number);
        }
    }
    extraction->lookups.count = 0;
}

static void check_routes(struct extraction *extraction, const struct space *space,
                         const struct names *names)
{
    if (extraction->space_version != space->version ||
        !bytes_equal(buffer_bytes(&extraction->names), names_encoded(names))) {
        extraction->space_version = space->version;
        buffer_clear(&extraction->names);
        buffer_append(&extraction->names, names_encoded(names));
        MUST(!extraction->names.failed);
        extraction->routes.count = 0;
    }
    SCRATCH_EXTEND(&extraction->routes, names_count(names));
}

void extract(struct extraction *extraction, struct space *space, const struct event *events,
             size_t count)
{
    check_routes(extraction, space, events[0].names);
    for (size_t i = 0; i < extraction->present.count; i++) {
        extraction->rows.items[extraction->present.items[i]] = 0;
    }
    SCRATCH_EXTEND(&extraction->rows, space_dimension_end(space));
    SCRATCH_EXTEND(&extraction->present_starts, count + 1);
    extraction->present.count = 0;
    extraction->coordinates.count = 0;
    extraction->event_count = count;
    add_row(extraction);

    for (size_t i = 0; i < count; i++) {
        read_event(&(struct reading){extraction, space, &events[i], i});
        extraction->present_starts.items[i + 1] = extraction->present.count;
    }
    finish_lookups(extraction);
}
