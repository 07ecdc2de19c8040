/* Brings a stream back from the files of its folder: its settings, its snapshot, and the log after
 * that. */
#include <inttypes.h>

#include "broker/door.h"
#include "broker/ledger.h"
#include "broker/log/copy_file.h"
#include "broker/log/recovery.h"
#include "broker/log/segment.h"
#include "broker/log/settings_file.h"
#include "broker/snapshot.h"
#include "broker/stream.h"
#include "proto/base/must.h"

struct folder {
    struct stored_file *settings; /* Any of these may be NULL. */
    struct stored_file *snapshot;
    struct stored_file *copy;
    ARRAY(struct stored_file *) segments;
};

static void settle(struct stored_file *file, size_t kept_bytes)
{
    file->must_settle = true;
    file->kept_bytes = kept_bytes;
}

static uint64_t first_of(const struct stored_file *segment)
{
    uint64_t first = 0;
    MUST(segment_name_parse(segment->name.text, &first));
    return first;
}

/* In a cluster the last records may not have committed, and may yet be cut. So a record reaches
 * the ledger only once a later one says that it had. */
struct replay {
    struct stream *stream;
    struct log_place applied;
    FIFO(struct record) doubtful;
};

static void see(void *owner, const struct record *record, const struct names *names)
{
    struct replay *replay = owner;
    struct stream *stream = replay->stream;
    if (record->kind == RECORD_EVENTS) {
        catalog_note(&stream->catalog, record, names);
    }
    MUST(FIFO_PUSH(&replay->doubtful, *record));
    uint64_t committed =
        stream_is_alone(stream) ? record_end(record) : record->position - record->uncommitted;
    for (; replay->doubtful.count > 0 && FIFO_FIRST(&replay->doubtful).position < committed;
         FIFO_DROP(&replay->doubtful)) {
        log_place_pass(&replay->applied, &FIFO_FIRST(&replay->doubtful));
        ledger_apply(stream, &FIFO_FIRST(&replay->doubtful));
    }
}

/* Brings the doubtful records into memory, as written and not committed. */
static void keep_doubtful(struct replay *replay)
{
    struct log *log = &replay->stream->log;
    size_t count = replay->doubtful.count;
    bool *begins_segment = must_allocate(count);
    for (size_t i = 0; i < count; i++) {
        begins_segment[i] = log_begins_segment(log, FIFO_AT(&replay->doubtful, i).position);
    }
    log_cut(log, replay->applied);
    uint64_t segment_bytes = log->segment_bytes;
    log->segment_bytes = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        log->wants_roll = begins_segment[i];
        log_append(log, &FIFO_AT(&replay->doubtful, i));
    }
    log->segment_bytes = segment_bytes;
    log->written = log->end;
    log->synced = log->end.position;
    free(begins_segment);
}

/* Retention may have removed segments since the snapshot, and may have been stopped from removing
 * some before it. Returns how many of the files are such leftovers. */
static size_t agree_on_first_segment(struct log *log, const struct folder *folder)
{
    size_t leftovers = 0;
    while (leftovers < folder->segments.count &&
           first_of(folder->segments.items[leftovers]) < log->first.position) {
        leftovers++;
    }
    if (leftovers < folder->segments.count) {
        log_drop(log, log_find_segment(log, first_of(folder->segments.items[leftovers])));
    }
    return leftovers;
}

static enum status read_segments(struct replay *replay, const struct folder *folder,
                                 struct error *error)
{
    struct log *log = &replay->stream->log;
    size_t count = folder->segments.count;
    size_t leftovers = agree_on_first_segment(log, folder);
    size_t kept_bytes = 0;
    size_t extent = 0; /* The first that no file has yet been seen for. */
    for (size_t i = leftovers; i < count; i++) {
        const struct stored_file *file = folder->segments.items[i];
        struct segment_file segment = {first_of(file), file->contents, i + 1 == count};
        if (extent < log->extents.count && FIFO_AT(&log->extents, extent).segment < segment.first) {
            break;
        }
        enum status status = recovery_read(log, &segment, &(struct recovery_observer){see, replay},
                                           &kept_bytes, error);
        if (status != STATUS_OK) {
            return status;
        }
        extent = log_find_segment(log, segment.first + 1);
    }
    if (extent < log->extents.count || (log->extents.count == 0 && log->end.position > 0)) {
        uint64_t first =
            log->extents.count == 0 ? log->end.position : FIFO_AT(&log->extents, extent).segment;
        return FAIL(error, STATUS_DAMAGED, "%s is missing", segment_name(first).text);
    }
    for (size_t i = 0; i < leftovers; i++) {
        settle(folder->segments.items[i], 0);
    }
    /* Even with nothing to cut: what a killed process wrote may be only in the kernel. */
    if (leftovers < count) {
        settle(folder->segments.items[count - 1], kept_bytes);
    }
    return STATUS_OK;
}

