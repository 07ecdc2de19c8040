#include "matcher/index/cover.h"

#include <stdlib.h>

#include "matcher/index/predicate.h"

enum {
    /* Multiplying or separating makes no more conjunctions than this, or than it was given. */
    CONJUNCTIONS_MAX = 16,
    /* Many pairs of a product may prove empty, so it is tried with more. */
    PAIRS_MAX = 64,
    /* So many lone predicates are merged in one go. */
    MERGED_MAX = 16,
    /* A cover may weigh this many times its source, and a little more. */
    SWELLING_MAX = 8,
    WEIGHT_ALLOWED = 512,
};

bool workshop_spend(struct workshop *workshop, size_t effort)
{
    if (effort > workshop->effort_left) {
        return false;
    }
    workshop->effort_left -= effort;
    return true;
}

static size_t weight_of(const struct conjunction *conjunctions, size_t count)
{
    size_t weight = count;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < conjunctions[i].count; j++) {
            weight += 1 + conjunctions[i].predicates[j].count;
        }
    }
    return weight;
}

static bool is_too_heavy(size_t weight, size_t source_weight)
{
    return weight > SWELLING_MAX * source_weight + WEIGHT_ALLOWED;
}

struct cover cover_nothing(void)
{
    return (struct cover){.is_exact = true};
}

struct cover cover_everything(bool is_exact)
{
    static const struct conjunction unconditional = {0};
    return (struct cover){&unconditional, 1, 1, is_exact};
}

static bool is_everything(const struct cover *cover)
{
    return cover->count == 1 && cover->conjunctions[0].count == 0;
}

static int compare_dimensions(const void *left_predicate, const void *right_predicate)
{
    uint32_t left = ((const struct predicate *)left_predicate)->dimension;
    uint32_t right = ((const struct predicate *)right_predicate)->dimension;
    return (left > right) - (left < right);
}

static bool is_sorted(const struct predicate *predicates, size_t count)
{
    bool rises = true;
    for (size_t i = 1; i < count; i++) {
        rises &= predicates[i - 1].dimension <= predicates[i].dimension;
    }
    return rises;
}

/* Makes one conjunction of the predicates on each dimension, and returns how many it made. */
static size_t unite_by_dimension(struct workshop *workshop, struct predicate *predicates,
                                 size_t count, struct conjunction *conjunctions)
{
    if (!is_sorted(predicates, count)) {
        qsort(predicates, count, sizeof *predicates, compare_dimensions);
    }
    size_t made = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && predicates[end].dimension == predicates[first].dimension) {
            end++;
        }
        if (end - first > 1) {
            predicates[first] = predicate_unite(workshop, predicates + first, end - first);
        }
        conjunctions[made++] = (struct conjunction){&predicates[first], 1};
    }
    return made;
}

struct cover cover_any(struct workshop *workshop, const struct cover *operands, size_t count)
{
    struct cover any = cover_nothing();
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_everything(&operands[i])) {
            return operands[i];
        }
        if (!workshop_spend(workshop, weight_of(operands[i].conjunctions, operands[i].count))) {
            return cover_everything(false);
        }
        total += operands[i].count;
        any.source_weight += operands[i].source_weight;
        any.is_exact &= operands[i].is_exact;
    }
    struct conjunction *conjunctions = workshop_allocate(workshop, total * sizeof *conjunctions);
    struct predicate *lone = workshop_allocate(workshop, total * sizeof *lone);
    size_t lone_count = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < operands[i].count; j++) {
            struct conjunction conjunction = operands[i].conjunctions[j];
            if (conjunction.count == 1) {
                lone[lone_count++] = conjunction.predicates[0];
            } else {
                conjunctions[total - ++any.count] = conjunction;
            }
        }
    }
    /* Lone predicates go first: they are the cheapest to subtract from the others. */
    size_t united = unite_by_dimension(workshop, lone, lone_count, conjunctions);
    memmove(conjunctions + united, conjunctions + lone_count, any.count * sizeof *conjunctions);
    any.count += united;
    any.conjunctions = conjunctions;
    return any;
}

