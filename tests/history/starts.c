/* A subscriber starts where it asked to, or no earlier than its stored cursor. */
#include <inttypes.h>

#include "tests/history/rules.h"

/* Whether it must have been the one to make the subscriber. */
static bool is_founder(const struct subscriber *subscriber, const struct actor *actor)
{
    for (size_t i = 0; i < subscriber->actors.count; i++) {
        const struct actor *other = subscriber->actors.items[i];
        if (other != actor && other->began.line < actor->opened.line) {
            return false;
        }
    }
    return true;
}

static bool is_wanted(const struct actor *actor, const struct fact *fact)
{
    const struct change *opening = actor->changes.items[0];
    for (size_t i = 0; i < opening->adds.count; i++) {
        if (filter_matches(opening->adds.items[i], &fact->event)) {
            return true;
        }
    }
    return false;
}

static void check_first_start(struct history *history, const struct actor *actor)
{
    const struct ledger *ledger = actor->ledger;
    size_t rank = ledger_find(ledger, actor->start);
    const struct fact *after = rank < ledger->facts.count ? ledger->facts.items[rank] : NULL;
    if (actor->origin == ORIGIN_NOW && after != NULL && after->settled_line < actor->began.line) {
        history_object(history, "start", actor->opened.line, "now is before " FACT_FORMAT,
                       FACT_WORDS(after));
    }
    for (size_t i = 0; i < rank && actor->origin != ORIGIN_NOW; i++) {
        const struct fact *fact = ledger->facts.items[i];
        bool is_kept = fact->is_final && !(history->terms.has_copies &&
                                           history_may_retire(history, fact, actor->opened));
        bool may_be_gone = fact->may_be_lost || history_may_retire(history, fact, actor->opened);
        if (fact->position >= actor->asked_position && (is_kept || !may_be_gone) &&
            is_wanted(actor, fact)) {
            history_object(history, "start", actor->opened.line, "the start is after " FACT_FORMAT,
                           FACT_WORDS(fact));
        }
    }
}

static void check_is_not_ahead(struct history *history, const struct subscriber *subscriber,
                               const struct actor *actor)
{
    size_t rank = ledger_find(actor->ledger, actor->start);
    if (actor->origin == ORIGIN_POSITION && !subscriber->is_group) {
        if (actor->start != actor->asked_position) {
            history_object(history, "start", actor->opened.line, "it asked for position %" PRIu64,
                           actor->asked_position);
        }
    } else if (rank > 0 &&
               actor->ledger->facts.items[rank - 1]->unstored_line > actor->opened.line) {
        history_object(history, "start", actor->opened.line,
                       "it starts after an event that was published later");
    }
}

/* An explicit position moves the cursor, even back. */
static bool may_be_rewound(const struct subscriber *subscriber, const struct actor *committer,
                           const struct actor *actor)
{
    for (size_t i = 0; i < subscriber->actors.count; i++) {
        const struct actor *other = subscriber->actors.items[i];
        if (other != committer && other->origin == ORIGIN_POSITION &&
            other->began.line < actor->opened.line && other->opened.line > committer->began.line &&
            other->asked_position <= actor->start) {
            return true;
        }
    }
    return false;
}

static void check_commits(struct history *history, const struct subscriber *subscriber,
                          const struct actor *actor)
{
    for (size_t i = 0; i < subscriber->actors.count; i++) {
        const struct actor *committer = subscriber->actors.items[i];
        for (size_t j = 0; j < committer->commits.count; j++) {
            const struct range *commit = &committer->commits.items[j];
            if (commit->told.line < actor->began.line && actor->start < commit->end &&
                !may_be_rewound(subscriber, committer, actor)) {
                history_object(history, "cursor", actor->opened.line,
                               "%s resumed below the cursor that was stored by line %" PRIu64,
                               actor->label.text, commit->told.line);
            }
        }
    }
}

void check_starts(struct history *history, const struct subscriber *subscriber)
{
    for (size_t i = 0; i < subscriber->actors.count; i++) {
        const struct actor *actor = subscriber->actors.items[i];
        if (actor->ledger == NULL) {
            continue;
        }
        check_is_not_ahead(history, subscriber, actor);
        check_commits(history, subscriber, actor);
        if (is_founder(subscriber, actor)) {
            check_first_start(history, actor);
        }
    }
}
