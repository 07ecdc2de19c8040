#include "proto/base/roster.h"

void roster_join(struct roster *roster, struct roster_place *place, void *member)
{
    if (place->member != NULL) {
        return;
    }
    *place = (struct roster_place){.previous = roster->last, .member = member};
    *(roster->last == NULL ? &roster->first : &roster->last->next) = place;
    roster->last = place;
    roster->count++;
}

void roster_leave(struct roster *roster, struct roster_place *place)
{
    if (place->member == NULL) {
        return;
    }
    *(place->previous == NULL ? &roster->first : &place->previous->next) = place->next;
    *(place->next == NULL ? &roster->last : &place->next->previous) = place->previous;
    *place = (struct roster_place){0};
    roster->count--;
}

void *roster_take(struct roster *roster)
{
    void *member = roster_first(roster);
    if (member != NULL) {
        roster_leave(roster, roster->first);
    }
    return member;
}
