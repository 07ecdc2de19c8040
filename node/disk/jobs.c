#include "node/disk/jobs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "node/disk/clock.h"
#include "proto/base/must.h"

#define FREED_AT_ONCE ((off_t)(4 * MIB))

struct path {
    char text[STREAM_NAME_BYTES_MAX + FILE_NAME_BYTES + sizeof "/" DRAFT_SUFFIX];
};

static struct path path_of(const struct disk_job *job, const char *suffix)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s%s", job->folder, job->file.text, suffix);
    return path;
}

static bool is_out_of_room(int code)
{
    return code == ENOSPC || code == EDQUOT || code == EFBIG;
}

static void fail(struct disk_job *job, enum status status, const char *verb, int code)
{
    char text[128];
    const char *cause = strerror_r(code, text, sizeof text);
    if (status == STATUS_SYSTEM && is_out_of_room(code)) {
        error_set(&job->error, STATUS_FULL, "the server's disk is full (%s)", cause);
    } else {
        error_set(&job->error, status, "the server could not %s %s: %s", verb,
                  path_of(job, "").text, cause);
    }
}

/* Each of these helpers returns 0 or an errno. */

static int write_pieces(int file, const struct disk_job *job)
{
    off_t offset = (off_t)job->offset;
    for (size_t i = 0; i < job->pieces.count; i++) {
        for (struct bytes rest = job->pieces.items[i].bytes; rest.size > 0;) {
            ssize_t written = pwrite(file, rest.data, rest.size, offset);
            if (written < 0) {
                return errno;
            }
            rest = bytes_after(rest, (size_t)written);
            offset += written;
        }
    }
    return 0;
}

/* A file of a stream, with its folder. Both are opened before anything is written, so that running
 * out of descriptors changes nothing. */
struct target {
    int stream;
    int file;
};

/* Makes the names of the stream's files, and of its folder, survive a power cut. */
static int sync_names(const struct folder *folder, int stream)
{
    return fsync(stream) == 0 && fsync(folder->streams) == 0 ? 0 : errno;
}

