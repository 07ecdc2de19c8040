/* An event has one position, whoever sees it and however often it was sent. */
#include <inttypes.h>

#include "tests/history/notes.h"

static size_t count_chances(const struct history *history, const struct fact *fact)
{
    size_t count = 1;
    for (size_t i = 0; i < history->faults.count && !history->terms.is_memory; i++) {
        const struct fault *fault = &history->faults.items[i];
        count += history_fault_loses(history, fault) && fact->published.line < fault->began.line &&
                 fault->began.line < fact->acknowledged.line;
    }
    return count;
}

/* The publisher keeps the one with the highest position, which alone can have been acknowledged. */
static struct fact *add_copy(struct fact *fact, uint64_t position)
{
    struct fact *copy = must_allocate(sizeof *copy);
    *copy = *fact;
    if (position < fact->position) {
        fact->ghost = copy;
        copy->acknowledged = STAMP_NEVER;
    } else {
        fact->publisher->facts.items[fact->index] = copy;
        copy->ghost = fact;
        fact->acknowledged = STAMP_NEVER;
    }
    return copy;
}

struct fact *note_place_fact(struct note *note, struct fact *fact, uint64_t position)
{
    MUST(fact != NULL);
    struct ledger *ledger = note->actor->ledger;
    size_t count = 0;
    for (struct fact *seen = fact; seen != NULL && seen->ledger == ledger; seen = seen->ghost) {
        if (seen->position == position) {
            return seen;
        }
        count++;
    }
    if (fact->ledger != NULL) {
        if (fact->ledger != ledger || count == count_chances(note->history, fact)) {
            NOTE_OBJECT(note, "repeat", FACT_FORMAT " is stored twice: see line %" PRIu64,
                        FACT_WORDS(fact), fact->seen_line);
        }
        fact = add_copy(fact, position);
    }
    fact->ledger = ledger;
    fact->position = position;
    fact->seen_line = note->history->now.line;
    MUST(ARRAY_PUSH(&ledger->facts, fact));
    return fact;
}
