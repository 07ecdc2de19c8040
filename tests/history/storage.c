/* What is acknowledged is kept, once, in one order. */
#include <inttypes.h>

#include "tests/history/rules.h"

static bool has_same_id(const struct fact *one, const struct fact *other)
{
    return facts_agree(one, &one->publisher->id_attribute, other, &other->publisher->id_attribute);
}

static void check_order(struct history *history, const struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->facts.count; i++) {
        const struct fact *fact = ledger->facts.items[i];
        if (i > 0 && ledger->facts.items[i - 1]->position == fact->position) {
            history_object(history, "order", fact->seen_line, "two events have position %" PRIu64,
                           fact->position);
        }
        if (fact->settled_line < fact->published.line) {
            history_object(history, "order", fact->seen_line,
                           FACT_FORMAT " comes before one that was stored by line %" PRIu64,
                           FACT_WORDS(fact), fact->settled_line);
        }
    }
}

/* Events that nobody saw also fill the stream's memory of ids, so they count as lying between. */
static uint64_t count_unseen_ids(const struct history *history)
{
    uint64_t count = 0;
    for (size_t i = 0; i < history->actors.count && history_has_retention(history); i++) {
        const struct actor *actor = history->actors.items[i];
        for (size_t j = 0; j < actor->facts.count && actor->id_attribute.text[0] != '\0'; j++) {
            count += actor->facts.items[j]->ledger == NULL;
        }
    }
    return count;
}

/* An event that has an id. */
struct use {
    const struct fact *fact;
    struct value id;
    uint64_t serial; /* Among the events of publishers that give ids. */
};

static int by_id_and_serial(const void *left, const void *right)
{
    const struct use *one = left;
    const struct use *other = right;
    if (value_kind(&one->id) != value_kind(&other->id)) {
        return value_kind(&one->id) < value_kind(&other->id) ? -1 : 1;
    }
    enum order order = value_compare(&one->id, &other->id);
    if (order != ORDER_EQUAL) {
        return order == ORDER_LESS ? -1 : 1;
    }
    return (one->serial > other->serial) - (one->serial < other->serial);
}

/* Puts those with the same id together, in the stream's order, and returns the count. */
static size_t gather_uses(const struct ledger *ledger, struct use *uses)
{
    size_t count = 0;
    for (size_t i = 0, serial = 0; i < ledger->facts.count; i++) {
        const struct fact *fact = ledger->facts.items[i];
        const struct name *path = &fact->publisher->id_attribute;
        serial += path->text[0] != '\0';
        if (has_same_id(fact, fact)) { /* A null, a NaN or a list equals nothing. */
            uses[count++] = (struct use){fact, event_find(&fact->event, name_bytes(path)), serial};
        }
    }
    qsort(uses, count, sizeof *uses, by_id_and_serial);
    return count;
}

static void check_ids(struct history *history, const struct ledger *ledger)
{
    uint64_t unseen = count_unseen_ids(history);
    struct use *uses = must_allocate((ledger->facts.count + 1) * sizeof *uses);
    const struct use *remembered = NULL;
    const struct fact *repeat = NULL; /* The first in the stream. */
    const struct fact *original = NULL;
    for (size_t i = 0, count = gather_uses(ledger, uses); i < count; i++) {
        const struct fact *fact = uses[i].fact;
        if (remembered != NULL && has_same_id(fact, remembered->fact) &&
            unseen + (uses[i].serial - remembered->serial) <= history->terms.ids_max &&
            (repeat == NULL || fact->rank < repeat->rank)) {
            repeat = fact;
            original = remembered->fact;
        }
        bool may_be_forgotten = fact->may_be_lost && !history->terms.is_memory;
        remembered = may_be_forgotten ? remembered : &uses[i];
    }
    if (repeat != NULL) {
        history_object(history, "id", repeat->seen_line, FACT_FORMAT " has the id of " FACT_FORMAT,
                       FACT_WORDS(repeat), FACT_WORDS(original));
    }
    free(uses);
}

static bool may_be_repeat(const struct history *history, const struct fact *fact)
{
    if (fact->ledger != NULL || fact->publisher->id_attribute.text[0] == '\0') {
        return false;
    }
    for (size_t i = 0; i < history->actors.count; i++) {
        const struct actor *actor = history->actors.items[i];
        size_t count = actor == fact->publisher ? fact->index : actor->facts.count;
        for (size_t j = 0; j < count; j++) {
            const struct fact *other = actor->facts.items[j];
            bool may_be_stored =
                other->ledger != NULL || other->may_be_lost || history_has_retention(history);
            if (may_be_stored && other->published.line < fact->acknowledged.line &&
                has_same_id(fact, other)) {
                return true;
            }
        }
    }
    return false;
}

