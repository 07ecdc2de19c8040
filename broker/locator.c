#include "broker/locator.h"

#include "proto/base/must.h"

/* Whether the event that is sought comes before `place`. */
static bool has_passed(struct log_place place, uint64_t position, uint64_t unix_ms)
{
    return place.events_end > position && place.event_ms >= unix_ms;
}

static size_t find_extent(const struct log *log, uint64_t position, uint64_t unix_ms)
{
    size_t low = 0;
    size_t high = log->extents.count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (has_passed(log_extent_end(log, middle), position, unix_ms)) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

static bool scan(struct bytes records, struct log_place place, uint64_t position, uint64_t unix_ms,
                 struct location *location)
{
    for (struct record record; record_take(&records, &record);) {
        log_place_pass(&place, &record);
        if (has_passed(place, position, unix_ms)) {
            location->position = MAX(position, record.position);
            location->events_before = place.events - (place.position - location->position);
            location->unix_ms = record.unix_ms;
            return true;
        }
    }
    return false;
}

static void take_chunk(void *owner, struct slice records, struct log_place first,
                       const struct error *failure)
{
    struct locator *locator = owner;
    slice_release(&locator->chunk);
    locator->chunk = slice_share(records, records.bytes);
    locator->chunk_first = first;
    locator->resume(locator->owner, failure);
}

/* If it is on disk only, gives its extent instead. */
static bool find_in_memory(const struct log *log, uint64_t position, uint64_t unix_ms,
                           struct location *location, size_t *extent)
{
    position = MAX(position, log->first.position);
    if (!has_passed(log->committed, position, unix_ms)) {
        *location = (struct location){log->committed.position, log->committed.events, 0};
        return true;
    }
    *extent = find_extent(log, position, unix_ms);
    if (*extent < log->evicted) {
        return false;
    }
    struct log_place first = FIFO_AT(&log->extents, *extent).first;
    struct log_place place = first;
    MUST(scan(log_view(log, &place, log->committed).bytes, first, position, unix_ms, location));
    return true;
}

bool locator_find(struct locator *locator, uint64_t position, uint64_t unix_ms,
                  struct location *location)
{
    const struct log *log = &locator->stream->log;
    size_t extent;
    if (find_in_memory(log, position, unix_ms, location, &extent)) {
        return true;
    }
    position = MAX(position, log->first.position);
    struct log_place first = FIFO_AT(&log->extents, extent).first;
    if (!has_passed(locator->chunk_first, position, unix_ms) &&
        scan(locator->chunk.bytes, locator->chunk_first, position, unix_ms, location)) {
        return true;
    }
    locator->reading = (struct reading){.done = take_chunk, .owner = locator};
    reading_begin(&locator->reading, locator->stream, first.position);
    return false;
}

bool locator_estimate(const struct stream *stream, uint64_t position, struct location *location)
{
    const struct log *log = &stream->log;
    size_t extent;
    if (find_in_memory(log, position, 0, location, &extent)) {
        return true;
    }
    struct log_place first = FIFO_AT(&log->extents, extent).first;
    struct log_place end = log_extent_end(log, extent);
    position = MAX(position, first.position);
    double share = (double)(position - first.position) / (double)(end.events_end - first.position);
    uint64_t passed = (uint64_t)(share * (double)(end.events - first.events));
    *location = (struct location){position, first.events + passed, end.event_ms};
    return false;
}

void locator_release(struct locator *locator)
{
    reading_cancel(&locator->reading, locator->stream);
    slice_release(&locator->chunk);
}
