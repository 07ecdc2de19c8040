/* Builds a filter's expressions and its table of paths in its arena, for the parser.
 *
 * Operands wait on a stack until their expression is complete, so each list is allocated once, at
 * its true size. A function that fails has failed the source, and returns false. */
#pragma once

#include "proto/base/interner.h"
#include "proto/filter/filter.h"
#include "proto/filter/lexer.h"

/* Most filters fit these, and so allocate nothing but what they keep. */
enum {
    SYNTAX_FIRST_OPERANDS = 32,
    SYNTAX_FIRST_PATHS = 16
};

struct operand {
    struct expression *expression;
    char operator_before; /* In arithmetic. */
};

struct syntax {
    struct source *source;
    struct arena *arena;
    struct operand *stack;
    uint32_t height;
    uint32_t stack_capacity;
    struct bytes *paths;
    uint32_t path_count;
    uint32_t path_capacity;
    struct interner path_numbers; /* Only once there are too many to search. */
    struct operand first_operands[SYNTAX_FIRST_OPERANDS];
    struct bytes first_paths[SYNTAX_FIRST_PATHS];
};

void syntax_start(struct syntax *syntax, struct source *source, struct arena *arena);
void syntax_release(struct syntax *syntax);

static inline struct expression *syntax_top(const struct syntax *syntax)
{
    return syntax->stack[syntax->height - 1].expression;
}

/* Replaces the top `count` expressions with a new one, whose operands they are. */
MUST_USE bool syntax_reduce(struct syntax *syntax, enum expression_kind kind, uint32_t count,
                            struct span span);

MUST_USE bool syntax_push_literal(struct syntax *syntax, const struct value *value,
                                  struct span span);

/* `path` lasts as long as the arena. */
MUST_USE bool syntax_push_attribute(struct syntax *syntax, struct bytes path, struct span span);

/* Makes the filter whose root is the top expression, and hands it the arena. */
MUST_USE bool syntax_finish(struct syntax *syntax, struct filter **filter);
