#include "tests/history/history.h"

#include "tests/history/notes.h"
#include "tests/history/rules.h"

static void free_fact(struct fact *fact)
{
    for (struct fact *ghost; (ghost = fact->ghost) != NULL; free(ghost)) {
        fact->ghost = ghost->ghost;
    }
    names_release(&fact->names);
    buffer_release(&fact->encoded);
    buffer_release(&fact->json);
    free(fact);
}

static void free_change(struct change *change)
{
    if (change == NULL) {
        return;
    }
    for (size_t i = 0; i < change->adds.count; i++) {
        filter_free(change->adds.items[i]);
    }
    ARRAY_RELEASE(&change->adds);
    ARRAY_RELEASE(&change->removes);
    free(change);
}

static void free_actor(struct actor *actor)
{
    for (size_t i = 0; i < actor->facts.count; i++) {
        free_fact(actor->facts.items[i]);
    }
    for (size_t i = 0; i < actor->changes.count; i++) {
        free_change(actor->changes.items[i]);
    }
    for (size_t i = 0; i < actor->sightings.count; i++) {
        ARRAY_RELEASE(&actor->sightings.items[i]->ids);
        free(actor->sightings.items[i]);
    }
    free_change(actor->staged);
    free(actor->attempt);
    ARRAY_RELEASE(&actor->facts);
    ARRAY_RELEASE(&actor->changes);
    ARRAY_RELEASE(&actor->sightings);
    ARRAY_RELEASE(&actor->gaps);
    ARRAY_RELEASE(&actor->cursors);
    ARRAY_RELEASE(&actor->commits);
    free(actor);
}

static void release(struct history *history)
{
    for (size_t i = 0; i < history->actors.count; i++) {
        free_actor(history->actors.items[i]);
    }
    for (size_t i = 0; i < history->ledgers.count; i++) {
        ARRAY_RELEASE(&history->ledgers.items[i]->facts);
        free(history->ledgers.items[i]);
    }
    for (size_t i = 0; i < history->subscribers.count; i++) {
        ARRAY_RELEASE(&history->subscribers.items[i].actors);
    }
    ARRAY_RELEASE(&history->actors);
    ARRAY_RELEASE(&history->ledgers);
    ARRAY_RELEASE(&history->subscribers);
    ARRAY_RELEASE(&history->faults);
    interner_release(&history->labels);
}

static void read_lines(struct history *history, struct bytes text)
{
    char *copy = must_have(strndup(text.size > 0 ? (const char *)text.data : "", text.size));
    for (char *rest = copy, *line; history_is_sound(history) && (line = strsep(&rest, "\n"));) {
        history->now.line++;
        note_read(history, line);
    }
    free(copy);
}

static void check_is_complete(struct history *history)
{
    if (history->finished.line == NEVER || history->auditor == NULL) {
        history_object(history, "format", history->now.line, "there is no finish, or no audit");
    } else if (history->auditor->failure != STATUS_END || history->auditor->ledger == NULL) {
        history_object(history, "progress", history->auditor->began.line,
                       "the stream could not be read to its end");
    }
}

static void judge(struct history *history)
{
    history_survey(history);
    check_storage(history);
    for (size_t i = 0; i < history->subscribers.count && history_is_sound(history); i++) {
        check_subscriber(history, &history->subscribers.items[i]);
    }
    check_dead_letters(history);
    check_lockstep(history);
    check_statuses(history);
    check_progress(history);
    check_delays(history);
}

enum status history_check(struct bytes text, struct error *error)
{
    struct history history = {.finished = STAMP_NEVER};
    read_lines(&history, text);
    check_is_complete(&history);
    if (history_is_sound(&history)) {
        judge(&history);
    }
    release(&history);
    *error = history.verdict;
    return error->status;
}
