#include "matcher/index/verify.h"

#include "matcher/index/scratch.h"

enum {
    AHEAD = 24,
    BURST = 4 /* Asked for together, so that their page walks overlap. */
};

void verifier_count(struct verifier *verifier, struct record *first, int sign)
{
    for (struct record *record = first; record != NULL; record = record_next(record)) {
        verifier->record_count += (size_t)sign;
        verifier->record_bytes +=
            (size_t)(sign * ((char *)record_tests_end(record) - (char *)record));
    }
}

/* An entry is fetched, and later its record, taken to be of the usual size. */
PREFETCHER void prefetch_record(const struct scan *scan, size_t place, size_t record_bytes)
{
    if (place < scan->unsure.count) {
        prefetch(scan->unsure.items[place]);
    }
    if (place - AHEAD < scan->unsure.count) {
        const char *record = (const char *)*scan->unsure.items[place - AHEAD];
        prefetch(record);
        prefetch(record + record_bytes - 1);
    }
}

/* Writes the ids of the records in doubt that one event matches, and returns the address after. */
static uint32_t *try_records(const struct scan *scan, size_t number, const struct event *event,
                             struct point point, uint64_t serial, size_t record_bytes,
                             uint32_t *ids)
{
    for (size_t i = scan->unsure_starts[number]; i < scan->unsure_starts[number + 1]; i++) {
        for (size_t j = 0; i % BURST == 0 && j < BURST; j++) {
            prefetch_record(scan, i + j + 2 * AHEAD, record_bytes);
        }
        const struct record *record = *scan->unsure.items[i];
        bool matches = record_holds(record, point);
        if (record->has_residual && matches) {
            matches = residual_accepts(record_residual(record), event, point, serial);
        }
        *ids = record->id;
        ids += matches;
    }
    return ids;
}

void verify(struct verifier *verifier, const struct scan *scan, const struct extraction *extraction,
            const struct event *events, struct index_matches *matches)
{
    size_t record_bytes =
        MIN(verifier->record_bytes / verifier->record_count, CACHE_LINE_BYTES + 1);
    for (size_t i = 0; i < 2 * AHEAD; i++) {
        prefetch_record(scan, i, record_bytes);
    }
    uint32_t *ids = SCRATCH_ROOM(&matches->ids, scan->sure.count + scan->unsure.count);
    for (size_t event = 0; event < extraction->event_count; event++) {
        for (size_t i = scan->sure_starts[event]; i < scan->sure_starts[event + 1]; i++) {
            *ids++ = *scan->sure.items[i];
        }
        ids = try_records(scan, event, &events[event], extraction_point(extraction, event),
                          ++verifier->event_serial, record_bytes, ids);
        matches->starts[event + 1] = matches->ids.count = (size_t)(ids - matches->ids.items);
    }
}
