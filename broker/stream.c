#include "broker/stream.h"

#include <inttypes.h>

#include "broker/door.h"
#include "broker/pass/journal.h"
#include "broker/portrait.h"
#include "broker/publisher.h"
#include "broker/reading.h"
#include "broker/replica/following.h"
#include "broker/replica/lead.h"
#include "broker/replica/mending.h"
#include "broker/request.h"
#include "broker/subscriber.h"
#include "proto/base/hash.h"
#include "proto/base/must.h"

/* The place of the first stream whose name is not below `name`. */
static size_t place_of(const struct broker *broker, struct bytes name)
{
    size_t low = 0;
    size_t high = broker->streams.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (bytes_compare(bytes_from_text(broker->streams.items[middle]->name), name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct stream *stream_find(const struct broker *broker, struct bytes name)
{
    size_t place = place_of(broker, name);
    struct stream *stream = place < broker->streams.count ? broker->streams.items[place] : NULL;
    return stream != NULL && bytes_equal(bytes_from_text(stream->name), name) ? stream : NULL;
}

struct stream *stream_find_open(const struct broker *broker, uint64_t id)
{
    struct stream *stream = map_get(&broker->streams_by_id, id);
    return stream != NULL && stream->is_open ? stream : NULL;
}

static bool keep_filter(void *owner, uint32_t slot, struct bytes text)
{
    struct stream *stream = owner;
    if (slot == stream->filters.count) {
        MUST(ARRAY_PUSH(&stream->filters, (struct bytes){0}));
    }
    stream->filter_bytes += text.size;
    if (text.size > 0) {
        stream->filters.items[slot] =
            bytes_of(memcpy(must_have(malloc(text.size)), text.data, text.size), text.size);
    }
    return true;
}

static void forget_filter(void *owner, uint32_t slot)
{
    struct stream *stream = owner;
    stream->filter_bytes -= stream->filters.items[slot].size;
    free((void *)stream->filters.items[slot].data);
    stream->filters.items[slot] = (struct bytes){0};
}

struct stream *stream_new(struct broker *broker, struct bytes name, Wire__Storage storage)
{
    struct stream *stream = must_allocate(sizeof *stream);
    stream->broker = broker;
    memcpy(stream->name, name.data, name.size);
    stream->settings = stream->writer.wanted = *WIRE(Settings, settings, .storage = storage);
    stream->id = random_next(&broker->random);
    stream->replica.id = random_next(&broker->random) | 1;
    stream->log.incarnation = random_next(&broker->random) | 1;
    stream->log.segment_bytes = broker->config.settings.segment_bytes;
    stream->catalog.paths.seed = random_next(&broker->random);
    stream->subscribers_by_name.seed = random_next(&broker->random);
    stream->repeats.committed.seed = stream->repeats.pending.seed = random_next(&broker->random);
    stream->subscriptions = subscriptions_new(&(struct subscriptions_config){
        .added = keep_filter, .dropped = forget_filter, .owner = stream, .keeps_backlog = true});

    size_t place = place_of(broker, name);
    MUST(ARRAY_PUSH(&broker->streams, stream));
    for (size_t i = broker->streams.count - 1; i > place; i--) {
        broker->streams.items[i] = broker->streams.items[i - 1];
    }
    broker->streams.items[place] = stream;
    MUST(map_put(&broker->streams_by_id, stream->id, stream));
    stream_wake(stream);
    return stream;
}

enum status stream_check(const struct stream *stream, struct error *error)
{
    if (stream->state == STREAM_STOPPED) {
        return FAIL(error, STATUS_DAMAGED, "stream '%s' has stopped: %s", stream->name,
                    stream->problem->message);
    }
    if (stream->state == STREAM_DELETING) {
        return FAIL(error, STATUS_UNAVAILABLE, "stream '%s' is being deleted; try again",
                    stream->name);
    }
    return STATUS_OK;
}

enum status stream_make(struct broker *broker, struct bytes name, const Wire__Settings *settings,
                        struct stream **stream, struct error *error)
{
    const struct broker_settings *own = &broker->config.settings;
    enum status status = stream_name_check(name, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (MAX(broker->streams.count, broker->cluster->charters.count) >= own->streams_max) {
        return FAIL(error, STATUS_LIMIT,
                    "stream '%.*s' cannot be made: the server has reached max-streams (%" PRIu64
                    ")",
                    BYTES_PRINT(name), own->streams_max);
    }
    *stream = stream_new(broker, name,
                         settings->storage == WIRE__STORAGE__STORAGE_UNSET ? own->storage
                                                                           : settings->storage);
    (*stream)->settings = (*stream)->writer.wanted =
        wire_settings_merge(settings, &(*stream)->settings);
    return STATUS_OK;
}

enum status stream_open(struct broker *broker, struct bytes name, Wire__Storage storage,
                        struct stream **stream, struct error *error)
{
    *stream = stream_find(broker, name);
    if (*stream != NULL) {
        return stream_check(*stream, error);
    }
    enum status status =
        stream_make(broker, name, WIRE(Settings, settings, .storage = storage), stream, error);
    if (status == STATUS_OK) {
        door_open(*stream);
    }
    return status;
}

enum status stream_refuse_reset(struct bytes name, struct error *error)
{
    return FAIL(error, STATUS_RESET,
                "stream '%.*s' was reset: it was deleted, or is in memory and its server has "
                "restarted, so its old positions mean nothing",
                BYTES_PRINT(name));
}

enum status stream_rejoin(const struct broker *broker, struct bytes name,
                          const Wire__Resume *resume, struct stream **stream, struct error *error)
{
    enum status status = stream_name_check(name, error);
    *stream = status == STATUS_OK ? stream_find(broker, name) : NULL;
    if (*stream != NULL) {
        status = stream_check(*stream, error);
    }
    if (status == STATUS_OK &&
        (*stream == NULL || (*stream)->log.incarnation != resume->incarnation)) {
        return stream_refuse_reset(name, error);
    }
    return status;
}

void stream_wake(struct stream *stream)
{
    roster_join(&stream->broker->busy, &stream->busy_place, stream);
}

bool stream_is_time(struct stream *stream, uint64_t due_ms)
{
    struct broker *broker = stream->broker;
    if (due_ms <= broker->now.steady_ms) {
        return true;
    }
    stream->due_ms = MIN(stream->due_ms, due_ms);
    broker->due_ms = MIN(broker->due_ms, due_ms);
    return false;
}

bool stream_has_outwaited(struct stream *stream, uint64_t since_ms)
{
    const struct broker *broker = stream->broker;
    return stream_is_time(stream, MAX(since_ms, MAX(stream->opened_ms, broker->started_ms)) +
                                      broker->config.settings.absence_ms);
}

void stream_append(struct stream *stream, struct record *record)
{
    record->unix_ms = MAX(stream->broker->now.unix_ms, stream->log.end.event_ms);
    record->epoch = MAX(record->epoch, stream->log.end.epoch);
    log_append(&stream->log, record);
    stream->writer.retry_ms = 0;
    stream_wake(stream);
}

void stream_append_control(struct stream *stream, enum record_kind kind, uint64_t owner,
                           const ProtobufCMessage *body)
{
    if (!stream->is_open) {
        return;
    }
    struct buffer packed = {0};
    if (body != NULL) {
        wire_pack(&packed, body);
        MUST(!packed.failed);
    }
    stream_append(
        stream,
        &(struct record){.kind = kind, .count = 1, .owner = owner, .body = buffer_bytes(&packed)});
    buffer_release(&packed);
}

static void release_subscriptions(struct stream *stream)
{
    subscriptions_free(stream->subscriptions);
    stream->subscriptions = NULL;
    for (size_t slot = 0; slot < stream->filters.count; slot++) {
        forget_filter(stream, (uint32_t)slot);
    }
    ARRAY_RELEASE(&stream->filters);
}

static void end_service(struct stream *stream, const struct error *reason)
{
    door_close(stream, reason);
    lead_end(stream);
    following_end(stream, reason);
    mendings_end(stream);
    portrait_free(stream->tidier.snapshot);
    stream->tidier.snapshot = NULL;
    publishers_free(stream);
    subscribers_free(stream);
    readings_fail(stream, reason);
    requests_fail(&stream->requests, reason);
    release_subscriptions(stream);
    journal_release(&stream->journal);
    repeats_release(&stream->repeats);
    buffer_release(&stream->replica.layout);
    FIFO_RELEASE(&stream->tidier.doomed);
    FIFO_RELEASE(&stream->writer.cuts);
    free(stream->writer.failure);
    stream->writer.failure = NULL;
    log_release(&stream->log);
    log_cut(&stream->log, stream->log.committed);
}

void stream_stop(struct stream *stream, const struct error *problem)
{
    if (stream->problem == NULL) {
        stream->problem = must_allocate(sizeof *stream->problem);
    }
    *stream->problem = *problem;
    stream->state = STREAM_STOPPED;
    struct error reason;
    MUST(stream_check(stream, &reason) != STATUS_OK);
    const struct cluster_config *config = &stream->broker->cluster->config;
    config->notify(config->host, SEVERITY_ERROR, reason.message);

    /* Another replica may take its clients. If none can, they come back and are told. */
    reason.status = stream_is_alone(stream) ? reason.status : STATUS_UNAVAILABLE;
    end_service(stream, &reason);
    stream_wake(stream);
}

void stream_delete(struct stream *stream)
{
    struct error reason;
    error_set(&reason, STATUS_NOT_FOUND, "stream '%s' was deleted", stream->name);
    end_service(stream, &reason);
    stream->state = STREAM_DELETING;
    stream_wake(stream);
}

void stream_free(struct stream *stream)
{
    struct broker *broker = stream->broker;
    size_t place = place_of(broker, bytes_from_text(stream->name));
    for (broker->streams.count--; place < broker->streams.count; place++) {
        broker->streams.items[place] = broker->streams.items[place + 1];
    }
    map_remove(&broker->streams_by_id, stream->id);
    end_service(stream, &(struct error){STATUS_UNAVAILABLE, "the stream has ended"});
    roster_leave(&broker->busy, &stream->busy_place);
    catalog_release(&stream->catalog);
    free(stream->problem);
    free(stream);
}

void stream_notify(const struct stream *stream, enum severity severity, const char *text)
{
    struct error line;
    error_set(&line, STATUS_OK, "stream '%s': %s", stream->name, text);
    const struct cluster_config *config = &stream->broker->cluster->config;
    config->notify(config->host, severity, line.message);
}
