#include "proto/filter/syntax.h"

#include "proto/base/hash.h"

void syntax_start(struct syntax *syntax, struct source *source, struct arena *arena)
{
    /* Field by field, to leave the two arrays unwritten. */
    syntax->source = source;
    syntax->arena = arena;
    syntax->stack = syntax->first_operands;
    syntax->height = 0;
    syntax->stack_capacity = SYNTAX_FIRST_OPERANDS;
    syntax->paths = syntax->first_paths;
    syntax->path_count = 0;
    syntax->path_capacity = SYNTAX_FIRST_PATHS;
    syntax->path_numbers = (struct interner){0};
}

void syntax_release(struct syntax *syntax)
{
    if (syntax->path_count >= SYNTAX_FIRST_PATHS) {
        interner_release(&syntax->path_numbers);
    }
}

static void *allocate(struct syntax *syntax, size_t size)
{
    return source_require(syntax->source, arena_allocate(syntax->arena, size));
}

static void *doubled(struct syntax *syntax, const void *items, uint32_t *capacity, size_t item_size)
{
    void *larger = allocate(syntax, 2 * item_size * *capacity);
    if (larger != NULL) {
        memcpy(larger, items, item_size * *capacity);
        *capacity *= 2;
    }
    return larger;
}

bool syntax_reduce(struct syntax *syntax, enum expression_kind kind, uint32_t count,
                   struct span span)
{
    if (syntax->height == syntax->stack_capacity) {
        syntax->stack =
            doubled(syntax, syntax->stack, &syntax->stack_capacity, sizeof *syntax->stack);
    }
    bool has_operators = kind == EXPRESSION_ARITHMETIC;
    struct expression *expression =
        allocate(syntax, sizeof *expression + count * (sizeof(void *) + has_operators));
    if (expression == NULL || syntax->stack == NULL) {
        return false;
    }
    const struct expression **operands = (const struct expression **)(expression + 1);
    *expression = (struct expression){.kind = kind,
                                      .start = span.start,
                                      .end = span.end,
                                      .operand_count = count,
                                      .operands = operands};
    syntax->height -= count;
    struct operand *taken = syntax->stack + syntax->height++;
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

bool syntax_push_literal(struct syntax *syntax, const struct value *value, struct span span)
{
    if (!syntax_reduce(syntax, EXPRESSION_LITERAL, 0, span)) {
        return false;
    }
    syntax_top(syntax)->literal = *value;
    return true;
}

/* The path's number, which is `path_count` for a new one. INTERNER_NONE when out of memory. */
static uint32_t number_path(struct syntax *syntax, struct bytes path)
{
    if (syntax->path_count < SYNTAX_FIRST_PATHS) {
        uint32_t number = 0;
        while (number < syntax->path_count && !bytes_equal(syntax->paths[number], path)) {
            number++;
        }
        return number;
    }
    struct interner *numbers = &syntax->path_numbers;
    if (interner_count(numbers) == 0) {
        /* A client cannot choose names that collide under a seed that those names change. */
        numbers->seed = hash_bytes(syntax->source->text, (uintptr_t)syntax);
        for (uint32_t i = 0; i < syntax->path_count; i++) {
            if (interner_add(numbers, syntax->paths[i]) == INTERNER_NONE) {
                return INTERNER_NONE;
            }
        }
    }
    return interner_add(numbers, path);
}

bool syntax_push_attribute(struct syntax *syntax, struct bytes path, struct span span)
{
    uint32_t number = number_path(syntax, path);
    if (number == syntax->path_capacity) {
        syntax->paths =
            doubled(syntax, syntax->paths, &syntax->path_capacity, sizeof *syntax->paths);
    }
    if (source_require(syntax->source, number == INTERNER_NONE ? NULL : syntax->paths) == NULL ||
        !syntax_reduce(syntax, EXPRESSION_ATTRIBUTE, 0, span)) {
        return false;
    }
    if (number == syntax->path_count) {
        syntax->paths[syntax->path_count++] = path;
    }
    syntax_top(syntax)->attribute = number;
    return true;
}

bool syntax_finish(struct syntax *syntax, struct filter **filter)
{
    size_t paths_size = syntax->path_count * sizeof *syntax->paths;
    struct filter *made = allocate(syntax, sizeof *made + paths_size);
    if (made == NULL) {
        return false;
    }
    *made = (struct filter){.text = syntax->source->text,
                            .root = syntax_top(syntax),
                            .paths = memcpy(made + 1, syntax->paths, paths_size),
                            .path_count = syntax->path_count,
                            .arena = *syntax->arena};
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
