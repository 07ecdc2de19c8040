#include "broker/pass/journal.h"

#include "proto/base/must.h"

#define KEPT_BYTES (256 * KIB)

static uint64_t end_at(const struct journal *journal, size_t place)
{
    struct bytes encoded = FIFO_AT(&journal->records, place).bytes;
    struct record record;
    MUST(record_take(&encoded, &record));
    return record_end(&record);
}

static void drop_first(struct journal *journal)
{
    journal->base = end_at(journal, 0);
    journal->bytes -= FIFO_FIRST(&journal->records).bytes.size;
    slice_release(&FIFO_FIRST(&journal->records));
    FIFO_DROP(&journal->records);
}

void journal_trim(struct stream *stream, uint64_t position)
{
    struct journal *journal = &stream->journal;
    while (journal->bytes > (stream_is_alone(stream) ? 0 : KEPT_BYTES) &&
           end_at(journal, 0) <= position) {
        drop_first(journal);
    }
}

void journal_add(struct stream *stream, const struct record *record)
{
    struct slice encoded;
    record_encode(record, 0, must_have(slice_allocate(&encoded, record_size(record))));
    MUST(FIFO_PUSH(&stream->journal.records, encoded));
    stream->journal.bytes += encoded.bytes.size;
    stream->journal.end = record_end(record);
    if (!stream->is_open) {
        journal_trim(stream, UINT64_MAX);
    }
}

void journal_release(struct journal *journal)
{
    while (journal->records.count > 0) {
        drop_first(journal);
    }
    FIFO_RELEASE(&journal->records);
}

bool journal_find(const struct journal *journal, uint64_t position, struct slice *encoded,
                  uint64_t *end)
{
    size_t low = 0;
    for (size_t high = journal->records.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (end_at(journal, middle) <= position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low < journal->records.count) {
        *encoded = FIFO_AT(&journal->records, low);
        *end = end_at(journal, low);
    }
    return low < journal->records.count;
}
