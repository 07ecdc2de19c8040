/* A subscriber gets exactly what matches.
 *
 * Whatever it got, and whatever it went past, is a claim about one event. Clients are not told at
 * which position a change took effect, so the claims are walked in the stream's order while keeping
 * every version of the filters that explains them all so far. There must always be one. */
#include <inttypes.h>

#include "tests/history/rules.h"
#include "tests/history/versions.h"

struct claim {
    const struct fact *fact;
    const struct actor *actor;
    const struct sighting *sighting; /* NULL says that the event matched nothing. */
    bool is_of_cursor;
    size_t serial;
};

struct claims {
    ARRAY(struct claim) all;
    uint64_t *done_lines; /* Made on first use. */
};

static void add_claim(struct claims *claims, struct claim claim)
{
    claim.serial = claims->all.count;
    MUST(ARRAY_PUSH(&claims->all, claim));
}

/* A stream in memory loses its whole past at once, which leaves no hole in an incarnation. */
static bool may_be_missing(const struct history *history, const struct fact *fact)
{
    return fact->may_be_lost && !history->terms.is_memory;
}

static void claim_passed(struct claims *claims, const struct history *history,
                         const struct actor *actor)
{
    const struct ledger *ledger = actor->ledger;
    size_t end = ledger_find(ledger, actor->position);
    for (size_t rank = ledger_find(ledger, actor->start); rank < end; rank++) {
        const struct fact *fact = ledger->facts.items[rank];
        if (actor_find_sighting(actor, fact) == NULL && !may_be_missing(history, fact) &&
            !actor_has_gap_at(actor, fact->position, NEVER)) {
            add_claim(claims, (struct claim){.fact = fact, .actor = actor});
        }
    }
}

static void excuse(uint64_t *lines, const struct ledger *ledger, struct range range)
{
    size_t end = ledger_find(ledger, range.end);
    for (size_t rank = ledger_find(ledger, range.first); rank < end; rank++) {
        lines[rank] = MIN(lines[rank], range.told.line);
    }
}

/* By rank, the line at which each event was first handled, skipped on request or told as a gap. */
static uint64_t *find_done_lines(const struct subscriber *subscriber)
{
    const struct ledger *ledger = subscriber->ledger;
    uint64_t *lines = must_allocate((ledger->facts.count + 1) * sizeof *lines);
    for (size_t rank = 0; rank < ledger->facts.count; rank++) {
        lines[rank] = NEVER;
    }
    for (size_t i = 0; i < subscriber->actors.count; i++) {
        const struct actor *actor = subscriber->actors.items[i];
        for (size_t j = 0; j < actor->sightings.count; j++) {
            const struct sighting *sighting = actor->sightings.items[j];
            lines[sighting->fact->rank] = MIN(lines[sighting->fact->rank], sighting->handled_line);
        }
        for (size_t j = 0; j < actor->gaps.count; j++) {
            excuse(lines, ledger, actor->gaps.items[j]);
        }
        if (actor->origin == ORIGIN_POSITION) {
            excuse(lines, ledger, (struct range){0, actor->asked_position, actor->began});
        }
    }
    return lines;
}

/* To resume from a cursor is to say that nothing below it is left to handle. What a holder that
 * opened earlier has said need not be said again. */
static void claim_resumed(struct claims *claims, const struct history *history,
                          const struct subscriber *subscriber, size_t place)
{
    const struct actor *actor = subscriber->actors.items[place];
    uint64_t first = subscriber->start;
    for (size_t i = 0; i < place; i++) {
        const struct actor *earlier = subscriber->actors.items[i];
        first = earlier->opened.line < actor->opened.line ? MAX(first, earlier->start) : first;
    }
    const struct ledger *ledger = actor->ledger;
    size_t end = ledger_find(ledger, actor->start);
    for (size_t rank = ledger_find(ledger, first); rank < end; rank++) {
        const struct fact *fact = ledger->facts.items[rank];
        if (claims->done_lines == NULL) {
            claims->done_lines = find_done_lines(subscriber);
        }
        if (!may_be_missing(history, fact) && claims->done_lines[rank] >= actor->opened.line) {
            add_claim(claims, (struct claim){.fact = fact, .actor = actor, .is_of_cursor = true});
        }
    }
}

static void claim_group_passed(struct claims *claims, const struct subscriber *group)
{
    const struct ledger *ledger = group->ledger;
    bool *is_seen = must_allocate(ledger->facts.count + 1);
    for (size_t i = 0; i < claims->all.count; i++) {
        is_seen[claims->all.items[i].fact->rank] = true;
    }
    size_t rank = ledger_find(ledger, group->start);
    for (size_t i = 0; i < group->actors.count; i++) {
        const struct actor *actor = group->actors.items[i];
        for (size_t end = ledger_find(ledger, actor->position); rank < end; rank++) {
            const struct fact *fact = ledger->facts.items[rank];
            if (!is_seen[rank] && !group_may_pass(fact) &&
                !subscriber_has_gap_at(group, fact->position, NEVER)) {
                add_claim(claims, (struct claim){.fact = fact, .actor = actor});
            }
        }
    }
    free(is_seen);
}

