#include "proto/base/interner.h"

#include "proto/base/hash.h"

enum {
    FIRST_SLOT_COUNT = 32
};

void interner_release(struct interner *interner)
{
    buffer_release(&interner->text);
    ARRAY_RELEASE(&interner->ends);
    free(interner->slots);
    *interner = (struct interner){.seed = interner->seed};
}

/* The slot that holds `string`, or the empty one where it belongs. */
static uint32_t *slot_for(const struct interner *interner, struct bytes string)
{
    size_t mask = interner->slot_count - 1;
    for (size_t at = hash_bytes(string, interner->seed) & mask;; at = (at + 1) & mask) {
        uint32_t *slot = &interner->slots[at];
        if (*slot == 0 || bytes_equal(interner_get(interner, *slot - 1), string)) {
            return slot;
        }
    }
}

uint32_t interner_find(const struct interner *interner, struct bytes string)
{
    return interner->slot_count == 0 ? INTERNER_NONE : *slot_for(interner, string) - 1;
}

static bool grow_slots(struct interner *interner)
{
    size_t count = MAX(2 * interner->slot_count, FIRST_SLOT_COUNT);
    uint32_t *slots = calloc(count, sizeof *slots);
    if (slots == NULL) {
        return false;
    }
    free(interner->slots);
    interner->slots = slots;
    interner->slot_count = count;
    for (uint32_t number = 0; number < interner_count(interner); number++) {
        *slot_for(interner, interner_get(interner, number)) = number + 1;
    }
    return true;
}

uint32_t interner_add(struct interner *interner, struct bytes string)
{
    if (2 * interner->ends.count >= interner->slot_count && !grow_slots(interner)) {
        return INTERNER_NONE;
    }
    uint32_t *slot = slot_for(interner, string);
    if (*slot == 0) {
        if (buffer_reserve(&interner->text, string.size) == NULL ||
            !ARRAY_PUSH(&interner->ends, interner->text.size + string.size)) {
            return INTERNER_NONE;
        }
        buffer_append(&interner->text, string);
        *slot = interner_count(interner);
    }
    return *slot - 1;
}
