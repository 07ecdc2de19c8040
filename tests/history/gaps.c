/* A gap is told only of events that are gone. That none goes untold is the rule of matching. */
#include "tests/history/rules.h"

/* An event that nobody saw lies before its publisher's next. */
static bool may_have_lost_to(const struct history *history, const struct actor *publisher,
                             const struct ledger *ledger, const struct range *gap)
{
    for (size_t i = publisher->facts.count; i-- > 0;) {
        const struct fact *fact = publisher->facts.items[i];
        if (fact->ledger == ledger && fact->position < gap->first) {
            return false;
        }
        bool may_be_here = fact->ledger == ledger || fact->ledger == NULL;
        if (may_be_here &&
            (!fact->is_final || (history->terms.has_copies && fact->position < gap->end)) &&
            history_may_retire(history, fact, gap->told)) {
            return true;
        }
    }
    return false;
}

static bool is_of_retention(const struct history *history, const struct ledger *ledger,
                            const struct range *gap)
{
    if (!history->terms.has_copies && ledger == history->auditor->ledger &&
        gap->end > history->final_first) {
        return false;
    }
    for (size_t i = 0; i < history->actors.count; i++) {
        if (may_have_lost_to(history, history->actors.items[i], ledger, gap)) {
            return true;
        }
    }
    return false;
}

static bool may_have_removed(const struct actor *actor, bool is_first)
{
    bool has_removed = !is_first && !actor->keeps_filters;
    for (size_t i = 0; i < actor->changes.count; i++) {
        const struct change *change = actor->changes.items[i];
        has_removed |= change->kind == CHANGE_SWAP || change->removes.count > 0;
    }
    return has_removed;
}

/* A named subscriber that is moved back may find that its filters of that time are forgotten. */
static bool is_of_forgotten_filters(const struct subscriber *subscriber, const struct range *gap)
{
    size_t end = ledger_find(subscriber->ledger, gap->end);
    uint64_t unstored_line = end == 0 ? 0 : subscriber->ledger->facts.items[end - 1]->unstored_line;
    bool may_be_unknown = gap->end <= subscriber->start;
    bool is_moved_back = false;
    for (size_t i = 0; i < subscriber->actors.count; i++) {
        const struct actor *actor = subscriber->actors.items[i];
        if (actor->began.line < gap->told.line) {
            may_be_unknown |= may_have_removed(actor, i == 0) || actor->ledger == NULL;
            is_moved_back |= i > 0 && actor->origin == ORIGIN_POSITION &&
                             actor->asked_position <= gap->first &&
                             actor->opened.line > unstored_line;
        }
    }
    return may_be_unknown && is_moved_back;
}

void check_gaps(struct history *history, const struct subscriber *subscriber)
{
    for (size_t i = 0; i < subscriber->actors.count; i++) {
        const struct actor *actor = subscriber->actors.items[i];
        for (size_t j = 0; j < actor->gaps.count; j++) {
            const struct range *gap = &actor->gaps.items[j];
            if (!is_of_retention(history, actor->ledger, gap) &&
                !is_of_forgotten_filters(subscriber, gap)) {
                history_object(history, "gap", gap->told.line,
                               "%s is told of a gap where no event had left the stream",
                               actor->label.text);
            }
        }
    }
}
