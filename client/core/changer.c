#include "client/core/changer.h"

#include <stdlib.h>

#include "proto/base/units.h"

struct chunk_room {
    Wire__Subscription adds[CHUNK_FILTERS_MAX];
    Wire__Subscription *pointers[CHUNK_FILTERS_MAX];
};

/* The server checks all the rest, but it would hang up on a frame that was too large. */
static enum status check_sizes(const struct filter_change *change, uint64_t limit_bytes,
                               struct error *error)
{
    for (size_t i = 0; i < change->add_count; i++) {
        if (change->adds[i] == NULL) {
            error_set(error, STATUS_INVALID, "the filter is NULL");
        } else if (strnlen(change->adds[i], limit_bytes + 1) > limit_bytes) {
            error_set(error, STATUS_LIMIT, "the filter is longer than max-filter-size (%s)",
                      units_size(limit_bytes).text);
        } else {
            continue;
        }
        if (change->add_count > 1) {
            error_prefix(error, "filter %zu: ", i);
        }
        return error->status;
    }
    return STATUS_OK;
}

static void start_over(struct changer *changer)
{
    changer->is_changing = true;
    changer->first_id =
        changer->change.removes_all ? first_id_of_new_list(changer->next_id) : changer->next_id;
    changer->removes_sent = changer->adds_sent = changer->chunks_sent = 0;
    changer->is_all_sent = false;
}

void changer_begin(struct changer *changer, const struct filter_change *change,
                   const struct limits *limits)
{
    changer->outcome.status = STATUS_OK;
    if (check_sizes(change, limits->filter_bytes, &changer->outcome) == STATUS_OK) {
        changer->change = *change;
        start_over(changer);
    }
}

void changer_rejoin(struct changer *changer, const Wire__Joined *joined, bool is_resuming)
{
    bool is_wanted = is_resuming ? changer->is_changing && joined->change_number == changer->number
                                 : joined->needs_filters;
    changer->number = joined->change_number;
    changer->next_id = joined->next_id;
    changer->is_changing = false;
    if (is_wanted) {
        start_over(changer);
    }
}

static void send_chunk(struct changer *changer, struct link *link, struct chunk_room *room)
{
    const struct filter_change *change = &changer->change;
    size_t removes = MIN(change->remove_count - changer->removes_sent, (size_t)CHUNK_FILTERS_MAX);
    size_t adds = 0;
    for (size_t text_bytes = 0; changer->adds_sent < change->add_count &&
                                adds < CHUNK_FILTERS_MAX && text_bytes < CHUNK_TEXT_BYTES;
         adds++, changer->adds_sent++) {
        struct bytes text = bytes_from_text(change->adds[changer->adds_sent]);
        room->adds[adds] =
            *WIRE(Subscription, subscription, .id = changer->first_id + changer->adds_sent,
                  .text = bytes_to_wire(text));
        room->pointers[adds] = &room->adds[adds];
        text_bytes += text.size;
    }
    const uint64_t *removed = removes == 0 ? NULL : change->removes + changer->removes_sent;
    changer->removes_sent += removes;
    changer->is_all_sent =
        changer->adds_sent == change->add_count && changer->removes_sent == change->remove_count;
    link_send_data(link,
                   ENVELOPE(CHANGE, Change, change, .number = changer->number + 1,
                            .opens = changer->chunks_sent == 0, .closes = changer->is_all_sent,
                            .total_adds = change->add_count, .removes_all = change->removes_all,
                            .n_removes = removes, .removes = (uint64_t *)removed, .n_adds = adds,
                            .adds = room->pointers),
                   (struct slice){0});
    changer->chunks_sent++;
}

bool changer_send(struct changer *changer, struct link *link)
{
    if (!changer->is_changing || changer->is_all_sent) {
        return true;
    }
    struct chunk_room *room = malloc(sizeof *room);
    if (room == NULL) {
        return false;
    }
    while (!changer->is_all_sent && link_has_credit(link)) {
        send_chunk(changer, link, room);
    }
    free(room);
    return true;
}

void changer_finish(struct changer *changer, const struct error *outcome)
{
    if (!changer->is_changing) {
        return;
    }
    changer->is_changing = false;
    changer->outcome = *outcome;
    if (outcome->status == STATUS_OK) {
        changer->number++;
        changer->next_id = changer->first_id + changer->change.add_count;
    }
}

uint64_t changer_list_id(const struct changer *changer)
{
    return changer->next_id >> 32 << 32;
}
