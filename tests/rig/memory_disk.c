#include "tests/rig/memory_disk.h"

#include "broker/log/segment.h"
#include "proto/base/must.h"

static void remove_file(struct memory_disk *disk, size_t place)
{
    struct memory_file *files = disk->files.items;
    buffer_release(&files[place].contents);
    memmove(files + place, files + place + 1, (--disk->files.count - place) * sizeof *files);
}

void memory_disk_release(struct memory_disk *disk)
{
    while (disk->files.count > 0) {
        remove_file(disk, disk->files.count - 1);
    }
    ARRAY_RELEASE(&disk->files);
}

static struct buffer *find_or_make(struct memory_disk *disk, const struct disk_job *job)
{
    for (size_t i = 0; i < disk->files.count; i++) {
        struct memory_file *file = &disk->files.items[i];
        if (strcmp(file->folder, job->folder) == 0 &&
            strcmp(file->name.text, job->file.text) == 0) {
            return &file->contents;
        }
    }
    struct memory_file made = {.name = job->file};
    memcpy(made.folder, job->folder, sizeof made.folder);
    MUST(job->offset == 0 && ARRAY_PUSH(&disk->files, made));
    return &disk->files.items[disk->files.count - 1].contents;
}

static void write_file(struct memory_disk *disk, struct disk_job *job)
{
    if (disk->has_failed) {
        error_set(&job->error, STATUS_DAMAGED, "an I/O error");
    } else if (disk->refuses_all || (disk->refuses_events && job->has_events)) {
        error_set(&job->error, STATUS_FULL, "the disk is full");
    } else {
        struct buffer *contents = find_or_make(disk, job);
        contents->size = job->action == DISK_REPLACE ? 0 : contents->size;
        MUST(job->offset == contents->size);
        for (size_t i = 0; i < job->pieces.count; i++) {
            buffer_append(contents, job->pieces.items[i].bytes);
        }
        disk->syncs++;
    }
}

static void read_file(struct memory_disk *disk, struct disk_job *job)
{
    const struct buffer *contents = find_or_make(disk, job);
    struct slice piece;
    MUST(job->offset + job->size <= contents->size &&
         slice_copy(&piece, bytes_of(contents->data + job->offset, job->size)) &&
         ARRAY_PUSH(&job->pieces, piece));
}

void memory_disk_run(struct memory_disk *disk, struct disk_job *job)
{
    if (job->action == DISK_READ) {
        read_file(disk, job);
    } else if (job->action != DISK_REMOVE) {
        write_file(disk, job);
    }
    for (size_t i = disk->files.count; job->action == DISK_REMOVE && i-- > 0;) {
        if (strcmp(disk->files.items[i].folder, job->folder) == 0) {
            remove_file(disk, i);
        }
    }
}

static bool has_more_of(const struct memory_disk *disk, const char *folder, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        if (strcmp(disk->files.items[i].folder, folder) == 0) {
            return true;
        }
    }
    return false;
}

static void restore_stream(struct memory_disk *disk, struct broker *broker, const char *folder)
{
    struct stream *stream = broker_restore_begin(broker, folder);
    enum status status = STATUS_OK;
    struct error error;
    for (size_t i = 0; i < disk->files.count && status == STATUS_OK; i++) {
        struct memory_file *file = &disk->files.items[i];
        struct segment_file segment = {.contents = buffer_bytes(&file->contents),
                                       .is_last =
                                           !has_more_of(disk, folder, i + 1, disk->files.count)};
        size_t kept_bytes;
        if (strcmp(file->folder, folder) != 0) {
            continue;
        }
        if (!segment_name_parse(file->name.text, &segment.first)) {
            status = broker_restore_settings(stream, segment.contents, &error);
        } else if ((status = broker_restore_segment(stream, &segment, &kept_bytes, &error)) ==
                   STATUS_OK) {
            file->contents.size = kept_bytes;
        }
    }
    broker_restore_end(stream, status == STATUS_OK ? NULL : &error);
}

void memory_disk_restore(struct memory_disk *disk, struct broker *broker)
{
    for (size_t i = 0; i < disk->files.count; i++) {
        if (!has_more_of(disk, disk->files.items[i].folder, 0, i)) {
            restore_stream(disk, broker, disk->files.items[i].folder);
        }
    }
}
