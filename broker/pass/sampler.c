#include "broker/pass/sampler.h"

#include "broker/stream.h"
#include "proto/base/must.h"
#include "proto/cubes/hpartition.h"
#include "proto/event/batch.h"

#define FILTER_BYTES_MAX MIB

enum {
    PROBES = 32
};

static void add_filters(struct sampler *sampler)
{
    struct stream *stream = sampler->stream;
    const struct subscription *held = subscriptions_slots(stream->subscriptions);
    size_t stride = stream->filters.count / HPARTITION_FILTERS_MAX + 1;
    for (size_t first = 0, bytes = 0; first < stream->filters.count && bytes < FILTER_BYTES_MAX;
         first += stride) {
        size_t slot = first + random_below(&stream->broker->random,
                                           MIN(stride, stream->filters.count - first));
        if (stream->filters.items[slot].size > 0 && held[slot].until == POSITION_NEVER) {
            hpartition_add_filter(sampler->hpartition, stream->filters.items[slot]);
            bytes += stream->filters.items[slot].size;
        }
    }
}

static uint64_t probe_position(const struct sampler *sampler, unsigned probe)
{
    return sampler->first + sampler->span * probe / PROBES;
}

static void add_events(void *owner, struct slice records, struct log_place first,
                       const struct error *failure)
{
    (void)first;
    (void)failure;
    struct sampler *sampler = owner;
    struct names *names = &sampler->stream->broker->names;
    uint64_t from = probe_position(sampler, sampler->probe);
    uint64_t end =
        MIN(probe_position(sampler, sampler->probe + 1), from + HPARTITION_EVENTS_MAX / PROBES);
    for (struct record record; record_take(&records.bytes, &record) && record.position < end;) {
        if (record.kind != RECORD_EVENTS || record_end(&record) <= from) {
            continue;
        }
        struct batch batch = batch_open(record.body);
        MUST(names_load(names, batch.names, NULL) == STATUS_OK);
        for (uint64_t position = record.position; position < MIN(record_end(&record), end);
             position++) {
            struct event event = event_take(&batch.events, names);
            if (position >= from) {
                hpartition_add_event(sampler->hpartition, &event);
            }
        }
    }
    sampler->probe++;
    sampler->is_reading = false;
    stream_wake(sampler->stream);
}

struct sampler *sampler_new(struct stream *stream, uint32_t owner_count)
{
    const struct pass *pass = stream->pass;
    const struct log *log = &stream->log;
    uint64_t end = MAX(log->committed.events_end, log->first.position);
    uint64_t first = MAX(log->first.position, MIN(pass->recent_position,
                                                  end - MIN(end, (uint64_t)HPARTITION_EVENTS_MAX)));
    struct sampler *sampler = must_allocate(sizeof *sampler);
    *sampler = (struct sampler){.stream = stream,
                                .owner_count = owner_count,
                                .filters = subscriptions_live(stream->subscriptions),
                                .events = log->committed.events,
                                .hpartition = hpartition_new(
                                    owner_count, pass->layout == NULL ? NULL : pass->layout->cubes),
                                .first = first,
                                .span = end - first,
                                .probe = end > first ? 0 : PROBES,
                                .reading = {.done = add_events, .owner = sampler}};
    add_filters(sampler);
    return sampler;
}

void sampler_free(struct sampler *sampler)
{
    if (sampler != NULL) {
        reading_cancel(&sampler->reading, sampler->stream);
        hpartition_free(sampler->hpartition);
        free(sampler);
    }
}

struct cubes *sampler_advance(struct sampler *sampler)
{
    if (sampler->probe == PROBES) {
        stream_wake(sampler->stream);
        return hpartition_step(sampler->hpartition);
    }
    if (!sampler->is_reading) {
        sampler->is_reading = true;
        reading_begin(&sampler->reading, sampler->stream, probe_position(sampler, sampler->probe));
    }
    return NULL;
}
