/* A group handles each event at least once, and each key's events in order. */
#include <inttypes.h>

#include "tests/history/rules.h"

enum {
    BEYOND_CURSOR_MAX = 4096
};

/* What became of one event that came to the group. */
struct task {
    const struct fact *fact;
    const struct sighting *first;
    const struct sighting *last;
    uint64_t tries;
    const struct actor *member; /* The last to be counted... */
    uint64_t members;           /* ...among those that got it. */
    uint64_t done_line;         /* When it was first handled, or 0 if it need not have been. */
    uint64_t all_done_line;     /* The latest of those, among this task and the earlier ones. */
};

struct tasks {
    struct task *items; /* In the stream's order. */
    size_t count;
};

bool group_may_pass(const struct fact *fact)
{
    return fact->is_dead || fact->may_have_been_dead || fact->may_be_lost;
}

static void note_try(struct task *task, const struct sighting *sighting)
{
    if (task->tries++ == 0) {
        *task = (struct task){sighting->fact, sighting, sighting, 1, NULL, 0, NEVER, 0};
    }
    task->members += task->member != sighting->actor;
    task->member = sighting->actor;
    task->first = sighting->got.line < task->first->got.line ? sighting : task->first;
    task->last = sighting->got.line > task->last->got.line ? sighting : task->last;
    task->done_line = MIN(task->done_line, sighting->handled_line);
}

static struct tasks gather_tasks(const struct subscriber *group)
{
    size_t ranks = group->ledger->facts.count;
    struct tasks tasks = {must_allocate((ranks + 1) * sizeof(struct task)), 0};
    for (size_t i = 0; i < group->actors.count; i++) {
        const struct actor *member = group->actors.items[i];
        for (size_t j = 0; j < member->sightings.count; j++) {
            const struct sighting *sighting = member->sightings.items[j];
            note_try(&tasks.items[sighting->fact->rank], sighting);
        }
    }
    uint64_t all_done_line = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        struct task task = tasks.items[rank];
        if (task.tries == 0) {
            continue;
        }
        if (group_may_pass(task.fact) || subscriber_has_gap_at(group, task.fact->position, NEVER)) {
            task.done_line = 0;
        }
        task.all_done_line = all_done_line = MAX(all_done_line, task.done_line);
        tasks.items[tasks.count++] = task;
    }
    return tasks;
}

/* The place of the first task that was not done by that line, or their count. */
static size_t find_undone(const struct tasks *tasks, uint64_t line)
{
    size_t low = 0;
    for (size_t high = tasks->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (tasks->items[middle].all_done_line <= line) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Whether the server or a member may have lost touch, or a member left, in that time. */
static bool is_shaken(const struct history *history, const struct subscriber *group,
                      uint64_t from_ms, uint64_t to_ms)
{
    for (size_t i = 0; i < group->actors.count; i++) {
        const struct actor *member = group->actors.items[i];
        if (history_is_disturbed(history, member, FAULTS_ALL, from_ms, to_ms) ||
            (member->ended.line != NEVER && member->ended.ms <= to_ms &&
             member->ended.ms + history->terms.recovery_ms >= from_ms)) {
            return true;
        }
    }
    return false;
}

static void check_tries(struct history *history, const struct subscriber *group,
                        const struct task *task)
{
    uint64_t from_ms = task->fact->published.ms;
    uint64_t to_ms = task->last->got.ms;
    bool is_early = to_ms - from_ms < (task->tries - 1) * history->terms.ack_timeout_ms;
    /* A member may read a copy long after the group has taken it back, and that is no try. */
    if ((is_early || task->tries >= history->terms.tries_max + task->members) &&
        !is_shaken(history, group, from_ms, to_ms)) {
        history_object(history, "group", task->last->got.line,
                       FACT_FORMAT " came %" PRIu64 " times with no cause", FACT_WORDS(task->fact),
                       task->tries);
    }
}

/* A group that goes back to its cursor may find a gap in the place of an event that it had tried.
 * Later events do not wait for a member to read that. The cursor does. */
static bool may_have_become_gap(const struct history *history, const struct subscriber *group,
                                const struct task *task, struct stamp when)
{
    return !task->fact->is_final && task->last->got.line < when.line &&
           history_may_retire(history, task->fact, when) &&
           is_shaken(history, group, task->last->got.ms, when.ms);
}

static void check_key_order(struct history *history, const struct subscriber *group,
                            const struct tasks *tasks, size_t place)
{
    const struct task *task = &tasks->items[place];
    const struct name *key = &task->first->actor->key;
    uint64_t line = task->first->got.line;
    for (size_t i = find_undone(tasks, line); i < place && history_is_sound(history); i++) {
        const struct task *earlier = &tasks->items[i];
        if (earlier->done_line < line ||
            may_have_become_gap(history, group, earlier, task->first->got)) {
            continue;
        }
        if (place - i >= BEYOND_CURSOR_MAX || facts_agree(task->fact, key, earlier->fact, key)) {
            history_object(history, "group", line,
                           FACT_FORMAT " came before " FACT_FORMAT " was handled",
                           FACT_WORDS(task->fact), FACT_WORDS(earlier->fact));
        }
    }
}

static void check_cursor(struct history *history, const struct tasks *tasks, uint64_t cursor,
                         uint64_t line)
{
    size_t place = find_undone(tasks, line);
    if (place < tasks->count && tasks->items[place].fact->position < cursor) {
        history_object(history, "cursor", line, "the group is past " FACT_FORMAT ", unhandled",
                       FACT_WORDS(tasks->items[place].fact));
    }
}

void check_group(struct history *history, const struct subscriber *group)
{
    struct tasks tasks = gather_tasks(group);
    for (size_t i = 0; i < tasks.count; i++) {
        check_tries(history, group, &tasks.items[i]);
        check_key_order(history, group, &tasks, i);
    }
    for (size_t i = 0; i < group->actors.count; i++) {
        const struct actor *member = group->actors.items[i];
        check_cursor(history, &tasks, member->start, member->opened.line);
        for (size_t j = 0; j < member->cursors.count; j++) {
            const struct range *cursor = &member->cursors.items[j];
            check_cursor(history, &tasks, cursor->end, cursor->told.line);
        }
    }
    free(tasks.items);
}

/* Undisturbed, a try counts only if a member is sent the event and does not handle it in time. */
static bool may_have_given_up(const struct history *history, const struct subscriber *group,
                              const struct fact *fact)
{
    uint64_t tries = 0;
    for (size_t i = 0; i < group->actors.count; i++) {
        const struct actor *member = group->actors.items[i];
        for (size_t j = 0; j < member->sightings.count; j++) {
            const struct sighting *sighting = member->sightings.items[j];
            tries +=
                sighting->fact == fact && !(member->is_prompt && sighting->handled_line != NEVER);
        }
    }
    return tries >= history->terms.tries_max ||
           is_shaken(history, group, fact->published.ms, NEVER);
}

void check_dead_letters(struct history *history)
{
    const struct ledger *ledger = history->auditor->ledger;
    for (size_t rank = 0; rank < ledger->facts.count; rank++) {
        const struct fact *fact = ledger->facts.items[rank];
        bool has_cause = !fact->is_dead;
        for (size_t i = 0; i < history->subscribers.count && !has_cause; i++) {
            const struct subscriber *group = &history->subscribers.items[i];
            has_cause = group->is_group && may_have_given_up(history, group, fact);
        }
        if (!has_cause) {
            history_object(history, "group", fact->seen_line,
                           FACT_FORMAT " is a dead letter with no cause", FACT_WORDS(fact));
        }
    }
}
