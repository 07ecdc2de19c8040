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
    TREE_FIRST_OPERANDS = 32,
    TREE_FIRST_PATHS = 16
};

struct operand {
    struct expression *expression;
    char operator_before; /* In arithmetic. */
};

struct tree {
    struct source *source;
    struct arena *arena;
    struct operand *stack;
    uint32_t height;
    uint32_t stack_capacity;
    struct bytes *paths;
    uint32_t path_count;
    uint32_t path_capacity;
    struct interner path_numbers; /* Only once there are too many to search. */
    struct operand first_operands[TREE_FIRST_OPERANDS];
    struct bytes first_paths[TREE_FIRST_PATHS];
};

void tree_start(struct tree *tree, struct source *source, struct arena *arena);
void tree_release(struct tree *tree);

static inline struct expression *tree_top(const struct tree *tree)
{
    return tree->stack[tree->height - 1].expression;
}

/* Replaces the top `count` expressions with a new one, whose operands they are. */
MUST_USE bool tree_reduce(struct tree *tree, enum expression_kind kind, uint32_t count,
                          struct span span);

MUST_USE bool tree_push_literal(struct tree *tree, const struct value *value, struct span span);

/* `path` lasts as long as the arena. */
MUST_USE bool tree_push_attribute(struct tree *tree, struct bytes path, struct span span);

/* Makes the filter whose root is the top expression, and hands it the arena. */
MUST_USE bool tree_finish(struct tree *tree, struct filter **filter);