static void gather_claims(struct claims *claims, const struct history *history,
                          const struct subscriber *subscriber)
{
    for (size_t i = 0; i < subscriber->actors.count; i++) {
        const struct actor *actor = subscriber->actors.items[i];
        for (size_t j = 0; j < actor->sightings.count; j++) {
            const struct sighting *sighting = actor->sightings.items[j];
            add_claim(claims,
                      (struct claim){.fact = sighting->fact, .actor = actor, .sighting = sighting});
        }
        if (actor->ledger != NULL && !subscriber->is_group) {
            claim_passed(claims, history, actor);
            claim_resumed(claims, history, subscriber, i);
        }
    }
    if (subscriber->is_group) {
        claim_group_passed(claims, subscriber);
    }
}

static int by_rank(const void *left, const void *right)
{
    const struct claim *one = left;
    const struct claim *other = right;
    if (one->fact != other->fact) {
        return one->fact->rank < other->fact->rank ? -1 : 1;
    }
    return (one->serial > other->serial) - (one->serial < other->serial);
}

/* The versions that explain every claim so far. All of them lie in [first, end). */
struct candidates {
    bool *is_possible;
    size_t first;
    size_t end;
};

/* Lets any changes take effect that may have done so before this event. */
static void advance(const struct versions *versions, struct candidates *candidates,
                    const struct fact *fact)
{
    const struct version *all = versions->all.items;
    for (size_t i = candidates->first + 1;
         i < versions->all.count && all[i].parent < candidates->end; i++) {
        if (candidates->is_possible[all[i].parent] && all[i].is_viable &&
            all[i].call_line < fact->settled_line) {
            candidates->is_possible[i] = true;
            candidates->end = MAX(candidates->end, i + 1);
        }
    }
}

static bool has_same_filters(const struct version *one, const struct version *other)
{
    size_t count = one->filters.count;
    return count == other->filters.count &&
           (count == 0 || memcmp(one->filters.items, other->filters.items,
                                 count * sizeof(struct held_filter)) == 0);
}

static bool narrow(const struct versions *versions, struct candidates *candidates,
                   const struct claim *claim)
{
    const struct version *proven = NULL; /* Most reopenings keep the filters. */
    for (size_t i = candidates->first; i < candidates->end; i++) {
        const struct version *version = &versions->all.items[i];
        candidates->is_possible[i] = candidates->is_possible[i] && version->exists &&
                                     version->over_line > claim->fact->unstored_line &&
                                     ((proven != NULL && has_same_filters(version, proven)) ||
                                      version_explains(version, claim->fact, claim->sighting));
        proven = candidates->is_possible[i] ? version : proven;
        candidates->first += proven == NULL;
    }
    return proven != NULL;
}

static void object_to(struct history *history, const struct claim *claim)
{
    const char *label = claim->actor->label.text;
    if (claim->sighting != NULL) {
        history_object(history, "matching", claim->sighting->got.line,
                       "%s got ids that its filters at that position do not give", label);
    } else {
        history_object(history, claim->is_of_cursor ? "cursor" : "hole", claim->actor->opened.line,
                       "%s %s past " FACT_FORMAT " at position %" PRIu64 ", which matches", label,
                       claim->is_of_cursor ? "resumed" : "went", FACT_WORDS(claim->fact),
                       claim->fact->position);
    }
}

void check_matching(struct history *history, const struct subscriber *subscriber)
{
    struct versions versions;
    struct claims claims = {0};
    versions_build(&versions, history, subscriber);
    gather_claims(&claims, history, subscriber);
    if (claims.all.count > 0) {
        qsort(claims.all.items, claims.all.count, sizeof(struct claim), by_rank);
    }
    struct candidates candidates = {must_allocate(versions.all.count), 0, 1};
    candidates.is_possible[0] = true;
    for (size_t i = 0; i < claims.all.count && history_is_sound(history); i++) {
        const struct claim *claim = &claims.all.items[i];
        if (i == 0 || claim->fact != claims.all.items[i - 1].fact) {
            advance(&versions, &candidates, claim->fact);
        }
        if (!narrow(&versions, &candidates, claim)) {
            object_to(history, claim);
        }
    }
    free(candidates.is_possible);
    free(claims.done_lines);
    ARRAY_RELEASE(&claims.all);
    versions_release(&versions);
}