/* False if nothing is in both. */
static bool intersect(struct workshop *workshop, struct conjunction left, struct conjunction right,
                      struct conjunction *both)
{
    struct predicate *predicates =
        workshop_allocate(workshop, (left.count + right.count) * sizeof *predicates);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < left.count || j < right.count; count++) {
        int order = i == left.count ? 1
                    : j == right.count
                        ? -1
                        : compare_dimensions(&left.predicates[i], &right.predicates[j]);
        if (order != 0) {
            predicates[count] = order < 0 ? left.predicates[i++] : right.predicates[j++];
            continue;
        }
        predicates[count] =
            predicate_intersect(workshop, &left.predicates[i++], &right.predicates[j++]);
        if (predicate_is_empty(&predicates[count])) {
            return false;
        }
    }
    *both = (struct conjunction){predicates, count};
    return true;
}

/* Narrows `*left` to what is also in `right`. False, with nothing changed, if that is too large. */
static bool multiply(struct workshop *workshop, struct cover *left, const struct cover *right)
{
    struct cover product = {.source_weight = left->source_weight + right->source_weight,
                            .is_exact = left->is_exact && right->is_exact};
    if (is_everything(left) || is_everything(right)) {
        const struct cover *other = is_everything(left) ? right : left;
        *left = (struct cover){other->conjunctions, other->count, product.source_weight,
                               product.is_exact};
        return true;
    }
    size_t pairs = left->count * right->count;
    size_t count_max = MAX(MAX(left->count, right->count), CONJUNCTIONS_MAX);
    if (pairs > MAX(count_max, PAIRS_MAX)) {
        return false;
    }
    size_t weight = weight_of(left->conjunctions, left->count) * right->count +
                    weight_of(right->conjunctions, right->count) * left->count;
    if (is_too_heavy(weight, product.source_weight) || !workshop_spend(workshop, weight)) {
        return false;
    }
    struct conjunction *conjunctions = workshop_allocate(workshop, pairs * sizeof *conjunctions);
    for (size_t i = 0; i < pairs; i++) {
        product.count +=
            intersect(workshop, left->conjunctions[i / right->count],
                      right->conjunctions[i % right->count], &conjunctions[product.count]);
    }
    if (product.count > count_max) {
        return false;
    }
    product.conjunctions = conjunctions;
    *left = product;
    return true;
}

/* Adds the predicate to those in order of dimension. False if nothing is then in all of them. */
static bool merge(struct workshop *workshop, struct predicate *predicates, size_t *count,
                  const struct predicate *added)
{
    size_t at = *count;
    while (at > 0 && predicates[at - 1].dimension > added->dimension) {
        at--;
    }
    if (at > 0 && predicates[at - 1].dimension == added->dimension) {
        predicates[at - 1] = predicate_intersect(workshop, &predicates[at - 1], added);
        return !predicate_is_empty(&predicates[at - 1]);
    }
    for (size_t i = (*count)++; i > at; i--) {
        predicates[i] = predicates[i - 1];
    }
    predicates[at] = *added;
    return true;
}

/* The quick way for the usual filter, where each operand that is no union is a lone predicate.
 * False if they are not so. */
static bool merge_lone(struct workshop *workshop, const struct cover *operands, size_t count,
                       struct cover *all)
{
    size_t effort = 0;
    for (size_t i = 0; i < count; i++) {
        if (operands[i].count == 1 && operands[i].conjunctions[0].count == 1) {
            effort += count * operands[i].conjunctions[0].predicates[0].count;
        } else if (operands[i].count <= 1) {
            return false;
        }
    }
    if (count > MERGED_MAX || effort > WEIGHT_ALLOWED || !workshop_spend(workshop, effort / 2)) {
        return false;
    }
    struct conjunction *merged = workshop_allocate(workshop, sizeof *merged);
    struct predicate *predicates = workshop_allocate(workshop, count * sizeof *predicates);
    *merged = (struct conjunction){predicates, 0};
    *all = (struct cover){merged, 1, 0, true};
    for (size_t i = 0; i < count && all->count > 0; i++) {
        if (operands[i].count == 1) {
            all->count =
                merge(workshop, predicates, &merged->count, operands[i].conjunctions[0].predicates);
            all->source_weight += operands[i].source_weight;
            all->is_exact &= operands[i].is_exact;
        }
    }
    return true;
}

