/* One attribute's value, and the one comparison that filters, the index and routing all use. */
#pragma once

#include "proto/base/bytes.h"

enum value_type {
    VALUE_NULL, /* Null, or missing. */
    VALUE_BOOLEAN,
    VALUE_INTEGER,
    VALUE_DOUBLE,
    VALUE_STRING,
    VALUE_LIST,
    VALUE_OBJECT,
};

struct value {
    enum value_type type;
    union {
        bool boolean;
        int64_t integer;
        double real;
    };
    /* A string's UTF-8, or the encoded contents of a list or an object (see event.h). A double has
     * bytes only if it stands for a JSON number that it cannot hold, such as 2^64 - 1 or 1e999:
     * then they are that number as written. */
    struct bytes bytes;
};

static inline struct value value_null(void)
{
    return (struct value){.type = VALUE_NULL};
}

static inline struct value value_boolean(bool boolean)
{
    return (struct value){.type = VALUE_BOOLEAN, .boolean = boolean};
}

static inline struct value value_integer(int64_t integer)
{
    return (struct value){.type = VALUE_INTEGER, .integer = integer};
}

static inline struct value value_double(double real)
{
    return (struct value){.type = VALUE_DOUBLE, .real = real};
}

static inline struct value value_string(struct bytes text)
{
    return (struct value){.type = VALUE_STRING, .bytes = text};
}

static inline bool value_is_number(const struct value *value)
{
    return value->type == VALUE_INTEGER || value->type == VALUE_DOUBLE;
}

/* Types as users see them, as bits so that they make sets. Null has none. */
enum value_kind {
    KIND_BOOLEAN = 1 << 0,
    KIND_NUMBER = 1 << 1,
    KIND_TEXT = 1 << 2,
    KIND_LIST = 1 << 3,
    KIND_OBJECT = 1 << 4,
};
enum {
    KIND_COUNT = 5,
    KIND_ANY = (1 << KIND_COUNT) - 1
};

static inline unsigned value_kind(const struct value *value)
{
    static const uint8_t kinds[] = {0,         KIND_BOOLEAN, KIND_NUMBER, KIND_NUMBER,
                                    KIND_TEXT, KIND_LIST,    KIND_OBJECT};
    return kinds[value->type];
}

/* "boolean", "number", "text", "list" or "object", for one bit. */
const char *value_kind_name(unsigned kind);

/* Bits, so that an operator is the set of orders that make it true. */
enum order {
    ORDER_NONE = 0,
    ORDER_LESS = 1 << 0,
    ORDER_EQUAL = 1 << 1,
    ORDER_GREATER = 1 << 2,
};

/* Numbers compare by exact value, strings by bytes, and false is below true. Values of different
 * kinds have no order, and nor have null, NaN, lists and objects. */
enum order value_compare(const struct value *left, const struct value *right);
