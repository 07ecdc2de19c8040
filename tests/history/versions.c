#include "tests/history/versions.h"

#define LIST_IDS (UINT64_C(1) << 32)

static struct version copy_of(const struct versions *versions, size_t parent)
{
    const struct version *old = &versions->all.items[parent];
    struct version version = {.parent = parent,
                              .exists = old->exists,
                              .list_id = old->list_id,
                              .next_id = old->next_id,
                              .over_line = NEVER};
    for (size_t i = 0; i < old->filters.count; i++) {
        MUST(ARRAY_PUSH(&version.filters, old->filters.items[i]));
    }
    return version;
}

static bool remove_filter(struct version *version, uint64_t id)
{
    size_t kept = 0;
    for (size_t i = 0; i < version->filters.count; i++) {
        if (version->filters.items[i].id != id) {
            version->filters.items[kept++] = version->filters.items[i];
        }
    }
    bool was_there = kept < version->filters.count;
    version->filters.count = kept;
    return was_there;
}

/* False if the change cannot have been made to this version. */
static bool apply(struct version *version, const struct change *change)
{
    /* A new subscriber's first filters hold from its start. */
    version->call_line = version->exists ? change->call_line : 0;
    version->exists = true;
    if (change->kind != CHANGE_EDIT) {
        version->filters.count = 0;
        version->next_id = (version->next_id + LIST_IDS - 1) / LIST_IDS * LIST_IDS;
        version->list_id = version->next_id;
    }
    bool fits = !change->is_made || change->first_id == version->next_id;
    for (size_t i = 0; i < change->removes.count; i++) {
        fits &= remove_filter(version, change->removes.items[i]);
    }
    for (size_t i = 0; i < change->adds.count; i++) {
        struct held_filter held = {version->next_id++, change->adds.items[i]};
        MUST(ARRAY_PUSH(&version->filters, held));
    }
    return fits;
}

/* The same list means the same ids, so it is the same only if nothing was removed from it. */
static bool has_same_list(const struct version *version, const struct change *change)
{
    bool is_same = version->filters.count == change->adds.count;
    for (size_t i = 0; i < change->adds.count && is_same; i++) {
        const struct held_filter *held = &version->filters.items[i];
        is_same = held->id == version->list_id + i &&
                  bytes_equal(held->filter->text, change->adds.items[i]->text);
    }
    return is_same;
}

static void branch(struct versions *versions, size_t parent, const struct change *change)
{
    const struct version *old = &versions->all.items[parent];
    bool reopens = change->kind == CHANGE_OPEN && old->exists;
    bool keeps = reopens && (change->actor->keeps_filters || change->adds.count == 0);
    bool is_same = reopens && !keeps && has_same_list(old, change);
    bool may_stay = !change->is_made || keeps || (is_same && change->first_id == old->list_id);
    bool may_change = !keeps && !is_same && (old->exists || change->kind == CHANGE_OPEN);
    if (may_stay) {
        struct version same = copy_of(versions, parent);
        MUST(ARRAY_PUSH(&versions->all, same));
    }
    struct version changed = copy_of(versions, parent);
    if (may_change && apply(&changed, change)) {
        MUST(ARRAY_PUSH(&versions->all, changed));
    } else {
        ARRAY_RELEASE(&changed.filters);
    }
}

/* The versions from `*latest` on may be the latest. */
static void take_change(struct versions *versions, struct history *history, size_t *latest,
                        const struct change *change)
{
    size_t end = versions->all.count;
    for (size_t i = 0; i < end && change->is_made; i++) {
        struct version *version = &versions->all.items[i];
        version->over_line = MIN(version->over_line, change->return_line);
    }
    for (; *latest < end; ++*latest) {
        branch(versions, *latest, change);
    }
    if (versions->all.count == end) {
        history_object(history, "id", change->return_line,
                       "the ids of %s's filters do not follow from its earlier ones",
                       change->actor->label.text);
    }
}

/* Members open side by side, so one whose opening returns later may have founded the group. */
static void take_founders(struct versions *versions, const struct subscriber *group)
{
    for (size_t i = 1; i < group->actors.count; i++) {
        const struct actor *rival = group->actors.items[i];
        if (rival->is_group && rival->changes.count > 0 &&
            rival->began.line < group->actors.items[0]->opened.line) {
            struct version founded = copy_of(versions, 0);
            (void)apply(&founded, rival->changes.items[0]);
            MUST(ARRAY_PUSH(&versions->all, founded));
        }
    }
}

void versions_build(struct versions *versions, struct history *history,
                    const struct subscriber *subscriber)
{
    *versions = (struct versions){0};
    MUST(ARRAY_PUSH(&versions->all, (struct version){.over_line = NEVER}));
    take_founders(versions, subscriber);
    size_t latest = 0;
    for (size_t i = 0; i < subscriber->actors.count; i++) {
        const struct actor *actor = subscriber->actors.items[i];
        for (size_t j = 0; j < actor->changes.count; j++) {
            take_change(versions, history, &latest, actor->changes.items[j]);
        }
    }
    for (size_t i = versions->all.count; i-- > 0;) {
        struct version *version = &versions->all.items[i];
        version->is_viable |= i >= latest;
        versions->all.items[version->parent].is_viable |= version->is_viable;
    }
}

void versions_release(struct versions *versions)
{
    for (size_t i = 0; i < versions->all.count; i++) {
        ARRAY_RELEASE(&versions->all.items[i].filters);
    }
    ARRAY_RELEASE(&versions->all);
}

bool version_explains(const struct version *version, const struct fact *fact,
                      const struct sighting *sighting)
{
    size_t count = sighting == NULL ? 0 : sighting->ids.count;
    size_t matched = 0;
    for (size_t i = 0; i < version->filters.count; i++) {
        const struct held_filter *held = &version->filters.items[i];
        if (filter_matches(held->filter, &fact->event) &&
            (matched == count || sighting->ids.items[matched++] != held->id)) {
            return false;
        }
    }
    return matched == count;
}
