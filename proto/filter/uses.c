#include "proto/filter/uses.h"

#include "proto/filter/suggestion.h"

static unsigned kinds_given_by(const struct expression *expression)
{
    switch (expression->kind) {
    case EXPRESSION_LITERAL:
        return value_kind(&expression->literal);
    case EXPRESSION_ATTRIBUTE:
        return KIND_ORDERED;
    case EXPRESSION_SIGN:
    case EXPRESSION_ARITHMETIC:
        return KIND_NUMBER;
    default:
        return KIND_BOOLEAN;
    }
}

/* Where an expression stands in its filter. */
struct role {
    unsigned kinds;
    bool is_negated;
    const struct expression *partner;
};

/* Whether it starts with a word such as us-east, which may well be meant as text. */
static bool is_compound(const struct filter *filter, const struct expression *expression)
{
    return expression->kind == EXPRESSION_ARITHMETIC &&
           expression->operands[0]->kind == EXPRESSION_ATTRIBUTE &&
           compound_around(filter, expression->operands[0]).size > 0;
}

static unsigned kinds_compared_with_subject(const struct filter *filter,
                                            const struct expression *comparison)
{
    unsigned kinds = 0;
    for (uint32_t i = 1; i < comparison->operand_count; i++) {
        const struct expression *other = comparison->operands[i];
        kinds |= kinds_given_by(other) | (is_compound(filter, other) ? KIND_TEXT : 0);
    }
    return kinds;
}

static struct role role_of_operand(const struct filter *filter, const struct expression *parent,
                                   struct role role, uint32_t i)
{
    const struct expression *subject = parent->operands[0];
    switch (parent->kind) {
    case EXPRESSION_SIGN:
    case EXPRESSION_ARITHMETIC:
        return (struct role){.kinds = KIND_NUMBER, .partner = role.partner};
    case EXPRESSION_IN_LIST:
        return (struct role){.kinds = i == 0 ? KIND_ORDERED : KIND_LIST,
                             .partner = i == 0 ? parent->operands[1] : NULL};
    case EXPRESSION_LIKE:
        return (struct role){.kinds = KIND_TEXT};
    case EXPRESSION_IS_NULL:
        return (struct role){.kinds = role.is_negated ? KIND_ANY : 0};
    case EXPRESSION_NOT:
    case EXPRESSION_AND:
    case EXPRESSION_OR:
        return (struct role){.kinds = KIND_BOOLEAN,
                             .is_negated = role.is_negated != (parent->kind == EXPRESSION_NOT)};
    default:
        return i == 0 ? (struct role){.kinds = kinds_compared_with_subject(filter, parent)}
                      : (struct role){.kinds = kinds_given_by(subject),
                                      .partner =
                                          subject->kind == EXPRESSION_ATTRIBUTE ? subject : NULL};
    }
}

static void note_uses(const struct filter *filter, const struct expression *expression,
                      struct role role, struct use *uses)
{
    if (expression->kind == EXPRESSION_ATTRIBUTE) {
        struct use *use = &uses[expression->attribute];
        struct bytes compound = compound_around(filter, expression);
        /* IS NOT NULL takes any kind, but must not excuse a comparison beside it. */
        use->is_required |= role.kinds != 0;
        use->kinds |= role.kinds == KIND_ANY ? 0 : role.kinds;
        if (role.partner != NULL && (role.kinds != KIND_NUMBER || compound.size > 0)) {
            use->partner = filter->paths[role.partner->attribute];
        }
        use->compound = compound.size > 0 ? compound : use->compound;
    } else if (expression->kind == EXPRESSION_IN_LIST) {
        uses[expression->operands[1]->attribute].element_kinds |=
            kinds_given_by(expression->operands[0]);
    }
    for (uint32_t i = 0; i < expression->operand_count; i++) {
        note_uses(filter, expression->operands[i], role_of_operand(filter, expression, role, i),
                  uses);
    }
}

void filter_find_uses(const struct filter *filter, struct use *uses)
{
    memset(uses, 0, filter->path_count * sizeof *uses);
    note_uses(filter, filter->root, (struct role){.kinds = KIND_BOOLEAN}, uses);
}
