#include "tests/rig/memory_disk.h"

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

/* Where the job's file is, or would be. */
static size_t find_place(const struct memory_disk *disk, const struct disk_job *job, bool *is_there)
{
    size_t place = 0;
    int order = 1;
    for (; place < disk->files.count; place++) {
        const struct memory_file *file = &disk->files.items[place];
        order = strcmp(job->folder, file->folder);
        order = order != 0 ? order : strcmp(job->file.text, file->name.text);
        if (order <= 0) {
            break;
        }
    }
    *is_there = order == 0;
    return place;
}

static struct buffer *find_or_make(struct memory_disk *disk, const struct disk_job *job)
{
    bool is_there;
    size_t place = find_place(disk, job, &is_there);
    if (!is_there) {
        MUST(job->offset == 0 && ARRAY_RESERVE(&disk->files, disk->files.count + 1));
        struct memory_file *file = &disk->files.items[place];
        memmove(file + 1, file, (disk->files.count++ - place) * sizeof *file);
        *file = (struct memory_file){.name = job->file};
        memcpy(file->folder, job->folder, sizeof file->folder);
    }
    return &disk->files.items[place].contents;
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
        disk->syncs += !job->skips_sync;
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
    bool is_there;
    size_t place = find_place(disk, job, &is_there);
    if (job->action == DISK_APPEND || job->action == DISK_REPLACE) {
        write_file(disk, job);
    } else if (job->action == DISK_READ && is_there) {
        read_file(disk, job);
    } else if (job->action == DISK_READ) {
        error_set(&job->error, STATUS_DAMAGED, "%s is missing", job->file.text);
    } else if (is_there &&
               (job->action == DISK_UNLINK || (job->action == DISK_CUT && job->offset == 0))) {
        remove_file(disk, place);
    } else if (is_there && job->action == DISK_CUT) {
        MUST(job->offset <= disk->files.items[place].contents.size);
        disk->files.items[place].contents.size = job->offset;
    } else if (is_there && job->action == DISK_PATCH) {
        MUST(job->offset + job->size <= disk->files.items[place].contents.size);
        memcpy(disk->files.items[place].contents.data + job->offset,
               job->pieces.items[0].bytes.data, job->size);
    }
    while (job->action == DISK_REMOVE && place < disk->files.count &&
           strcmp(disk->files.items[place].folder, job->folder) == 0) {
        remove_file(disk, place);
    }
}

/* Of the stream whose files begin at `first`. Returns where they then end. */
static size_t restore_stream(struct memory_disk *disk, struct broker *broker, size_t first)
{
    const struct memory_file *files = &disk->files.items[first];
    ARRAY(struct stored_file) stored = {0};
    for (size_t i = 0; first + i < disk->files.count && strcmp(files[i].folder, files->folder) == 0;
         i++) {
        MUST(ARRAY_PUSH(&stored,
                        (struct stored_file){.name = files[i].name,
                                             .contents = buffer_bytes(&files[i].contents)}));
    }
    broker_restore(broker, files->folder, stored.items, stored.count);
    size_t place = first;
    for (const struct stored_file *file = stored.items; file < stored.items + stored.count;
         file++) {
        if (file->must_settle && file->kept_bytes == 0) {
            remove_file(disk, place);
        } else {
            disk->files.items[place++].contents.size =
                file->must_settle ? file->kept_bytes : file->contents.size;
        }
    }
    ARRAY_RELEASE(&stored);
    return place;
}

void memory_disk_restore(struct memory_disk *disk, struct broker *broker)
{
    for (size_t first = 0; first < disk->files.count;) {
        first = restore_stream(disk, broker, first);
    }
}
