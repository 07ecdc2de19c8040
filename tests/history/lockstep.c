/* A member of a lockstep set gets an event only once every member has handled the earlier events
 * that share a subscriber with it. */
#include "tests/history/rules.h"

/* The time for which an actor was certainly in its set. */
struct membership {
    const struct actor *actor;
    uint64_t until_line;
    uint64_t until_ms;
};

struct set {
    ARRAY(struct membership) members;
};

/* An event comes only to a member that has answered for the one before, so its silence begins no
 * sooner than the last event that it got. */
uint64_t lockstep_safe_until_ms(const struct history *history, const struct actor *member)
{
    uint64_t heard_ms = member->began.ms;
    if (member->sightings.count > 0) {
        const struct fact *last = member->sightings.items[member->sightings.count - 1]->fact;
        heard_ms = MAX(heard_ms, last->published.ms);
    }
    return heard_ms + MIN(history->terms.ack_timeout_ms, history->terms.absence_ms);
}

static struct membership find_membership(const struct history *history, const struct actor *actor)
{
    struct membership membership = {actor, actor->is_closed ? actor->ended.line : NEVER, NEVER};
    if (!actor_is_running(history, actor)) {
        membership.until_ms = lockstep_safe_until_ms(history, actor);
    }
    if (actor->failure == STATUS_RESET || actor->failure == STATUS_FULL) {
        membership.until_ms = 0;
    }
    for (size_t i = 0; i < history->actors.count && actor_is_named(actor); i++) {
        const struct actor *other = history->actors.items[i];
        if (other != actor && strcmp(other->name.text, actor->name.text) == 0 &&
            other->opened.line > actor->began.line) {
            membership.until_line = MIN(membership.until_line, other->began.line);
        }
    }
    return membership;
}

/* The member's sighting of the event, if that came within a membership that lasts until `when`. */
static const struct sighting *find_binding(const struct membership *member, const struct fact *fact,
                                           struct stamp when)
{
    bool is_member = member->actor->opened.line < fact->published.line &&
                     when.line < member->until_line && when.ms < member->until_ms;
    return is_member ? actor_find_sighting(member->actor, fact) : NULL;
}

static void check_is_handled(struct history *history, const struct set *set,
                             const struct fact *earlier, const struct sighting *sighting)
{
    for (size_t i = 0; i < set->members.count && !earlier->may_be_lost; i++) {
        const struct sighting *other = find_binding(&set->members.items[i], earlier, sighting->got);
        if (other != NULL && other->handled_line > sighting->got.line) {
            history_object(history, "lockstep", sighting->got.line,
                           "%s got " FACT_FORMAT " before %s had handled " FACT_FORMAT,
                           sighting->actor->label.text, FACT_WORDS(sighting->fact),
                           other->actor->label.text, FACT_WORDS(earlier));
        }
    }
}

/* `shared` is a subscriber that the event may share with earlier ones. */
static void check_edges(struct history *history, const struct set *set,
                        const struct membership *shared, const struct sighting *sighting)
{
    const struct sighting *own = find_binding(shared, sighting->fact, sighting->got);
    if (own == NULL || own->index == 0) {
        return;
    }
    const struct fact *earlier = shared->actor->sightings.items[own->index - 1]->fact;
    /* The events before that one were judged when it came. */
    if (find_binding(shared, earlier, sighting->got) != NULL) {
        check_is_handled(history, set, earlier, sighting);
    }
}

/* Whether the membership may bind any event that the member got. */
static bool overlaps(const struct membership *other, const struct actor *member)
{
    struct stamp first = member->sightings.items[0]->got;
    struct stamp last = member->sightings.items[member->sightings.count - 1]->got;
    return other->actor->ledger == member->ledger &&
           strcmp(other->actor->set.text, member->set.text) == 0 &&
           other->actor->opened.line < last.line && first.line < other->until_line &&
           first.ms < other->until_ms;
}

static void check_member(struct history *history, const struct set *all, const struct actor *member)
{
    struct set set = {0};
    for (size_t i = 0; i < all->members.count && member->sightings.count > 0; i++) {
        if (overlaps(&all->members.items[i], member)) {
            MUST(ARRAY_PUSH(&set.members, all->members.items[i]));
        }
    }
    for (size_t i = 0; i < member->sightings.count; i++) {
        const struct sighting *sighting = member->sightings.items[i];
        if (sighting->fact->published.line < member->opened.line) {
            continue;
        }
        for (size_t j = 0; j < set.members.count; j++) {
            check_edges(history, &set, &set.members.items[j], sighting);
        }
    }
    ARRAY_RELEASE(&set.members);
}

void check_lockstep(struct history *history)
{
    struct set all = {0};
    for (size_t i = 0; i < history->actors.count; i++) {
        const struct actor *actor = history->actors.items[i];
        if (actor->set.text[0] != '\0' && actor->ledger != NULL) {
            struct membership membership = find_membership(history, actor);
            MUST(ARRAY_PUSH(&all.members, membership));
        }
    }
    for (size_t i = 0; i < all.members.count; i++) {
        check_member(history, &all, all.members.items[i].actor);
    }
    ARRAY_RELEASE(&all.members);
}
