#include <inttypes.h>

#include "tests/history/rules.h"

static int by_position(const void *left, const void *right)
{
    const struct fact *one = *(struct fact *const *)left;
    const struct fact *other = *(struct fact *const *)right;
    return (one->position > other->position) - (one->position < other->position);
}

static void order_ledger(struct ledger *ledger)
{
    struct fact **facts = ledger->facts.items;
    if (ledger->facts.count > 0) {
        qsort(facts, ledger->facts.count, sizeof(struct fact *), by_position);
    }
    uint64_t line = 0;
    for (size_t i = 0; i < ledger->facts.count; i++) {
        facts[i]->rank = i;
        facts[i]->unstored_line = line = MAX(line, facts[i]->published.line);
    }
    line = NEVER;
    for (size_t i = ledger->facts.count; i-- > 0;) {
        line = MIN(line, MIN(facts[i]->acknowledged.line, facts[i]->seen_line));
        facts[i]->settled_line = line;
    }
}

/* Retention may overtake the audit itself, and then what came before its last gap is gone. */
static void mark_final(struct history *history)
{
    const struct actor *auditor = history->auditor;
    uint64_t from = auditor->gaps.count > 0 ? auditor->gaps.items[auditor->gaps.count - 1].end : 0;
    history->final_first = NEVER;
    for (size_t i = 0; i < auditor->sightings.count; i++) {
        struct fact *fact = auditor->sightings.items[i]->fact;
        if (fact->position >= from) {
            fact->is_final = true;
            history->final_first = MIN(history->final_first, fact->position);
        }
    }
}

/* A server that is down or stopped syncs nothing meanwhile. */
static uint64_t synced_by_ms(const struct history *history, const struct fact *fact)
{
    const struct terms *terms = &history->terms;
    if (terms->is_memory || fact->acknowledged.line == NEVER) {
        return NEVER;
    }
    uint64_t due_ms = fact->acknowledged.ms + terms->sync_ms;
    for (size_t i = 0; i < history->faults.count; i++) {
        const struct fault *fault = &history->faults.items[i];
        uint64_t over_ms = fault->began.ms + fault->duration_ms + terms->recovery_ms;
        if (fault->actor == NULL && fault->began.ms <= due_ms && over_ms >= fact->published.ms) {
            due_ms = MAX(due_ms, over_ms + terms->sync_ms);
        }
    }
    return due_ms;
}

static bool has_loss_after(const struct history *history, const struct fact *fact,
                           uint64_t until_ms)
{
    for (size_t i = 0; i < history->faults.count; i++) {
        const struct fault *fault = &history->faults.items[i];
        if (history_fault_loses(history, fault) && fact->published.line < fault->began.line &&
            fault->began.ms <= until_ms) {
            return true;
        }
    }
    return false;
}

static void mark_fate(struct history *history, struct fact *fact)
{
    fact->may_be_lost =
        !fact->is_final && has_loss_after(history, fact, synced_by_ms(history, fact));
    fact->may_have_been_dead = history->terms.is_memory && history->terms.has_copies &&
                               has_loss_after(history, fact, NEVER);
    if (fact->ledger == history->auditor->ledger && !fact->may_be_lost) {
        history->final_end = MAX(history->final_end, fact->position + 1);
    }
    for (struct fact *ghost = fact->ghost; ghost != NULL; ghost = ghost->ghost) {
        ghost->may_be_lost = true;
        if (ghost->is_final) {
            history_object(history, "repeat", fact->seen_line, FACT_FORMAT " is stored twice",
                           FACT_WORDS(fact));
        }
    }
}

static void add_holder(struct subscriber *subscriber, struct actor *actor)
{
    MUST(ARRAY_PUSH(&subscriber->actors, actor));
    struct actor **actors = subscriber->actors.items;
    size_t place = subscriber->actors.count - 1;
    for (; place > 0 && actor_holding_line(actors[place - 1]) > actor_holding_line(actor);
         place--) {
        actors[place] = actors[place - 1];
    }
    actors[place] = actor;
}

static bool is_gathered(const struct history *history, const struct actor *actor)
{
    for (size_t i = 0; i < history->subscribers.count && actor_is_named(actor); i++) {
        const struct subscriber *subscriber = &history->subscribers.items[i];
        if (subscriber->ledger == actor->ledger &&
            strcmp(subscriber->actors.items[0]->name.text, actor->name.text) == 0) {
            return true;
        }
    }
    return false;
}

static bool has_opened_over_a_loss(const struct history *history, const struct actor *actor)
{
    bool is_so = false;
    for (size_t i = 0; i < history->faults.count; i++) {
        const struct fault *fault = &history->faults.items[i];
        is_so |= history_fault_loses(history, fault) && actor->began.line < fault->began.line &&
                 fault->began.line < actor->opened.line;
    }
    return is_so;
}

static struct actor *attempt_of(struct actor *actor)
{
    if (actor->attempt == NULL) {
        struct attempt *attempt = actor->attempt = must_allocate(sizeof *attempt);
        attempt->actor = (struct actor){.label = actor->label,
                                        .part = actor->part,
                                        .began = actor->began,
                                        .ended = actor->opened,
                                        .origin = actor->origin,
                                        .asked_position = actor->asked_position,
                                        .name = actor->name,
                                        .is_group = actor->is_group,
                                        .keeps_filters = actor->keeps_filters,
                                        .opened = STAMP_NEVER,
                                        .changes = {.items = attempt->changes, .count = 1}};
        attempt->opening = *actor->changes.items[0];
        attempt->opening.is_made = false;
        attempt->changes[0] = &attempt->opening;
    }
    return &actor->attempt->actor;
}

/* One whose opening never returned may have acted on any incarnation. */
static void gather(struct history *history, struct actor *actor)
{
    struct subscriber subscriber = {.ledger = actor->ledger, .is_group = actor->is_group};
    add_holder(&subscriber, actor);
    for (size_t i = 0; i < history->actors.count && actor_is_named(actor); i++) {
        struct actor *other = history->actors.items[i];
        if (other == actor || strcmp(other->name.text, actor->name.text) != 0) {
            continue;
        }
        if (other->ledger == NULL || other->ledger == actor->ledger) {
            add_holder(&subscriber, other);
        } else if (has_opened_over_a_loss(history, other)) {
            add_holder(&subscriber, attempt_of(other));
        }
    }
    MUST(ARRAY_PUSH(&history->subscribers, subscriber));
}

void history_survey(struct history *history)
{
    for (size_t i = 0; i < history->ledgers.count; i++) {
        order_ledger(history->ledgers.items[i]);
    }
    mark_final(history);
    for (size_t i = 0; i < history->actors.count; i++) {
        struct actor *actor = history->actors.items[i];
        for (size_t j = 0; j < actor->facts.count; j++) {
            mark_fate(history, actor->facts.items[j]);
        }
        if (actor->ledger != NULL && actor->part != PART_CORONER && !is_gathered(history, actor)) {
            gather(history, actor);
        }
    }
}
