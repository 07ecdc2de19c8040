/* A queue of objects that each hold their own place in it, and are in it at most once: the streams
 * that have work, say. Joining and leaving take constant time and cannot fail. A zeroed roster is
 * empty, and a zeroed place is in no roster. */
#pragma once

#include <stddef.h>

struct roster_place {
    struct roster_place *previous;
    struct roster_place *next;
    void *member; /* NULL while it is in no roster. */
};

struct roster {
    struct roster_place *first;
    struct roster_place *last;
    size_t count;
};

/* Puts `member`, which holds `place`, at the back, unless it is in already. */
void roster_join(struct roster *roster, struct roster_place *place, void *member);

/* Does nothing if it is not in. */
void roster_leave(struct roster *roster, struct roster_place *place);

/* The member at the front, or NULL. */
static inline void *roster_first(const struct roster *roster)
{
    return roster->first == NULL ? NULL : roster->first->member;
}

/* The member behind the one that holds `place`, or NULL. */
static inline void *roster_after(const struct roster_place *place)
{
    return place->next == NULL ? NULL : place->next->member;
}

/* Removes and returns the member at the front, or NULL. */
void *roster_take(struct roster *roster);