static int open_stream(const struct folder *folder, const struct disk_job *job)
{
    return openat(folder->streams, job->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int create(const struct folder *folder, const struct disk_job *job, const char *path,
                  struct target *target)
{
    if ((mkdirat(folder->streams, job->folder, 0777) != 0 && errno != EEXIST) ||
        (target->stream = open_stream(folder, job)) < 0) {
        return errno;
    }
    target->file = openat(folder->streams, path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return target->file < 0 ? errno : 0;
}

static bool open_to_write(const struct folder *folder, const struct disk_job *job,
                          struct target *target)
{
    target->file = openat(folder->streams, path_of(job, "").text, O_WRONLY | O_CLOEXEC);
    return target->file >= 0;
}

static bool undo_append(const struct folder *folder, const struct disk_job *job,
                        const struct target *target)
{
    return ftruncate(target->file, (off_t)job->offset) == 0 && fdatasync(target->file) == 0 &&
           (job->offset > 0 || (unlinkat(target->stream, job->file.text, 0) == 0 &&
                                sync_names(folder, target->stream) == 0));
}

static int time_sync(int file, uint64_t *taken_ns)
{
    uint64_t began_ns = read_clock_ns(CLOCK_MONOTONIC);
    int code = fdatasync(file) == 0 ? 0 : errno;
    *taken_ns = read_clock_ns(CLOCK_MONOTONIC) - began_ns;
    return code;
}

static void append(const struct folder *folder, struct disk_job *job, struct target *target)
{
    struct path path = path_of(job, "");
    int code = 0;
    if (job->offset == 0) {
        code = create(folder, job, path.text, target);
    } else if (!open_to_write(folder, job, target)) {
        code = errno;
    }
    if (code != 0) {
        fail(job, code == ENOENT ? STATUS_DAMAGED : STATUS_SYSTEM, "open", code);
        return;
    }
    code = write_pieces(target->file, job);
    if (code == 0 && !job->skips_sync) {
        code = time_sync(target->file, &job->sync_ns);
    }
    if (code == 0 && job->offset == 0) {
        code = sync_names(folder, target->stream);
    }
    if (code != 0) {
        /* After an I/O error the kernel may have dropped pages that a later sync would vouch for.
         */
        bool is_whole = code != EIO && undo_append(folder, job, target);
        fail(job, is_whole ? STATUS_SYSTEM : STATUS_DAMAGED, "write", code);
    }
}

static void replace(const struct folder *folder, struct disk_job *job, struct target *target)
{
    struct path draft = path_of(job, DRAFT_SUFFIX);
    int code = create(folder, job, draft.text, target);
    if (code == 0 && (code = write_pieces(target->file, job)) == 0 &&
        (fsync(target->file) != 0 ||
         renameat(folder->streams, draft.text, target->stream, job->file.text) != 0)) {
        code = errno;
    }
    if (code != 0 || (code = sync_names(folder, target->stream)) != 0) {
        unlinkat(folder->streams, draft.text, 0);
        fail(job, STATUS_SYSTEM, "write", code);
    }
}

/* A file system may hold up every sync while it frees a large file, so that goes a piece at a time.
 * One that has another name is somebody's backup. */
static void free_gently(int file)
{
    struct stat facts;
    if (fstat(file, &facts) != 0 || facts.st_nlink > 0) {
        return;
    }
    for (off_t size = facts.st_size - FREED_AT_ONCE; size > 0 && ftruncate(file, size) == 0;) {
        size -= FREED_AT_ONCE;
    }
}

static void unlink_file(const struct folder *folder, struct disk_job *job, struct target *target)
{
    open_to_write(folder, job, target);
    if ((target->stream = open_stream(folder, job)) < 0 ||
        (unlinkat(target->stream, job->file.text, 0) != 0 && errno != ENOENT) ||
        fsync(target->stream) != 0) {
        fail(job, STATUS_SYSTEM, "remove", errno);
    } else {
        free_gently(target->file);
    }
}

static void cut(const struct folder *folder, struct disk_job *job, struct target *target)
{
    if (job->offset == 0) {
        unlink_file(folder, job, target);
        job->error.status = job->error.status == STATUS_OK ? STATUS_OK : STATUS_DAMAGED;
    } else if (!open_to_write(folder, job, target) ||
               ftruncate(target->file, (off_t)job->offset) != 0 || fdatasync(target->file) != 0) {
        fail(job, STATUS_DAMAGED, "cut", errno);
    }
}

static void patch(const struct folder *folder, struct disk_job *job, struct target *target)
{
    if (!open_to_write(folder, job, target)) {
        fail(job, errno == ENOENT ? STATUS_DAMAGED : STATUS_SYSTEM, "open", errno);
    } else if (write_pieces(target->file, job) != 0 || fdatasync(target->file) != 0) {
        fail(job, STATUS_DAMAGED, "write", errno);
    }
}

static void read_part(const struct folder *folder, struct disk_job *job, struct target *target)
{
    int file = target->file = openat(folder->streams, path_of(job, "").text, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        fail(job, errno == ENOENT ? STATUS_DAMAGED : STATUS_SYSTEM, "open", errno);
        return;
    }
    struct slice piece;
    uint8_t *data = must_have(slice_allocate(&piece, job->size));
    MUST(ARRAY_PUSH(&job->pieces, piece));
    ssize_t got = 1;
    for (size_t done = 0; done < job->size && got > 0; done += (size_t)got) {
        got = pread(file, data + done, job->size - done, (off_t)(job->offset + done));
    }
    if (got < 0) {
        fail(job, errno == EIO ? STATUS_DAMAGED : STATUS_SYSTEM, "read", errno);
    } else if (got == 0) {
        error_set(&job->error, STATUS_DAMAGED, "%s has been cut short of byte %" PRIu64,
                  job->file.text, job->offset + job->size);
    }
}

static void remove_stream(const struct folder *folder, struct disk_job *job, struct target *target)
{
    (void)target;
    char doomed[sizeof DELETED_PREFIX + sizeof job->folder];
    if (job->sets_aside && faccessat(folder->streams, job->folder, F_OK, 0) == 0) {
        snprintf(doomed, sizeof doomed, ASIDE_PREFIX "%s", job->folder);
        folder_remove(folder, doomed);
    } else {
        snprintf(doomed, sizeof doomed, DELETED_PREFIX "%016" PRIx64, job->stream);
    }
    if (renameat(folder->streams, job->folder, folder->streams, doomed) != 0) {
        if (errno != ENOENT) {
            fail(job, STATUS_DAMAGED, "remove", errno);
        }
    } else if (fsync(folder->streams) != 0) {
        fail(job, STATUS_DAMAGED, "remove", errno);
    } else if (!job->sets_aside) {
        folder_remove(folder, doomed); /* If that fails, the next start tries again. */
    }
}

static void run_once(const struct folder *folder, struct disk_job *job)
{
    static void (*const actions[])(const struct folder *, struct disk_job *, struct target *) = {
        [DISK_APPEND] = append,      [DISK_REPLACE] = replace,      [DISK_READ] = read_part,
        [DISK_UNLINK] = unlink_file, [DISK_REMOVE] = remove_stream, [DISK_CUT] = cut,
        [DISK_PATCH] = patch,
    };
    job->error.status = STATUS_OK;
    struct target target = {-1, -1};
    actions[job->action](folder, job, &target);
    if (target.file >= 0) {
        close(target.file);
    }
    if (target.stream >= 0) {
        close(target.stream);
    }
}

void job_run(struct folder *folder, struct disk_job *job)
{
    if (job->has_events && !folder_take_reserve(folder, job->spare_bytes)) {
        fail(job, STATUS_SYSTEM, "write", ENOSPC);
        return;
    }
    run_once(folder, job);
    if (job->error.status == STATUS_FULL && !job->has_events) {
        folder_release_reserve(folder);
        run_once(folder, job);
    }
}
