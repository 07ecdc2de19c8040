#include "matcher/index/space.h"

#include "proto/base/must.h"
#include "proto/base/number.h"

void space_init(struct space *space, uint64_t seed)
{
    *space = (struct space){
        .heap.alignment = 16, .attributes.table.seed = seed, .dimensions.table.seed = seed};
}

void space_release(struct space *space)
{
    heap_release(&space->heap);
    buffer_release(&space->name);
}

size_t space_bytes(const struct space *space)
{
    return space->heap.held_bytes + space->name.capacity;
}

/* What is named in a dictionary is its owner's number, a byte for its kind, and a detail. */
static struct bytes name_of(struct space *space, const struct attribute *owner, uint8_t kind,
                            struct bytes detail)
{
    buffer_clear(&space->name);
    buffer_append_varint(&space->name, owner->word->number);
    buffer_append_u8(&space->name, kind);
    buffer_append(&space->name, detail);
    MUST(!space->name.failed);
    return buffer_bytes(&space->name);
}

/* One of the event's own keys is its own name, since no other lacks both marks. */
static struct bytes name_of_child(struct space *space, const struct attribute *parent, uint8_t mark,
                                  struct bytes part)
{
    return parent == NULL ? part : name_of(space, parent, mark, part);
}

/* The parts of a path. Each starts with a dot or a bracket, which the first one is given. */
struct parts {
    struct bytes rest;
    uint8_t mark; /* Of the next part, or 0 at the end. */
};

static struct bytes take_part(struct parts *parts)
{
    struct bytes rest = parts->rest;
    size_t size = 0;
    while (size < rest.size && rest.data[size] != '.' && rest.data[size] != '[') {
        size++;
    }
    parts->mark = size < rest.size ? rest.data[size] : 0;
    parts->rest = bytes_after(rest, MIN(size + 1, rest.size));
    return bytes_of(rest.data, size);
}

/* Takes over the caller's hold on `parent`. */
static struct attribute *hold_child(struct space *space, struct attribute *parent, uint8_t mark,
                                    struct bytes part)
{
    struct word *word =
        dictionary_hold(&space->attributes, &space->heap, name_of_child(space, parent, mark, part));
    if (word->meaning != NULL) {
        space_drop_attribute(space, parent);
        return word->meaning;
    }
    struct attribute *child = heap_allocate(&space->heap, sizeof *child);
    *child = (struct attribute){.word = word, .parent = parent};
    word->meaning = child;
    space->version++;
    if (parent != NULL) {
        int64_t subscript;
        parent->child_count++;
        if (mark == '[' && part.size > 0 &&
            number_parse_integer(bytes_of(part.data, part.size - 1), &subscript) &&
            subscript >= parent->subscript_end && subscript < UINT32_MAX) {
            parent->subscript_end = (uint32_t)subscript + 1;
        }
    }
    return child;
}

struct attribute *space_hold_attribute(struct space *space, struct bytes path)
{
    struct attribute *attribute = NULL;
    for (struct parts parts = {path, '.'}; parts.mark != 0;) {
        uint8_t mark = parts.mark;
        attribute = hold_child(space, attribute, mark, take_part(&parts));
    }
    return attribute;
}

void space_drop_attribute(struct space *space, struct attribute *attribute)
{
    while (attribute != NULL &&
           dictionary_drop(&space->attributes, &space->heap, attribute->word)) {
        struct attribute *parent = attribute->parent;
        heap_free(&space->heap, attribute);
        space->version++;
        if (parent != NULL && --parent->child_count == 0) {
            parent->subscript_end = 0;
        }
        attribute = parent;
    }
    if (space->attributes.count == 0) {
        buffer_release(&space->name);
    }
}

static void *meaning_of(const struct dictionary *dictionary, struct bytes name)
{
    const struct word *word = dictionary_find(dictionary, name);
    return word == NULL ? NULL : word->meaning;
}

