#include "broker/change.h"

#include <inttypes.h>

#include "proto/filter/filter.h"

static enum status out_of_turn(struct error *error)
{
    return FAIL(error, STATUS_PROTOCOL, "a change to the filters came out of turn");
}

static enum status begin(struct change *change, struct stream *stream, uint64_t subscriber,
                         const Wire__Change *chunk, struct error *error)
{
    if (change->stage == CHANGE_OPEN || change->stage == CHANGE_CLOSED ||
        chunk->number != change->number + 1) {
        return out_of_turn(error);
    }
    change->number = chunk->number;
    change->stage = CHANGE_OPEN;
    uint64_t limit = stream->broker->config.settings.subscriptions_max;
    uint64_t staying = subscriptions_live(stream->subscriptions) + stream->reserved;
    if (chunk->removes_all) {
        staying -= subscriptions_live_of(stream->subscriptions, subscriber);
    }
    if (chunk->total_adds > limit - MIN(staying, limit)) {
        return FAIL(error, STATUS_LIMIT,
                    "stream '%s' has %" PRIu64 " subscriptions, and %" PRIu64
                    " more would pass max-subscriptions (%" PRIu64 ")",
                    stream->name, staying, chunk->total_adds, limit);
    }
    change->total_adds = chunk->total_adds;
    stream->reserved += change->total_adds;
    return STATUS_OK;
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

enum status change_check(struct change *change, struct stream *stream, uint64_t subscriber,
                         const Wire__Change *chunk, struct error *error)
{
    enum status status = chunk->opens ? begin(change, stream, subscriber, chunk, error) : STATUS_OK;
    if (status != STATUS_OK) {
        return status;
    }
    if (change->stage != CHANGE_OPEN || chunk->number != change->number ||
        chunk->n_adds > CHUNK_FILTERS_MAX || chunk->n_removes > CHUNK_FILTERS_MAX) {
        return out_of_turn(error);
    }
    for (size_t i = 0; i < chunk->n_removes; i++) {
        if (!subscriptions_is_live(stream->subscriptions, subscriber, chunk->removes[i])) {
            return FAIL(error, STATUS_NOT_FOUND, "the subscriber has no filter with id %" PRIu64,
                        chunk->removes[i]);
        }
    }
    for (size_t i = 0; i < chunk->n_adds && status == STATUS_OK; i++) {
        status = check_add(change, &stream->broker->config.settings.limits, chunk->adds[i], error);
    }
    return status;
}

void change_end(struct change *change, struct stream *stream, enum change_stage stage)
{
    stream->reserved -= change->total_adds;
    *change = (struct change){
        .stage = stage,
        .number = change->number,
        .first_id = change->first_id + (stage == CHANGE_NONE ? change->adds : 0),
    };
}
