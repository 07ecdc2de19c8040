/* Once faults have healed everything gets done, and a slow subscriber never delays another. */
#include <inttypes.h>

#include "tests/history/rules.h"

/* What a running actor is still waiting for, or NULL. */
static const char *find_wait(const struct history *history, const struct actor *actor)
{
    if (actor->part == PART_PUBLISHER) {
        return actor->acknowledged < actor->facts.count ? "an acknowledgement" : NULL;
    }
    if (actor->changes.items[actor->changes.count - 1]->return_line == NEVER) {
        return "the answer to its opening or its change";
    }
    if (actor->commits.count > 0 &&
        actor->commits.items[actor->commits.count - 1].told.line == NEVER) {
        return "its commit";
    }
    if (actor->ledger != history->auditor->ledger) {
        return "word that the stream has begun afresh";
    }
    return actor->position < history->final_end ? "the last events" : NULL;
}

static void check_one_holder(struct history *history, const struct subscriber *subscriber)
{
    size_t holders = 0;
    for (size_t i = 0; i < subscriber->actors.count && !subscriber->is_group; i++) {
        const struct actor *actor = subscriber->actors.items[i];
        holders += actor_is_running(history, actor);
        if (holders > 1) {
            history_object(history, "status", actor->opened.line,
                           "two processes hold '%s', and neither is superseded", actor->name.text);
        }
    }
}

void check_progress(struct history *history)
{
    for (size_t i = 0; i < history->actors.count; i++) {
        const struct actor *actor = history->actors.items[i];
        const char *wait = actor_is_running(history, actor) ? find_wait(history, actor) : NULL;
        if (wait != NULL) {
            history_object(history, "progress", history->finished.line, "%s still waits for %s",
                           actor->label.text, wait);
        }
    }
    for (size_t i = 0; i < history->subscribers.count; i++) {
        check_one_holder(history, &history->subscribers.items[i]);
    }
}

/* Only a fault of the server, the publisher or the reader excuses it: nobody else's does. */
static void check_delay(struct history *history, const struct fact *fact,
                        const struct actor *reader, struct stamp done)
{
    uint64_t from_ms = fact->published.ms;
    if (done.line != NEVER && done.ms - from_ms > history->terms.delay_ms &&
        !history_is_disturbed(history, fact->publisher, FAULTS_ALL, from_ms, done.ms) &&
        !history_is_disturbed(history, reader, FAULTS_ALL, from_ms, done.ms)) {
        history_object(history, "delay", done.line, FACT_FORMAT " took %" PRIu64 " ms",
                       FACT_WORDS(fact), done.ms - from_ms);
    }
}

void check_delays(struct history *history)
{
    for (size_t i = 0; i < history->actors.count && history->terms.delay_ms > 0; i++) {
        const struct actor *actor = history->actors.items[i];
        for (size_t j = 0; j < actor->facts.count; j++) {
            check_delay(history, actor->facts.items[j], actor, actor->facts.items[j]->acknowledged);
        }
        bool is_alone = actor->is_prompt && !actor->is_group && actor->set.text[0] == '\0';
        for (size_t j = 0; j < actor->sightings.count && is_alone; j++) {
            const struct sighting *sighting = actor->sightings.items[j];
            if (sighting->fact->published.line > actor->opened.line) {
                check_delay(history, sighting->fact, actor, sighting->got);
            }
        }
    }
}