struct attribute *space_find_key(struct space *space, struct attribute *object, struct bytes key)
{
    struct parts parts = {key, '.'};
    do {
        uint8_t mark = parts.mark;
        object =
            meaning_of(&space->attributes, name_of_child(space, object, mark, take_part(&parts)));
    } while (object != NULL && parts.mark != 0);
    return object;
}

struct attribute *space_find_subscript(struct space *space, struct attribute *list,
                                       uint32_t subscript)
{
    name_of(space, list, '[', bytes_of(NULL, 0));
    number_write_integer(&space->name, subscript);
    buffer_append_u8(&space->name, ']');
    MUST(!space->name.failed);
    return meaning_of(&space->attributes, buffer_bytes(&space->name));
}

static struct dimension *hold_named(struct space *space, struct bytes name, struct dimension model)
{
    MUST(model.attribute != NULL);
    struct word *word = dictionary_hold(&space->dimensions, &space->heap, name);
    if (word->meaning == NULL) {
        struct dimension *dimension = heap_allocate(&space->heap, sizeof *dimension);
        *dimension = model;
        dimension->word = word;
        dimension->number = word->number;
        dimension->texts.table.seed = space->dimensions.table.seed;
        word->meaning = dimension;
        model.attribute->word->holds++;
        if (model.facet == FACET_MEMBER) {
            model.attribute->member_count++;
        } else {
            dimension->next = model.attribute->dimensions;
            model.attribute->dimensions = dimension;
        }
    }
    return word->meaning;
}

struct dimension *space_hold_dimension(struct space *space, struct attribute *attribute,
                                       enum facet facet, uint32_t parameter)
{
    /* Most attributes have one or two, which are quicker seen than looked up. */
    struct dimension *known = attribute->dimensions;
    for (int left = 4; left > 0 && known != NULL; left--, known = known->next) {
        if (known->facet == facet && known->parameter == parameter) {
            known->word->holds++;
            return known;
        }
    }
    struct bytes name =
        name_of(space, attribute, (uint8_t)facet, bytes_of(&parameter, sizeof parameter));
    return hold_named(
        space, name,
        (struct dimension){.attribute = attribute, .facet = facet, .parameter = parameter});
}

/* Equal values get one name. Their kinds come after those of the other facets. */
static struct bytes name_of_member(struct space *space, const struct attribute *list,
                                   const struct value *item)
{
    uint8_t kind = (uint8_t)(FACET_MEMBER + value_kind(item));
    if (item->type == VALUE_STRING) {
        return name_of(space, list, kind, item->bytes);
    }
    int64_t digits[2] = {0};
    if (value_is_number(item)) {
        digits[0] = key_rank(key_of_number(item));
        digits[1] = key_rank(key_of_remainder(item));
    } else if (item->type == VALUE_BOOLEAN) {
        digits[0] = item->boolean;
    }
    return name_of(space, list, kind, bytes_of(digits, sizeof digits));
}

struct dimension *space_hold_member(struct space *space, struct attribute *list,
                                    const struct value *item)
{
    return hold_named(space, name_of_member(space, list, item),
                      (struct dimension){.attribute = list, .facet = FACET_MEMBER});
}

struct dimension *space_find_member(struct space *space, const struct attribute *list,
                                    const struct value *item)
{
    return meaning_of(&space->dimensions, name_of_member(space, list, item));
}

void space_drop_dimension(struct space *space, struct dimension *dimension)
{
    if (!dictionary_drop(&space->dimensions, &space->heap, dimension->word)) {
        return;
    }
    struct attribute *attribute = dimension->attribute;
    if (dimension->facet == FACET_MEMBER) {
        attribute->member_count--;
    } else {
        struct dimension **link = &attribute->dimensions;
        while (*link != dimension) {
            link = &(*link)->next;
        }
        *link = dimension->next;
    }
    MUST(dimension->texts.count == 0);
    heap_free(&space->heap, dimension);
    space_drop_attribute(space, attribute);
}
