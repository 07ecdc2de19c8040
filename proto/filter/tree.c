#include "proto/filter/tree.h"

#include "proto/base/hash.h"

void tree_start(struct tree *tree, struct source *source, struct arena *arena)
{
    /* Field by field, to leave the two arrays unwritten. */
    tree->source = source;
    tree->arena = arena;
    tree->stack = tree->first_operands;
    tree->height = 0;
    tree->stack_capacity = TREE_FIRST_OPERANDS;
    tree->paths = tree->first_paths;
    tree->path_count = 0;
    tree->path_capacity = TREE_FIRST_PATHS;
    tree->path_numbers = (struct interner){0};
}

void tree_release(struct tree *tree)
{
    if (tree->path_count >= TREE_FIRST_PATHS) {
        interner_release(&tree->path_numbers);
    }
}

static void *allocate(struct tree *tree, size_t size)
{
    return source_require(tree->source, arena_allocate(tree->arena, size));
}

static void *doubled(struct tree *tree, const void *items, uint32_t *capacity, size_t item_size)
{
    void *larger = allocate(tree, 2 * item_size * *capacity);
    if (larger != NULL) {
        memcpy(larger, items, item_size * *capacity);
        *capacity *= 2;
    }
    return larger;
}

bool tree_reduce(struct tree *tree, enum expression_kind kind, uint32_t count, struct span span)
{
    if (tree->height == tree->stack_capacity) {
        tree->stack = doubled(tree, tree->stack, &tree->stack_capacity, sizeof *tree->stack);
    }
    bool has_operators = kind == EXPRESSION_ARITHMETIC;
    struct expression *expression =
        allocate(tree, sizeof *expression + count * (sizeof(void *) + has_operators));
    if (expression == NULL || tree->stack == NULL) {
        return false;
    }
    const struct expression **operands = (const struct expression **)(expression + 1);
    *expression = (struct expression){.kind = kind,
                                      .start = span.start,
                                      .end = span.end,
                                      .operand_count = count,
                                      .operands = operands};
    tree->height -= count;
    struct operand *taken = tree->stack + tree->height++;
    for (uint32_t i = 0; i < count; i++) {
        operands[i] = taken[i].expression;
    }
    if (has_operators) {
        char *operators = (char *)(operands + count);
        for (uint32_t i = 1; i < count; i++) {
            operators[i - 1] = taken[i].operator_before;
        }
        operators[count - 1] = '\0';
        expression->operators = operators;
    }
    taken->expression = expression;
    return true;
}

bool tree_push_literal(struct tree *tree, const struct value *value, struct span span)
{
    if (!tree_reduce(tree, EXPRESSION_LITERAL, 0, span)) {
        return false;
    }
    tree_top(tree)->literal = *value;
    return true;
}

/* The path's number, which is `path_count` for a new one. INTERNER_NONE when out of memory. */
static uint32_t number_path(struct tree *tree, struct bytes path)
{
    if (tree->path_count < TREE_FIRST_PATHS) {
        uint32_t number = 0;
        while (number < tree->path_count && !bytes_equal(tree->paths[number], path)) {
            number++;
        }
        return number;
    }
    struct interner *numbers = &tree->path_numbers;
    if (interner_count(numbers) == 0) {
        /* A client cannot choose names that collide under a seed that those names change. */
        numbers->seed = hash_bytes(tree->source->text, (uintptr_t)tree);
        for (uint32_t i = 0; i < tree->path_count; i++) {
            if (interner_add(numbers, tree->paths[i]) == INTERNER_NONE) {
                return INTERNER_NONE;
            }
        }
    }
    return interner_add(numbers, path);
}

bool tree_push_attribute(struct tree *tree, struct bytes path, struct span span)
{
    uint32_t number = number_path(tree, path);
    if (number == tree->path_capacity) {
        tree->paths = doubled(tree, tree->paths, &tree->path_capacity, sizeof *tree->paths);
    }
    if (source_require(tree->source, number == INTERNER_NONE ? NULL : tree->paths) == NULL ||
        !tree_reduce(tree, EXPRESSION_ATTRIBUTE, 0, span)) {
        return false;
    }
    if (number == tree->path_count) {
        tree->paths[tree->path_count++] = path;
    }
    tree_top(tree)->attribute = number;
    return true;
}

bool tree_finish(struct tree *tree, struct filter **filter)
{
    size_t paths_size = tree->path_count * sizeof *tree->paths;
    struct filter *made = allocate(tree, sizeof *made + paths_size);
    if (made == NULL) {
        return false;
    }
    *made = (struct filter){.text = tree->source->text,
                            .root = tree_top(tree),
                            .paths = memcpy(made + 1, tree->paths, paths_size),
                            .path_count = tree->path_count,
                            .arena = *tree->arena};
    *filter = made;
    return true;
}

void filter_free(struct filter *filter)
{
    if (filter != NULL) {
        struct arena arena = filter->arena; /* The filter lies inside it. */
        arena_release(&arena);
    }
}
