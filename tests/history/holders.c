/* Processes that opened one name at the same time may have come to hold it in either order. */
#include "tests/history/rules.h"

enum {
    LONG_LEDGER = 10000,
    SUSPECTS_EACH_WAY = 8
};

static void check_in_this_order(struct history *history, struct subscriber *subscriber)
{
    for (size_t i = subscriber->actors.count; i-- > 0;) {
        if (subscriber->actors.items[i]->ledger != NULL) {
            subscriber->start = subscriber->actors.items[i]->start;
        }
    }
    check_starts(history, subscriber);
    check_gaps(history, subscriber);
    check_matching(history, subscriber);
    if (subscriber->is_group) {
        check_group(history, subscriber);
    }
}

static bool must_precede(const struct actor *one, const struct actor *other)
{
    return actor_holding_line(one) < other->began.line;
}

static void move(struct subscriber *subscriber, size_t from, size_t to)
{
    struct actor **actors = subscriber->actors.items;
    struct actor *moved = actors[from];
    for (; from != to; from += from < to ? 1 : SIZE_MAX) {
        actors[from] = actors[from < to ? from + 1 : from - 1];
    }
    actors[to] = moved;
}

static bool may_move(const struct subscriber *subscriber, size_t from, size_t to)
{
    struct actor *const *actors = subscriber->actors.items;
    /* To move one back by a place is to move its neighbour on. */
    bool may = from < to || to + 1 < from;
    for (size_t i = MIN(from, to); i <= MAX(from, to) && may; i++) {
        may = from < to ? !must_precede(actors[from], actors[i])
                        : !must_precede(actors[i], actors[from]);
    }
    return may;
}

/* The places of the holders that are worth moving. To try them all in a long history would take
 * hours, so there they are those around the line at which the present order fails. */
static struct range find_suspects(struct history *history, struct subscriber *subscriber)
{
    size_t count = subscriber->actors.count;
    if (subscriber->ledger->facts.count < LONG_LEDGER) {
        return (struct range){.end = count};
    }
    history->verdict.status = STATUS_OK;
    check_in_this_order(history, subscriber);
    size_t place = 0;
    while (place < count && subscriber->actors.items[place]->began.line < history->verdict_line) {
        place++;
    }
    return (struct range){.first = place - MIN(place, SUSPECTS_EACH_WAY),
                          .end = MIN(count, place + SUSPECTS_EACH_WAY)};
}

/* Whether some order that is so many moves away breaks no rule. */
static bool find_order(struct history *history, struct subscriber *subscriber, unsigned moves)
{
    if (moves == 0) {
        history->verdict.status = STATUS_OK;
        check_in_this_order(history, subscriber);
        return history_is_sound(history);
    }
    struct range suspects = find_suspects(history, subscriber);
    for (size_t from = suspects.first; from < suspects.end; from++) {
        for (size_t to = suspects.first; to < suspects.end; to++) {
            if (!may_move(subscriber, from, to)) {
                continue;
            }
            move(subscriber, from, to);
            if (find_order(history, subscriber, moves - 1)) {
                return true;
            }
            move(subscriber, to, from);
        }
    }
    return false;
}

static int by_call(const void *left, const void *right)
{
    uint64_t one = (*(struct actor *const *)left)->began.line;
    uint64_t other = (*(struct actor *const *)right)->began.line;
    return (one > other) - (one < other);
}

static bool find_order_nearby(struct history *history, struct subscriber *subscriber)
{
    return find_order(history, subscriber, 0) || find_order(history, subscriber, 1) ||
           find_order(history, subscriber, 2);
}

/* The order in which they heard back, or else that in which they asked, is nearly always right. */
void check_subscriber(struct history *history, struct subscriber *subscriber)
{
    if (find_order(history, subscriber, 0)) {
        return;
    }
    struct error verdict = history->verdict;
    if (find_order_nearby(history, subscriber)) {
        return;
    }
    qsort(subscriber->actors.items, subscriber->actors.count, sizeof(struct actor *), by_call);
    if (!find_order_nearby(history, subscriber)) {
        history->verdict = verdict;
    }
}
