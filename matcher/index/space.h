/* The dimensions that a set of filters test, each one facet of one attribute.
 *
 * Attributes form a tree, by the parts of their paths: `a.b[0]` is a, then .b, then [0]. An
 * attribute, a dimension or a string lasts while something holds it, and its number is then used
 * again. It ends the process when memory runs out. */
#pragma once

#include "matcher/index/dictionary.h"
#include "matcher/index/key.h"
#include "proto/base/buffer.h"

struct attribute {
    struct word *word;
    struct attribute *parent;
    struct dimension *dimensions; /* All but those of FACET_MEMBER. */
    uint32_t member_count;        /* Those of FACET_MEMBER. */
    uint32_t child_count;
    uint32_t subscript_end; /* No child's subscript is this high. */
    uint32_t place;         /* Scratch, for extraction. */
};

struct dimension {
    struct dimension *next; /* Of the same attribute. */
    uint32_t number;
    enum facet facet;
    uint32_t parameter; /* The facet's N. */
    struct word *word;
    struct attribute *attribute;
    struct dictionary texts; /* Where the facet numbers text. */
};

struct space {
    struct heap heap;
    struct dictionary attributes;
    struct dictionary dimensions;
    uint64_t version; /* Changes when an attribute comes or goes. */
    struct buffer name;
};

void space_init(struct space *space, uint64_t seed);
void space_release(struct space *space);
size_t space_bytes(const struct space *space);

/* Each `hold` finds or makes the thing, and is paired with a `drop`. */
struct attribute *space_hold_attribute(struct space *space, struct bytes path);
void space_drop_attribute(struct space *space, struct attribute *attribute);

struct dimension *space_hold_dimension(struct space *space, struct attribute *attribute,
                                       enum facet facet, uint32_t parameter);
/* The dimension of FACET_MEMBER for `item`, which is a boolean, a number or a string. */
struct dimension *space_hold_member(struct space *space, struct attribute *list,
                                    const struct value *item);
void space_drop_dimension(struct space *space, struct dimension *dimension);

/* Each `find` gives NULL if there is none. `object` is NULL for the event's own keys. */
struct attribute *space_find_key(struct space *space, struct attribute *object, struct bytes key);
struct attribute *space_find_subscript(struct space *space, struct attribute *list,
                                       uint32_t subscript);
struct dimension *space_find_member(struct space *space, const struct attribute *list,
                                    const struct value *item);

static inline struct dimension *space_dimension(const struct space *space, uint32_t number)
{
    const struct word *word = space->dimensions.words.items[number];
    return word->meaning;
}

/* Every dimension's number is below this. */
static inline size_t space_dimension_end(const struct space *space)
{
    return space->dimensions.words.end;
}
