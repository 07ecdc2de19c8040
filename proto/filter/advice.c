#include "proto/filter/advice.h"

#include "proto/base/interner.h"
#include "proto/filter/characters.h"
#include "proto/filter/suggestion.h"
#include "proto/filter/uses.h"
#include "proto/filter/wording.h"

enum {
    WARNINGS_SHOWN = 5
};

/* What all the filters need of one attribute. Bit k of a set says that some filter's use had
 * exactly the kinds k, so one filter's fault is not hidden by another that is sound. */
struct need {
    uint32_t kind_sets;
    uint32_t element_kind_sets;
    struct bytes path; /* As first written. */
    struct bytes compound;
    struct bytes partner;
};

/* Both tables of paths have [0] for every subscript. */
struct advice {
    struct interner needed;
    ARRAY(struct need) needs;
    struct arena texts;
    struct interner seen;
    ARRAY(unsigned) seen_kinds;
    ARRAY(struct use) uses; /* Of the filter being added. */
    struct buffer key;
};

struct advice *advice_new(void)
{
    struct advice *advice = calloc(1, sizeof *advice);
    if (advice != NULL) {
        /* Publishers choose the names, but cannot know this address. */
        advice->needed.seed = advice->seen.seed = (uintptr_t)advice;
    }
    return advice;
}

void advice_free(struct advice *advice)
{
    if (advice == NULL) {
        return;
    }
    interner_release(&advice->needed);
    ARRAY_RELEASE(&advice->needs);
    arena_release(&advice->texts);
    interner_release(&advice->seen);
    ARRAY_RELEASE(&advice->seen_kinds);
    ARRAY_RELEASE(&advice->uses);
    buffer_release(&advice->key);
    free(advice);
}

/* The path's number in `table`, or INTERNER_NONE when out of memory. */
static uint32_t add_path(struct interner *table, struct bytes path, struct buffer *key)
{
    if (path.size == 0 || memchr(path.data, '[', path.size) == NULL) {
        return interner_add(table, path);
    }
    buffer_clear(key);
    for (size_t i = 0; i < path.size; i++) {
        buffer_append_u8(key, path.data[i]);
        size_t close = i + 1;
        while (path.data[i] == '[' && close < path.size && is_digit(path.data[close])) {
            close++;
        }
        if (path.data[i] == '[' && close < path.size && path.data[close] == ']') {
            buffer_append_u8(key, '0');
            i = close - 1;
        }
    }
    return key->failed ? INTERNER_NONE : interner_add(table, buffer_bytes(key));
}

/* Copies `text` to `*kept`, unless that has a text already. */
static bool keep_first(struct advice *advice, struct bytes text, struct bytes *kept)
{
    if (kept->size > 0 || text.size == 0) {
        return true;
    }
    void *copy = arena_allocate(&advice->texts, text.size);
    if (copy != NULL) {
        *kept = bytes_of(memcpy(copy, text.data, text.size), text.size);
    }
    return copy != NULL;
}

static uint32_t set_of(unsigned kinds)
{
    return kinds == 0 ? 0 : (uint32_t)1 << kinds;
}

static bool add_use(struct advice *advice, struct bytes path, const struct use *use)
{
    if (!ARRAY_RESERVE(&advice->needs, advice->needs.count + 1)) {
        return false;
    }
    uint32_t number = add_path(&advice->needed, path, &advice->key);
    if (number == INTERNER_NONE) {
        return false;
    }
    struct need *need = &advice->needs.items[number];
    if (number == advice->needs.count) {
        *need = (struct need){.path = bytes_from_text("")};
        advice->needs.count++;
    }
    need->kind_sets |= set_of(use->kinds);
    need->element_kind_sets |= set_of(use->element_kinds);
    return keep_first(advice, path, &need->path) &&
           keep_first(advice, use->compound, &need->compound) &&
           keep_first(advice, use->partner, &need->partner);
}

enum status advice_add_filter(struct advice *advice, const struct filter *filter)
{
    if (filter->path_count == 0) {
        return STATUS_OK;
    }
    if (!ARRAY_RESERVE(&advice->uses, filter->path_count)) {
        return STATUS_NO_MEMORY;
    }
    struct use *uses = advice->uses.items;
    filter_find_uses(filter, uses);
    for (uint32_t i = 0; i < filter->path_count; i++) {
        if (uses[i].is_required && !add_use(advice, filter->paths[i], &uses[i])) {
            return STATUS_NO_MEMORY;
        }
    }
    return STATUS_OK;
}

enum status advice_add_seen(struct advice *advice, struct bytes path, unsigned kinds)
{
    if (!ARRAY_RESERVE(&advice->seen_kinds, advice->seen_kinds.count + 1)) {
        return STATUS_NO_MEMORY;
    }
    uint32_t number = add_path(&advice->seen, path, &advice->key);
    if (number == INTERNER_NONE) {
        return STATUS_NO_MEMORY;
    }
    if (number == advice->seen_kinds.count) {
        advice->seen_kinds.items[advice->seen_kinds.count++] = 0;
    }
    advice->seen_kinds.items[number] |= kinds & KIND_ANY;
    return STATUS_OK;
}

/* The kinds of some filter that has no use for any of `seen`, or 0. */
static unsigned unmet_kinds(uint32_t kind_sets, unsigned seen)
{
    for (unsigned kinds = 1; kinds <= KIND_ANY; kinds++) {
        if ((kind_sets & set_of(kinds)) != 0 && (kinds & seen) == 0) {
            return kinds;
        }
    }
    return 0;
}

