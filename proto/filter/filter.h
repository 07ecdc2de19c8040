/* A parsed filter: an SQL condition over one event's attributes. See docs/filters.md. */
#pragma once

#include "proto/base/arena.h"
#include "proto/base/limits.h"
#include "proto/base/status.h"
#include "proto/event/value.h"

enum expression_kind {
    EXPRESSION_LITERAL,    /* `literal`. A number's signs are folded in. Never null or NaN. */
    EXPRESSION_ATTRIBUTE,  /* `attribute`. As a condition, it is its value if that is boolean. */
    EXPRESSION_SIGN,       /* One operand, negated if `minus`. Unknown unless it is a number. */
    EXPRESSION_ARITHMETIC, /* Two or more operands, left to right, with `operators` between. */
    EXPRESSION_COMPARE,    /* Two operands. True if their order is one of `orders`. */
    EXPRESSION_BETWEEN,    /* Subject, low, high: subject >= low AND subject <= high. */
    EXPRESSION_IN,         /* Subject, then one or more items: subject = item OR ... */
    EXPRESSION_IN_LIST,    /* Item, then an attribute: item = element OR ..., over its list. */
    EXPRESSION_LIKE,       /* One operand, and `pattern`. */
    EXPRESSION_IS_NULL,    /* One operand. Never unknown. NaN is not null. */
    EXPRESSION_NOT,        /* One operand. NOT IN, IS NOT NULL and the like parse to this too. */
    EXPRESSION_AND,        /* Two or more operands. */
    EXPRESSION_OR,         /* Two or more operands. */
};

/* In a LIKE pattern, with its escapes resolved, these stand for % and _. UTF-8 has neither byte. */
enum {
    LIKE_ANY_RUN = 0xff,
    LIKE_ANY_ONE = 0xfe
};

/* The kinds of value that can be compared. */
enum {
    KIND_ORDERED = KIND_BOOLEAN | KIND_NUMBER | KIND_TEXT
};

struct expression {
    enum expression_kind kind;
    uint32_t start; /* Its bytes in the filter's text are [start, end). */
    uint32_t end;
    uint32_t operand_count;
    const struct expression *const *operands;
    union {
        struct value literal;
        uint32_t attribute; /* A number in the filter's `paths`. */
        bool minus;
        const char *operators; /* One of + - * / % after each operand but the last. */
        unsigned orders;       /* A set of enum order. */
        struct bytes pattern;  /* Never has two LIKE_ANY_RUN in a row. */
    };
};

static inline bool expression_is_logic(const struct expression *expression)
{
    return expression->kind == EXPRESSION_NOT || expression->kind == EXPRESSION_AND ||
           expression->kind == EXPRESSION_OR;
}

/* Whether it compares its first operand with each of the others. */
static inline bool expression_is_comparison(const struct expression *expression)
{
    return expression->kind == EXPRESSION_COMPARE || expression->kind == EXPRESSION_BETWEEN ||
           expression->kind == EXPRESSION_IN;
}

/* Immutable, and independent of the text that it was parsed from. The tree's depth is at most a
 * small multiple of the depth limit, so it is safe to recurse over. */
struct filter {
    struct bytes text;
    const struct expression *root; /* An empty filter is the literal TRUE. */
    const struct bytes *paths;     /* The distinct paths that it names, spelt as in event.h. */
    uint32_t path_count;
    struct arena arena; /* Holds all of the above. */
};

/* STATUS_INVALID comes with a message of several lines: the fault, the text around it with a caret
 * under the place, and a hint. Otherwise it fails with STATUS_LIMIT or STATUS_NO_MEMORY. */
MUST_USE enum status filter_parse(struct bytes text, const struct limits *limits,
                                  struct filter **filter, struct error *error);

void filter_free(struct filter *filter);