/* Multiplies the operands that are no union. It goes by halves, so that each predicate is copied
 * only a logarithmic number of times. */
static struct cover multiply_plain(struct workshop *workshop, struct cover *operands, size_t count)
{
    if (count == 1) {
        return operands[0].count <= 1 ? operands[0] : cover_everything(true);
    }
    struct cover left = multiply_plain(workshop, operands, count / 2);
    struct cover right = multiply_plain(workshop, operands + count / 2, count - count / 2);
    if (!multiply(workshop, &left, &right)) {
        left.is_exact = false;
        for (size_t i = count / 2; i < count; i++) {
            operands[i].is_exact = false;
        }
    }
    return left;
}

struct cover cover_all(struct workshop *workshop, struct cover *operands, size_t count)
{
    struct cover all;
    if (!merge_lone(workshop, operands, count, &all)) {
        all = multiply_plain(workshop, operands, count);
    }
    /* A refusal costs as much as the cover so far weighs, so there may be only a few. */
    for (size_t i = 0, refusals = 0; i < count; i++) {
        if (operands[i].count > 1 &&
            (refusals == CONJUNCTIONS_MAX || !multiply(workshop, &all, &operands[i]))) {
            refusals += refusals < CONJUNCTIONS_MAX;
            operands[i].is_exact = all.is_exact = false;
        }
    }
    return all.count == 0 ? cover_nothing() : all;
}

struct pieces {
    struct conjunction items[CONJUNCTIONS_MAX];
    size_t count;
};

static bool add_piece(struct pieces *pieces, struct conjunction piece)
{
    if (pieces->count == CONJUNCTIONS_MAX) {
        return false;
    }
    pieces->items[pieces->count++] = piece;
    return true;
}

/* Adds the parts of `rest` that are outside `taken`: for each predicate of `taken`, the part that
 * fails it and passes those before it. */
static bool subtract(struct workshop *workshop, struct conjunction rest, struct conjunction taken,
                     struct pieces *pieces)
{
    size_t effort = weight_of(&rest, 1) + weight_of(&taken, 1);
    struct conjunction piece;
    if (!workshop_spend(workshop, effort)) {
        return false;
    }
    if (!intersect(workshop, rest, taken, &piece)) {
        return add_piece(pieces, rest);
    }
    for (size_t i = 0; i < taken.count; i++) {
        if (!workshop_spend(workshop, 2 * effort)) {
            return false;
        }
        struct predicate failed = predicate_complement(workshop, &taken.predicates[i]);
        if (!predicate_is_empty(&failed) &&
            intersect(workshop, rest, (struct conjunction){&failed, 1}, &piece) &&
            !add_piece(pieces, piece)) {
            return false;
        }
        intersect(workshop, rest, (struct conjunction){&taken.predicates[i], 1}, &rest);
    }
    return true;
}

bool cover_separate(struct workshop *workshop, struct cover *cover)
{
    if (cover->count <= 1 || cover->count > CONJUNCTIONS_MAX) {
        return cover->count <= 1;
    }
    /* From the last to the first, each is taken out of all that follow it. */
    struct pieces pieces = {0};
    for (size_t i = cover->count; i-- > 0;) {
        struct pieces later = pieces;
        pieces.items[0] = cover->conjunctions[i];
        pieces.count = 1;
        for (size_t j = 0; j < later.count; j++) {
            if (!subtract(workshop, later.items[j], cover->conjunctions[i], &pieces)) {
                return false;
            }
        }
    }
    if (is_too_heavy(weight_of(pieces.items, pieces.count), cover->source_weight)) {
        return false;
    }
    size_t size = pieces.count * sizeof pieces.items[0];
    cover->conjunctions = memcpy(workshop_allocate(workshop, size), pieces.items, size);
    cover->count = pieces.count;
    return true;
}
