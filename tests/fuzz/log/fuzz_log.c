/* The log reader, on any file. Checksums would keep a fuzzer out, so the first byte can ask for the
 * header, and for the checksums and positions of some records, to be put right first. */
#include "broker/log/recovery.h"
#include "broker/log/segment.h"
#include "broker/log/settings_file.h"
#include "proto/base/must.h"
#include "proto/event/batch.h"

enum {
    INCARNATION = 7
};

static void repair(struct buffer *file, uint8_t choices)
{
    struct bytes rest = bytes_after(buffer_bytes(file), SEGMENT_HEADER_BYTES);
    struct buffer scratch = {0};
    struct record record;
    uint64_t position = 0;
    for (unsigned number = 0; record_take(&rest, &record); number++) {
        record.position = (choices & 2) != 0 ? position : record.position;
        position = record_end(&record);
        if ((choices & (4 << number % 6)) == 0) {
            size_t size = record_size(&record);
            record_encode(&record, INCARNATION, must_have(buffer_reserve(&scratch, size)));
            memcpy(file->data + (file->size - rest.size - size), scratch.data, size);
        }
    }
    buffer_release(&scratch);
}

/* What is shown must be safe to read with no checks. */
static void walk_events(void *owner, const struct record *record, const struct names *names)
{
    (void)owner;
    if (record->kind != RECORD_EVENTS) {
        return;
    }
    uint32_t count = 0;
    for (struct bytes events = batch_open(record->body).events; events.size > 0; count++) {
        struct event event = event_take(&events, names);
        event_find(&event, bytes_from_text("a.b[0]"));
    }
    MUST(count == record->count);
}

static enum status recover(struct log *log, struct bytes contents, size_t *kept_bytes)
{
    struct error error;
    return recovery_read(log, &(struct segment_file){0, contents, true},
                         &(struct recovery_observer){walk_events, NULL}, kept_bytes, &error);
}

static void read_back(const struct log *log, struct bytes contents)
{
    for (size_t extent = 0; extent < log->extents.count; extent++) {
        struct disk_job *job = must_allocate(sizeof *job);
        log_plan_read(log, extent, job);
        MUST(job->offset + job->size <= contents.size &&
             ARRAY_PUSH(&job->pieces, (struct slice){.bytes = bytes_of(contents.data + job->offset,
                                                                       job->size)}) &&
             log_check_read(log, job, NULL) == STATUS_OK);
        disk_job_free(job);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = cursor_over(bytes_of(data, size));
    uint8_t choices = cursor_u8(&input);
    Wire__Settings settings;
    (void)!settings_file_decode(input.rest, &settings, NULL);

    struct buffer file = {0};
    if ((choices & 1) != 0) {
        segment_header_encode(&(struct segment_header){INCARNATION, 0},
                              must_have(buffer_reserve(&file, SEGMENT_HEADER_BYTES)));
        file.size = SEGMENT_HEADER_BYTES;
    }
    buffer_append(&file, input.rest);
    if ((choices & 1) != 0) {
        repair(&file, choices);
    }
    /* A copy of exactly the right size, so that a read past the end is seen. */
    struct slice exact;
    MUST(slice_copy(&exact, buffer_bytes(&file)));

    struct log log = {0};
    struct log again = {0};
    size_t kept_bytes;
    size_t kept_again;
    if (recover(&log, exact.bytes, &kept_bytes) == STATUS_OK) {
        struct bytes kept = bytes_of(exact.bytes.data, kept_bytes);
        MUST(kept_bytes <= exact.bytes.size && recover(&again, kept, &kept_again) == STATUS_OK &&
             kept_again == kept_bytes && again.end.position == log.end.position);
        read_back(&log, kept);
    }
    log_release(&log);
    log_release(&again);
    slice_release(&exact);
    buffer_release(&file);
    return 0;
}
