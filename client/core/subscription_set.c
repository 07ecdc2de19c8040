#include "client/core/subscription_set.h"

#include <stdlib.h>

#include "proto/base/units.h"

struct chunk_room {
    Wire__Subscription adds[CHUNK_FILTERS_MAX];
    Wire__Subscription *pointers[CHUNK_FILTERS_MAX];
};

static void finish_change(struct subscription_set *set, const struct error *outcome)
{
    if (set->is_changing) {
        set->is_changing = false;
        set->outcome = *outcome;
        set->next_id += outcome->status == STATUS_OK ? set->change.add_count : 0;
    }
}

static void ended(void *owner, const struct error *reason)
{
    struct subscription_set *set = owner;
    set->link = NULL;
    set->failure = *reason;
    finish_change(set, reason);
    inbox_fail(&set->inbox, reason);
    watcher_tell(&set->watcher);
}

static void send_chunk(struct subscription_set *set, struct chunk_room *room)
{
    const struct filter_change *change = &set->change;
    size_t removes = MIN(change->remove_count - set->removes_sent, (size_t)CHUNK_FILTERS_MAX);
    size_t adds = 0;
    for (size_t text_bytes = 0; set->adds_sent < change->add_count && adds < CHUNK_FILTERS_MAX &&
                                text_bytes < CHUNK_TEXT_BYTES;
         adds++, set->adds_sent++) {
        struct bytes text = bytes_from_text(change->adds[set->adds_sent]);
        room->adds[adds] = *WIRE(Subscription, subscription, .id = set->next_id + set->adds_sent,
                                 .text = bytes_to_wire(text));
        room->pointers[adds] = &room->adds[adds];
        text_bytes += text.size;
    }
    const uint64_t *removed = removes == 0 ? NULL : change->removes + set->removes_sent;
    set->removes_sent += removes;
    set->is_all_sent =
        set->adds_sent == change->add_count && set->removes_sent == change->remove_count;
    link_send_data(set->link,
                   ENVELOPE(CHANGE, Change, change, .number = set->change_number,
                            .opens = set->chunks_sent == 0, .closes = set->is_all_sent,
                            .total_adds = change->add_count, .removes_all = change->removes_all,
                            .n_removes = removes, .removes = (uint64_t *)removed, .n_adds = adds,
                            .adds = room->pointers, .cursor = set->inbox.received),
                   (struct slice){0});
    set->chunks_sent++;
}

static void send_chunks(void *owner)
{
    struct subscription_set *set = owner;
    if (!set->is_changing || set->is_all_sent) {
        return;
    }
    struct chunk_room *room = malloc(sizeof *room);
    if (room == NULL) {
        struct error reason;
        error_set(&reason, STATUS_NO_MEMORY, "out of memory");
        link_close(set->link, NULL);
        ended(set, &reason);
        return;
    }
    while (!set->is_all_sent && link_has_credit(set->link)) {
        send_chunk(set, room);
    }
    free(room);
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct subscription_set *set = owner;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_CHANGED || !set->is_changing) {
        return link_refuse(message, error);
    }
    const Wire__Changed *changed = message->envelope->changed;
    struct error outcome = {0};
    if (changed->refusal != NULL) {
        wire_read_failure(changed->refusal, &outcome);
    } else if (!set->is_placed) {
        set->is_placed = true;
        inbox_attach(&set->inbox, &set->session, changed, set->until_end, set->watcher);
    }
    finish_change(set, &outcome);
    watcher_tell(&set->watcher);
    return STATUS_OK;
}

void subscription_set_open(struct subscription_set *set, const struct session *session,
                           const char *stream, struct subscriber_start start,
                           struct watcher watcher)
{
    static const struct link_handler handler = {receive, send_chunks, ended};
    *set = (struct subscription_set){.session = *session,
                                     .watcher = watcher,
                                     .until_end = start.until_end,
                                     .inbox.until = UINT64_MAX};
    set->link = links_open(session->links, session->peer, ROLE_BROKER,
                           ENVELOPE(OPEN_SUBSCRIBER, OpenSubscriber, open_subscriber,
                                    .stream = bytes_to_wire(bytes_from_text(stream)),
                                    .start = start.kind, .position = start.position));
    if (set->link == NULL) {
        error_set(&set->failure, STATUS_NO_MEMORY, "out of memory");
    } else {
        link_adopt(set->link, &handler, set, 0);
    }
}

void subscription_set_release(struct subscription_set *set)
{
    inbox_release(&set->inbox);
    link_close(set->link, NULL);
    set->link = NULL;
}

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

void subscription_set_change(struct subscription_set *set, const struct filter_change *change)
{
    if (failure_give(&set->failure, &set->outcome) != STATUS_OK ||
        check_sizes(change, set->session.limits.filter_bytes, &set->outcome) != STATUS_OK) {
        return;
    }
    set->is_changing = true;
    set->change = *change;
    set->removes_sent = set->adds_sent = set->chunks_sent = 0;
    set->is_all_sent = false;
    set->change_number++;
    send_chunks(set);
}
