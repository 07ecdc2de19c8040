#include "tests/sim/drive.h"

#include "broker/snapshot.h"

enum {
    SECTOR_BYTES = 512
};

static bool is_file(const char *folder, const struct file_name *name, const struct dirty_file *file)
{
    return strcmp(folder, file->folder.text) == 0 && strcmp(name->text, file->name.text) == 0;
}

static struct dirty_file *find_dirty(const struct drive *drive, const char *folder,
                                     const struct file_name *name)
{
    for (size_t i = 0; i < drive->dirty.count; i++) {
        if (is_file(folder, name, &drive->dirty.items[i])) {
            return &drive->dirty.items[i];
        }
    }
    return NULL;
}

static void mark_synced(struct drive *drive, const char *folder, const struct file_name *name)
{
    struct dirty_file *file = find_dirty(drive, folder, name);
    if (file != NULL) {
        *file = drive->dirty.items[--drive->dirty.count];
    }
}

static void count_job(struct drive *drive, const struct disk_job *job)
{
    if (job->error.status == STATUS_FULL) {
        stage_count(drive->stage, HAPPENED_WRITE_REFUSED);
    } else if (job->action == DISK_READ) {
        stage_count(drive->stage, HAPPENED_LOG_READ);
    } else if (job->action == DISK_CUT) {
        stage_count(drive->stage, HAPPENED_LOG_CUT);
    } else if (job->action == DISK_PATCH) {
        stage_count(drive->stage, HAPPENED_SEGMENT_MENDED);
    } else if (job->action == DISK_REMOVE) {
        stage_count(drive->stage, HAPPENED_COPY_REMOVED);
    } else if (job->action == DISK_UNLINK) {
        stage_count(drive->stage, HAPPENED_SEGMENT_REMOVED);
    } else if (strcmp(job->file.text, SNAPSHOT_FILE_NAME) == 0) {
        stage_count(drive->stage, HAPPENED_SNAPSHOT_WRITTEN);
    } else if (job->skips_sync) {
        stage_count(drive->stage, HAPPENED_SYNC_PUT_OFF);
    }
}

static void write_job(struct drive *drive, struct disk_job *job)
{
    drive->cache.refuses_events = drive->stage->now_ms < drive->full_until_ms;
    drive->cache.refuses_all = drive->stage->now_ms < drive->jammed_until_ms;
    memory_disk_run(&drive->cache, job);
    count_job(drive, job);
    stage_trace(drive->stage, bytes_from_text(job->file.text));
    for (size_t i = 0; i < job->pieces.count; i++) {
        stage_trace(drive->stage, job->pieces.items[i].bytes);
    }
    if (job->action == DISK_APPEND && job->error.status == STATUS_OK &&
        find_dirty(drive, job->folder, &job->file) == NULL) {
        struct dirty_file file = {name_of_bytes(bytes_from_text(job->folder)), job->file,
                                  job->offset};
        MUST(ARRAY_PUSH(&drive->dirty, file));
    }
}

static void set_alarm(struct drive *drive)
{
    for (size_t i = 0; i < drive->jobs.count; i++) {
        stage_set(drive->stage, &drive->alarm, drive->jobs.items[i].due_ms);
    }
}

static uint64_t choose_due_ms(struct drive *drive)
{
    return MAX(drive->stage->now_ms, drive->hung_until_ms) +
           stage_up_to(drive->stage, drive->delay_ms);
}

static void advance(void *owner)
{
    struct drive *drive = owner;
    struct running_job *first = &drive->jobs.items[0];
    for (size_t i = 1; i < drive->jobs.count; i++) {
        first = drive->jobs.items[i].due_ms < first->due_ms ? &drive->jobs.items[i] : first;
    }
    struct disk_job *job = first->job;
    if (!first->is_written) {
        write_job(drive, job);
        *first = (struct running_job){job, true, choose_due_ms(drive)};
    } else {
        *first = drive->jobs.items[--drive->jobs.count];
        if (job->action != DISK_READ && !job->skips_sync && job->error.status == STATUS_OK) {
            mark_synced(drive, job->folder, &job->file);
        }
        drive->finish(drive->owner, job);
    }
    set_alarm(drive);
}

void drive_begin(struct drive *drive, const uint64_t *stalled_until_ms)
{
    drive->alarm = (struct alarm){advance, drive, stalled_until_ms, 0, 0};
}