/* Whether the attribute that `need` is compared with is text, so that it may be meant as text. */
static bool may_be_text(const struct advice *advice, const struct need *need)
{
    uint32_t partner =
        need->partner.size == 0 ? INTERNER_NONE : interner_find(&advice->seen, need->partner);
    return partner != INTERNER_NONE &&
           (advice->seen_kinds.items[partner] & (KIND_TEXT | KIND_LIST)) != 0;
}

static struct bytes last_subscript(struct bytes path)
{
    bool has_one = path.size > 0 && path.data[path.size - 1] == ']';
    const uint8_t *open = has_one ? memrchr(path.data, '[', path.size) : NULL;
    return bytes_after(path, open == NULL ? path.size : (size_t)(open - path.data));
}

static void write_missing(const struct advice *advice, const struct need *need, struct buffer *out)
{
    struct suggestion suggestion = {
        .path = need->path, .compound = need->compound, .may_be_text = may_be_text(advice, need)};
    /* A near miss is shown with the subscript that the filter ends in. */
    struct bytes subscript = last_subscript(need->path);
    struct buffer near = {0};
    for (uint32_t i = 0; i < interner_count(&advice->seen); i++) {
        struct bytes path = interner_get(&advice->seen, i);
        size_t replaced = subscript.size > 0 ? last_subscript(path).size : 0;
        buffer_clear(&near);
        buffer_append(&near, bytes_of(path.data, path.size - replaced));
        buffer_append(&near, bytes_of(subscript.data, replaced > 0 ? subscript.size : 0));
        suggestion_offer(&suggestion, buffer_bytes(&near));
    }
    buffer_release(&near);
    buffer_append_text(out, "no recent event has ");
    wording_path(out, need->path);
    suggestion_write(&suggestion, out);
}

enum fault_kind {
    FAULT_NONE,
    FAULT_MISSING,
    FAULT_MISREAD,
    FAULT_NULL,
    FAULT_KIND,
    FAULT_ELEMENT_KIND,
};

struct fault {
    enum fault_kind kind;
    unsigned seen;
    unsigned wanted;
};

static struct fault element_fault(const struct advice *advice, uint32_t number, struct buffer *key)
{
    buffer_clear(key);
    buffer_append(key, interner_get(&advice->needed, number));
    buffer_append_text(key, "[0]");
    uint32_t found = interner_find(&advice->seen, buffer_bytes(key));
    unsigned seen = found == INTERNER_NONE || key->failed ? 0 : advice->seen_kinds.items[found];
    unsigned wanted = unmet_kinds(advice->needs.items[number].element_kind_sets, seen);
    return (struct fault){seen != 0 && wanted != 0 ? FAULT_ELEMENT_KIND : FAULT_NONE, seen, wanted};
}

static struct fault fault_of(const struct advice *advice, uint32_t number, struct buffer *key)
{
    const struct need *need = &advice->needs.items[number];
    uint32_t found = interner_find(&advice->seen, interner_get(&advice->needed, number));
    unsigned seen = found == INTERNER_NONE ? 0 : advice->seen_kinds.items[found];
    unsigned wanted = unmet_kinds(need->kind_sets, seen);
    if (seen != 0 && wanted == 0) {
        return element_fault(advice, number, key);
    }
    if (need->compound.size > 0 && interner_find(&advice->seen, need->compound) != INTERNER_NONE) {
        return (struct fault){.kind = FAULT_MISREAD};
    }
    enum fault_kind kind = found == INTERNER_NONE ? FAULT_MISSING : FAULT_NULL;
    return (struct fault){seen == 0 ? kind : FAULT_KIND, seen, wanted};
}

static void write_wrong_kind(struct bytes path, struct fault fault, struct buffer *out)
{
    wording_path(out, path);
    buffer_append_text(out, fault.kind == FAULT_KIND ? " is " : " holds ");
    wording_kinds(out, fault.seen);
    buffer_append_text(out, " in recent events, but a filter wants ");
    wording_kinds(out, fault.wanted);
    if (fault.kind == FAULT_KIND && fault.seen == KIND_LIST) {
        buffer_print(out, " (to look in a list, write %s IN ",
                     fault.wanted == KIND_NUMBER ? "1" : "'x'");
        wording_path(out, path);
        buffer_append_u8(out, ')');
    }
}

static void write_fault(const struct advice *advice, const struct need *need, struct fault fault,
                        struct buffer *out)
{
    if (fault.kind == FAULT_MISSING) {
        write_missing(advice, need, out);
    } else if (fault.kind == FAULT_MISREAD) {
        suggestion_write_compound(out, need->compound, need->compound);
    } else if (fault.kind == FAULT_NULL) {
        wording_path(out, need->path);
        buffer_append_text(out, " is null in every recent event that has it");
    } else {
        write_wrong_kind(need->path, fault, out);
    }
    buffer_append_u8(out, '\n');
}

size_t advice_write(const struct advice *advice, struct buffer *out)
{
    size_t count = 0;
    struct buffer key = {0};
    struct bytes last_compound = {0};
    for (uint32_t i = 0; i < advice->needs.count; i++) {
        const struct need *need = &advice->needs.items[i];
        struct fault fault = fault_of(advice, i, &key);
        out->failed |= key.failed;
        /* The parts of content-type make one warning between them. */
        bool is_repeat = need->compound.size > 0 && bytes_equal(need->compound, last_compound);
        if (fault.kind == FAULT_NONE || is_repeat) {
            continue;
        }
        last_compound = need->compound;
        if (count++ < WARNINGS_SHOWN) {
            write_fault(advice, need, fault, out);
        }
    }
    if (count > WARNINGS_SHOWN) {
        buffer_print(out, "and %zu more like these\n", count - WARNINGS_SHOWN);
    }
    buffer_release(&key);
    return count;
}