/* Retention takes only from the front. */
static bool may_be_retired(const struct history *history, const struct fact *fact,
                           bool follows_final)
{
    const struct ledger *ledger = history->auditor->ledger;
    if (!history_may_retire(history, fact, history->auditor->ended) || follows_final) {
        return false;
    }
    if (fact->ledger != NULL) {
        return fact->ledger == ledger && fact->position < history->final_first;
    }
    size_t first = ledger_find(ledger, history->final_first);
    return first == ledger->facts.count ||
           ledger->facts.items[first]->settled_line > fact->published.line;
}

/* A publisher's events are stored with no hole, so one that is seen vouches for all before it. */
static size_t count_owed(const struct actor *publisher)
{
    size_t count = publisher->facts.count;
    while (count > publisher->acknowledged && publisher->facts.items[count - 1]->ledger == NULL) {
        count--;
    }
    return count;
}

static void check_loss_is_told(struct history *history, const struct fact *fact)
{
    const struct actor *publisher = fact->publisher;
    const struct fact *last = publisher->facts.items[count_owed(publisher) - 1];
    if (!history->terms.is_memory && last->is_final) {
        history_object(history, "durability", fact->published.line,
                       FACT_FORMAT " is lost, and its publisher went on", FACT_WORDS(fact));
    }
}

static void check_kept(struct history *history, const struct actor *publisher)
{
    bool follows_final = false;
    for (size_t i = 0, owed = count_owed(publisher); i < owed; i++) {
        const struct fact *fact = publisher->facts.items[i];
        follows_final |= fact->is_final;
        if (fact->is_final || may_be_retired(history, fact, follows_final) ||
            may_be_repeat(history, fact)) {
            continue;
        }
        if (fact->may_be_lost) {
            check_loss_is_told(history, fact);
        } else {
            history_object(history, "durability", fact->published.line,
                           FACT_FORMAT " was %s, and is not in the stream", FACT_WORDS(fact),
                           i < publisher->acknowledged ? "acknowledged" : "seen or passed");
        }
    }
}

static void check_publisher_order(struct history *history, const struct actor *publisher)
{
    const struct fact *last = NULL;
    for (size_t i = 0; i < publisher->facts.count; i++) {
        const struct fact *fact = publisher->facts.items[i];
        if (last != NULL && last->ledger == fact->ledger && last->position > fact->position) {
            history_object(history, "order", fact->seen_line,
                           FACT_FORMAT " comes before its publisher's earlier one",
                           FACT_WORDS(fact));
        }
        last = fact->ledger != NULL ? fact : last;
    }
}

static void check_repeat_count(struct history *history, const struct actor *publisher)
{
    uint64_t unseen = 0;
    bool is_exact = !history_has_retention(history);
    for (size_t i = 0; i < publisher->acknowledged; i++) {
        unseen += publisher->facts.items[i]->ledger == NULL;
        is_exact &= !publisher->facts.items[i]->may_be_lost;
    }
    if (publisher->repeats > unseen || (is_exact && publisher->repeats < unseen)) {
        history_object(history, "id", publisher->began.line,
                       "%s was told of %" PRIu64 " repeats, and %" PRIu64 " events were dropped",
                       publisher->label.text, publisher->repeats, unseen);
    }
}

static void check_refused(struct history *history, const struct actor *publisher)
{
    if (publisher->failure != STATUS_FULL || count_owed(publisher) == publisher->acknowledged) {
        return;
    }
    const struct fact *fact = publisher->facts.items[publisher->acknowledged];
    if (!history_is_disturbed(history, publisher, FAULTS_OF_CONTACT, fact->published.ms,
                              publisher->ended.ms)) {
        history_object(history, "status", publisher->ended.line,
                       FACT_FORMAT " was refused, and is stored", FACT_WORDS(fact));
    }
}

void check_storage(struct history *history)
{
    for (size_t i = 0; i < history->ledgers.count; i++) {
        check_order(history, history->ledgers.items[i]);
        check_ids(history, history->ledgers.items[i]);
    }
    for (size_t i = 0; i < history->actors.count; i++) {
        const struct actor *actor = history->actors.items[i];
        check_publisher_order(history, actor);
        check_kept(history, actor);
        check_repeat_count(history, actor);
        check_refused(history, actor);
    }
}