void drive_release(struct drive *drive)
{
    for (size_t i = 0; i < drive->jobs.count; i++) {
        disk_job_free(drive->jobs.items[i].job);
    }
    ARRAY_RELEASE(&drive->jobs);
    ARRAY_RELEASE(&drive->dirty);
    memory_disk_release(&drive->cache);
}

void drive_submit(struct drive *drive, struct disk_job *job)
{
    struct running_job running = {job, false, choose_due_ms(drive)};
    MUST(ARRAY_PUSH(&drive->jobs, running));
    set_alarm(drive);
}

/* A file that was to replace another is left as a draft. */
static void write_part(struct drive *drive, struct disk_job *job)
{
    size_t last = stage_between(drive->stage, 0, job->pieces.count - 1);
    for (size_t i = last; i < job->pieces.count; i++) {
        size_t *size = &job->pieces.items[i].bytes.size;
        *size = i == last ? stage_between(drive->stage, 0, *size) : 0;
    }
    if (job->action == DISK_REPLACE) {
        memcpy(strchr(job->file.text, '\0'), DRAFT_SUFFIX, sizeof DRAFT_SUFFIX);
    }
    write_job(drive, job);
    stage_count(drive->stage, HAPPENED_WRITE_TORN);
}

void drive_abandon_jobs(struct drive *drive)
{
    for (size_t i = 0; i < drive->jobs.count; i++) {
        const struct running_job *running = &drive->jobs.items[i];
        if (!running->is_written && running->job->pieces.count > 0 &&
            running->job->action != DISK_PATCH && stage_one_in(drive->stage, 2)) {
            write_part(drive, running->job);
        }
        disk_job_free(running->job);
    }
    drive->jobs.count = 0;
    alarm_cancel(&drive->alarm);
}

static void blank_some_sectors(struct stage *stage, struct buffer *contents, size_t from)
{
    for (size_t end; from < contents->size; from = end) {
        end = MIN((from / SECTOR_BYTES + 1) * SECTOR_BYTES, contents->size);
        if (stage_one_in(stage, 3)) {
            memset(contents->data + from, 0, end - from);
        }
    }
}

static void spoil(struct stage *stage, struct buffer *contents, size_t synced_bytes)
{
    if (stage_one_in(stage, 3)) {
        contents->size = synced_bytes;
        stage_count(stage, HAPPENED_WRITE_LOST);
        return;
    }
    if (stage_one_in(stage, 2)) {
        contents->size = stage_between(stage, synced_bytes, contents->size);
        stage_count(stage, HAPPENED_WRITE_TORN);
    }
    if (stage_one_in(stage, 2)) {
        blank_some_sectors(stage, contents, synced_bytes);
    }
}

void drive_lose_power(struct drive *drive)
{
    for (size_t i = 0; i < drive->cache.files.count; i++) {
        struct memory_file *file = &drive->cache.files.items[i];
        const struct dirty_file *dirty = find_dirty(drive, file->folder, &file->name);
        if (dirty != NULL && dirty->synced_bytes < file->contents.size) {
            spoil(drive->stage, &file->contents, dirty->synced_bytes);
        }
    }
    drive->dirty.count = 0;
}

void drive_restore(struct drive *drive, struct broker *broker)
{
    for (size_t i = 0; i < drive->cache.files.count; i++) {
        if (strcmp(drive->cache.files.items[i].name.text, SNAPSHOT_FILE_NAME) == 0) {
            stage_count(drive->stage, HAPPENED_SNAPSHOT_RESTORED);
        }
    }
    memory_disk_restore(&drive->cache, broker);
    drive->dirty.count = 0;
}

void drive_rot(struct drive *drive)
{
    if (drive->cache.files.count == 0) {
        return;
    }
    struct memory_file *file =
        &drive->cache.files.items[stage_between(drive->stage, 0, drive->cache.files.count - 1)];
    if (file->contents.size > 0) {
        size_t place = stage_between(drive->stage, 0, file->contents.size - 1);
        file->contents.data[place] ^= (uint8_t)stage_between(drive->stage, 1, UINT8_MAX);
        stage_count(drive->stage, HAPPENED_DISK_ROTTED);
        stage_note(drive->stage, "#", "byte %zu of %s/%s is damaged", place, file->folder,
                   file->name.text);
    }
}
