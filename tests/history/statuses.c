/* A client fails only for a cause that its status names. */
#include "tests/history/rules.h"

/* The longest that faults, one after another, may have kept the actor from the server. */
static uint64_t longest_absence_ms(const struct history *history, const struct actor *actor)
{
    uint64_t longest_ms = 0;
    uint64_t from_ms = 0;
    uint64_t to_ms = 0;
    for (size_t i = 0; i < history->faults.count; i++) {
        const struct fault *fault = &history->faults.items[i];
        if (fault->began.line > actor->ended.line ||
            (fault->actor != NULL && fault->actor != actor) || fault->kind == FAULT_FULL) {
            continue;
        }
        from_ms = fault->began.ms > to_ms ? fault->began.ms : from_ms;
        to_ms = MAX(to_ms, fault->began.ms + fault->duration_ms + history->terms.recovery_ms);
        if (to_ms >= actor->began.ms) {
            longest_ms = MAX(longest_ms, MIN(to_ms, actor->ended.ms) - from_ms);
        }
    }
    return longest_ms;
}

static bool has_met_loss(const struct history *history, const struct actor *actor)
{
    for (size_t i = 0; i < history->faults.count; i++) {
        const struct fault *fault = &history->faults.items[i];
        if (history_fault_loses(history, fault) && fault->began.line < actor->ended.line &&
            (fault->began.line > actor->began.line || actor->origin == ORIGIN_POSITION)) {
            return true;
        }
    }
    return false;
}

static bool has_same_filters(const struct actor *one, const struct actor *other)
{
    const struct change *left = one->changes.items[0];
    const struct change *right = other->changes.items[0];
    bool is_same = left->adds.count == right->adds.count && other->changes.count == 1;
    for (size_t i = 0; i < left->adds.count && is_same; i++) {
        is_same = bytes_equal(left->adds.items[i]->text, right->adds.items[i]->text);
    }
    return is_same;
}

static bool has_rival(const struct history *history, const struct actor *actor)
{
    for (size_t i = 0; i < history->actors.count && actor_is_named(actor); i++) {
        const struct actor *other = history->actors.items[i];
        if (other == actor || strcmp(other->name.text, actor->name.text) != 0 ||
            other->began.line > actor->ended.line) {
            continue;
        }
        if (actor->is_group ? !has_same_filters(actor, other)
                            : other->opened.line > actor->began.line) {
            return true;
        }
    }
    return false;
}

static bool may_expire(const struct history *history, const struct actor *actor)
{
    if (actor->set.text[0] != '\0') {
        bool may_be_silent = !actor->is_prompt || longest_absence_ms(history, actor) > 0;
        return may_be_silent && actor->ended.ms >= lockstep_safe_until_ms(history, actor);
    }
    return actor->part != PART_PUBLISHER && !actor_is_named(actor) &&
           longest_absence_ms(history, actor) >= history->terms.absence_ms;
}

static bool may_give_up(const struct history *history, const struct actor *actor)
{
    return history->terms.reconnect_ms > 0 &&
           longest_absence_ms(history, actor) >= history->terms.reconnect_ms;
}

static bool has_cause(const struct history *history, const struct actor *actor)
{
    switch (actor->failure) {
    case STATUS_OK:
        return true;
    case STATUS_END:
        return actor->part == PART_AUDITOR || actor->part == PART_CORONER;
    case STATUS_FULL:
        return history_is_disturbed(history, actor, FAULT_FULL, actor->began.ms, actor->ended.ms);
    case STATUS_UNAVAILABLE:
        return may_give_up(history, actor);
    case STATUS_UNCONFIRMED:
        return actor->acknowledged < actor->facts.count &&
               (longest_absence_ms(history, actor) >= history->terms.absence_ms ||
                may_give_up(history, actor) || has_met_loss(history, actor));
    case STATUS_EXPIRED:
        return may_expire(history, actor);
    case STATUS_RESET:
        return has_met_loss(history, actor);
    case STATUS_SUPERSEDED:
        return has_rival(history, actor) &&
               (!actor->is_group || longest_absence_ms(history, actor) > 0);
    case STATUS_CONFLICT:
        return actor->is_group && actor->ledger == NULL && has_rival(history, actor);
    default:
        return false;
    }
}

static void check_changes(struct history *history, const struct actor *actor)
{
    for (size_t i = 0; i < actor->changes.count; i++) {
        const struct change *change = actor->changes.items[i];
        if (!change->is_made && change->return_line != NEVER && actor_is_running(history, actor) &&
            !history_is_disturbed(history, actor, FAULT_FULL, actor->began.ms, NEVER)) {
            history_object(history, "status", change->return_line,
                           "%s's change failed with no cause", actor->label.text);
        }
    }
}

void check_statuses(struct history *history)
{
    for (size_t i = 0; i < history->actors.count; i++) {
        const struct actor *actor = history->actors.items[i];
        if (!has_cause(history, actor)) {
            history_object(history, "status", actor->ended.line, "%s had no cause to fail with %s",
                           actor->label.text, status_name(actor->failure));
        }
        check_changes(history, actor);
    }
}