static enum status read_folder(struct stream *stream, const struct folder *folder,
                               struct error *error)
{
    enum status status = STATUS_OK;
    if (folder->settings != NULL) {
        status = settings_file_decode(folder->settings->contents, &stream->settings, error);
        stream->writer.wanted = stream->settings;
    }
    if (status == STATUS_OK && stream_is_in_memory(stream) && folder->segments.count > 0) {
        return FAIL(error, STATUS_DAMAGED, "its storage is memory, but its folder has segments");
    }
    if (status == STATUS_OK && folder->snapshot != NULL) {
        status = snapshot_restore(stream, folder->snapshot->contents, error);
    }
    struct replay replay = {.stream = stream, .applied = stream->log.committed};
    if (status == STATUS_OK && (status = read_segments(&replay, folder, error)) == STATUS_OK) {
        keep_doubtful(&replay);
    }
    FIFO_RELEASE(&replay.doubtful);
    return status;
}

/* A torn tail may be damage to records that had committed, so it counts as a loss too. */
static enum status read_copy(struct stream *stream, const struct folder *folder,
                             struct error *error)
{
    struct copy_file copy;
    enum status status = copy_file_decode(folder->copy->contents, &copy, error);
    if (status != STATUS_OK) {
        stream->replica.is_unsure = true;
        return status;
    }
    const struct stored_file *last =
        folder->segments.count == 0 ? NULL : folder->segments.items[folder->segments.count - 1];
    bool is_torn = last != NULL && last->must_settle &&
                   (last->kept_bytes < last->contents.size || last->kept_bytes == 0);
    if (is_torn || stream_is_in_memory(stream) ||
        stream->settings.sync == WIRE__SYNC__SYNC_SECOND) {
        settle(folder->copy, COPY_FILE_BYTES_WITHOUT_ID);
    } else if (copy.id != 0) {
        stream->replica.id = copy.id;
        stream->writer.wants_copy_file = false;
    }
    stream->replica.is_chartered = copy.disk == stream->broker->cluster->self->disk;
    stream->log.incarnation =
        stream->log.end.position == 0 ? copy.incarnation : stream->log.incarnation;
    return STATUS_OK;
}

static void sort_files(struct folder *folder, struct stored_file *files, size_t count)
{
    for (struct stored_file *file = files; file < files + count; file++) {
        const char *name = file->name.text;
        file->must_settle = false;
        if (strcmp(name, SETTINGS_FILE_NAME) == 0) {
            folder->settings = file;
        } else if (strcmp(name, SNAPSHOT_FILE_NAME) == 0) {
            folder->snapshot = file;
        } else if (strcmp(name, COPY_FILE_NAME) == 0) {
            folder->copy = file;
        } else if (strcmp(name, SNAPSHOT_FILE_NAME DRAFT_SUFFIX) == 0) {
            settle(file, 0);
        } else if (segment_name_parse(name, &(uint64_t){0})) {
            MUST(ARRAY_PUSH(&folder->segments, file));
        }
    }
}

static void go_on(struct stream *stream)
{
    /* Subscribers may have seen events that a power cut took, so their positions stay unused. */
    if (stream->settings.sync == WIRE__SYNC__SYNC_SECOND && stream->log.end.position > 0) {
        stream_append(stream, &(struct record){.kind = RECORD_SKIP,
                                               .count = UNSYNCED_POSITIONS_MAX,
                                               .owner = OWNER_NONE});
    }
    door_open(stream);
}

static struct stream *empty_stream(struct broker *broker, const char *name)
{
    return stream_new(broker, bytes_from_text(name), WIRE__STORAGE__STORAGE_DISK);
}

void broker_restore(struct broker *broker, const char *name, struct stored_file *files,
                    size_t count)
{
    struct folder folder = {0};
    struct error error;
    sort_files(&folder, files, count);
    struct stream *stream = empty_stream(broker, name);
    enum status status = read_folder(stream, &folder, &error);
    /* While the log is whole, a snapshot that does not fit it is only a shortcut lost. */
    if (status == STATUS_DAMAGED && folder.snapshot != NULL && folder.segments.count > 0 &&
        first_of(folder.segments.items[0]) == 0) {
        struct stored_file *snapshot = folder.snapshot;
        folder.snapshot = NULL;
        stream_free(stream);
        stream = empty_stream(broker, name);
        if ((status = read_folder(stream, &folder, &error)) == STATUS_OK) {
            settle(snapshot, 0);
        }
    }

    /* A log that starts empty is a new one, whatever the header that was cut away had said. */
    if (stream->log.end.position == 0) {
        stream->log.incarnation = random_next(&broker->random) | 1;
    }
    stream->writer.wants_copy_file = !stream_is_alone(stream);
    if (folder.copy != NULL && !stream_is_alone(stream) &&
        read_copy(stream, &folder, &error) != STATUS_OK) {
        status = STATUS_DAMAGED;
    }
    ARRAY_RELEASE(&folder.segments);
    if (status != STATUS_OK) {
        stream_stop(stream, &error);
    } else if (stream_is_alone(stream)) {
        go_on(stream);
    }
}

void broker_stop_stream(struct broker *broker, const char *name, const struct error *problem)
{
    struct stream *stream = stream_find(broker, bytes_from_text(name));
    stream_stop(stream != NULL ? stream : empty_stream(broker, name), problem);
}
