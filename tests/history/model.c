#include "tests/history/model.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void history_object(struct history *history, const char *rule, uint64_t line, const char *format,
                    ...)
{
    if (!history_is_sound(history)) {
        return;
    }
    char text[ERROR_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    history->verdict_line = line;
    error_set(&history->verdict, STATUS_CONFLICT, "[%s] line %" PRIu64 ": %s", rule, line, text);
}

/* Its size may push any event out of the stream, but its age only an old one. */
bool history_may_retire(const struct history *history, const struct fact *fact, struct stamp when)
{
    const struct terms *terms = &history->terms;
    return fact->published.line < when.line &&
           (terms->retain_bytes > 0 ||
            (terms->retain_ms > 0 && fact->published.ms + terms->retain_ms <= when.ms));
}

bool history_is_disturbed(const struct history *history, const struct actor *actor, unsigned kinds,
                          uint64_t from_ms, uint64_t to_ms)
{
    for (size_t i = 0; i < history->faults.count; i++) {
        const struct fault *fault = &history->faults.items[i];
        if ((fault->kind & kinds) != 0 && (fault->actor == NULL || fault->actor == actor) &&
            fault->began.ms <= to_ms &&
            fault->began.ms + fault->duration_ms + history->terms.recovery_ms >= from_ms) {
            return true;
        }
    }
    return false;
}

bool history_fault_loses(const struct history *history, const struct fault *fault)
{
    if (history->terms.is_memory) {
        return fault->kind == FAULT_CRASH || fault->kind == FAULT_POWER;
    }
    return history->terms.sync_ms > 0 && fault->kind == FAULT_POWER;
}

bool actor_has_gap_at(const struct actor *actor, uint64_t position, uint64_t line)
{
    for (size_t i = 0; i < actor->gaps.count; i++) {
        const struct range *gap = &actor->gaps.items[i];
        if (gap->first <= position && position < gap->end && gap->told.line < line) {
            return true;
        }
    }
    return false;
}

bool subscriber_has_gap_at(const struct subscriber *subscriber, uint64_t position, uint64_t line)
{
    for (size_t i = 0; i < subscriber->actors.count; i++) {
        if (actor_has_gap_at(subscriber->actors.items[i], position, line)) {
            return true;
        }
    }
    return false;
}

const struct sighting *actor_find_sighting(const struct actor *actor, const struct fact *fact)
{
    for (size_t low = 0, high = actor->sightings.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct sighting *sighting = actor->sightings.items[middle];
        if (sighting->fact == fact) {
            return sighting;
        }
        if (sighting->fact->position < fact->position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return NULL;
}

size_t ledger_find(const struct ledger *ledger, uint64_t position)
{
    size_t low = 0;
    for (size_t high = ledger->facts.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ledger->facts.items[middle]->position < position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool facts_agree(const struct fact *left, const struct name *left_path, const struct fact *right,
                 const struct name *right_path)
{
    if (left_path->text[0] == '\0' || right_path->text[0] == '\0') {
        return false;
    }
    struct value one = event_find(&left->event, name_bytes(left_path));
    struct value other = event_find(&right->event, name_bytes(right_path));
    return value_compare(&one, &other) == ORDER_EQUAL;
}
