#include "broker/change.h"

#include <inttypes.h>

#include "proto/base/must.h"
#include "proto/filter/filter.h"

static enum status out_of_turn(struct error *error)
{
    return FAIL(error, STATUS_PROTOCOL, "a change to the filters came out of turn");
}

static enum status check_room(const struct subscriber *subscriber, const Wire__Change *chunk,
                              struct error *error)
{
    const struct stream *stream = subscriber->stream;
    uint64_t limit = stream->broker->config.settings.subscriptions_max;
    struct holding_facts own = subscriptions_of(stream->subscriptions, subscriber->id);
    uint64_t staying = subscriptions_live(stream->subscriptions) + stream->reserved -
                       (chunk->removes_all ? own.live : 0);
    if (chunk->total_adds > limit - MIN(staying, limit)) {
        return FAIL(error, STATUS_LIMIT,
                    "stream '%s' has %" PRIu64 " subscriptions, and %" PRIu64
                    " more would pass max-subscriptions (%" PRIu64 ")",
                    stream->name, staying, chunk->total_adds, limit);
    }
    /* A small limit must not refuse a subscriber that is only a moment behind. */
    if (chunk->total_adds > 0 && own.ended > MAX(limit, (uint64_t)CHUNK_FILTERS_MAX)) {
        return FAIL(error, STATUS_LIMIT,
                    "the subscriber's backlog still needs %zu filters that it has removed, which "
                    "is more than max-subscriptions (%" PRIu64 "); read on first",
                    own.ended, limit);
    }
    return STATUS_OK;
}

static enum status begin(struct change *change, struct subscriber *subscriber,
                         const Wire__Change *chunk, struct error *error)
{
    if (change->stage == CHANGE_OPEN || change->stage == CHANGE_CLOSED) {
        return out_of_turn(error);
    }
    enum status status = check_room(subscriber, chunk, error);
    if (status == STATUS_OK) {
        uint64_t next_id = subscriber->next_id;
        *change = (struct change){
            .stage = CHANGE_OPEN,
            .first_id = chunk->removes_all ? first_id_of_new_list(next_id) : next_id,
            .total_adds = chunk->total_adds,
        };
        subscriber->stream->reserved += change->total_adds;
    }
    return status;
}

static enum status check_add(struct change *change, const struct limits *limits,
                             const Wire__Subscription *added, struct error *error)
{
    if (change->adds == change->total_adds || added->id != change->first_id + change->adds) {
        return out_of_turn(error);
    }
    struct filter *filter;
    enum status status = filter_parse(bytes_from_wire(added->text), limits, &filter, error);
    if (status != STATUS_OK) {
        if (change->total_adds > 1) {
            error_prefix(error, "filter %" PRIu64 ": ", change->adds);
        }
        return status;
    }
    filter_free(filter);
    change->adds++;
    return STATUS_OK;
}

static enum status check(struct change *change, const struct subscriber *subscriber,
                         const Wire__Change *chunk, struct error *error)
{
    const struct stream *stream = subscriber->stream;
    if (change->stage != CHANGE_OPEN || chunk->number != subscriber->change_number + 1 ||
        chunk->n_adds > CHUNK_FILTERS_MAX || chunk->n_removes > CHUNK_FILTERS_MAX) {
        return out_of_turn(error);
    }
    for (size_t i = 0; i < chunk->n_removes; i++) {
        if (!subscriptions_is_live(stream->subscriptions, subscriber->id, chunk->removes[i])) {
            return FAIL(error, STATUS_NOT_FOUND, "the subscriber has no filter with id %" PRIu64,
                        chunk->removes[i]);
        }
    }
    enum status status = STATUS_OK;
    for (size_t i = 0; i < chunk->n_adds && status == STATUS_OK; i++) {
        status = check_add(change, &stream->broker->config.settings.limits, chunk->adds[i], error);
    }
    return status;
}

/* `chunk` is rebuilt, so that nothing that we have not checked reaches the log. */
static void append(const struct change *change, struct subscriber *subscriber,
                   const Wire__Change *chunk)
{
    uint64_t after = subscriber->stream->log.end.position + 1;
    uint64_t from = subscriber->born_at != 0 ? after : MIN(subscriber->start, after);
    Wire__Subscription *adds = must_allocate(chunk->n_adds * sizeof *adds);
    Wire__Subscription *pointers[CHUNK_FILTERS_MAX];
    for (size_t i = 0; i < chunk->n_adds; i++) {
        adds[i] = *WIRE(Subscription, subscription, .id = chunk->adds[i]->id,
                        .text = chunk->adds[i]->text);
        pointers[i] = &adds[i];
    }
    subscriber_append(subscriber, RECORD_CHANGE,
                      &WIRE(Change, change, .number = chunk->number, .opens = chunk->opens,
                            .closes = chunk->closes, .removes_all = chunk->removes_all,
                            .n_removes = chunk->n_removes, .removes = chunk->removes,
                            .n_adds = chunk->n_adds, .adds = pointers,
                            .from = chunk->closes ? from : 0,
                            .next_id = chunk->closes ? change->first_id + change->adds : 0)
                           ->base);
    free(adds);
}

enum status change_take(struct change *change, struct subscriber *subscriber,
                        const Wire__Change *chunk, struct error *error)
{
    enum status status = chunk->opens ? begin(change, subscriber, chunk, error) : STATUS_OK;
    if (status == STATUS_OK) {
        status = check(change, subscriber, chunk, error);
    }
    if (status == STATUS_OK) {
        append(change, subscriber, chunk);
        change->stage = chunk->closes ? CHANGE_CLOSED : CHANGE_OPEN;
        change->has_logged = true;
    }
    return status;
}

void change_void(struct subscriber *subscriber)
{
    subscriber_append(subscriber, RECORD_CHANGE, &WIRE(Change, change, .opens = true)->base);
}

void change_end(struct change *change, struct subscriber *subscriber, enum change_stage stage)
{
    if (change->stage == CHANGE_OPEN && change->has_logged && !subscriber->is_closing) {
        change_void(subscriber);
    }
    subscriber->stream->reserved -= change->total_adds;
    *change = (struct change){.stage = stage};
}
