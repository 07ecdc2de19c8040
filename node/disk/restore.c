#include "node/disk/restore.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "broker/log/segment.h"
#include "broker/log/settings_file.h"
#include "node/disk/jobs.h"

struct restoring {
    struct stream *stream;
    const char *name;
    int folder;
    void (*say)(const char *format, ...);
};

struct mapped {
    int file;
    struct bytes contents;
};

static enum status refuse(const char *verb, const char *name, struct error *error)
{
    return FAIL(error, STATUS_SYSTEM, "the server could not %s %s: %s", verb, name,
                strerror(errno));
}

static enum status map_file(int folder, const char *name, struct mapped *mapped,
                            struct error *error)
{
    struct stat facts;
    *mapped = (struct mapped){.file = openat(folder, name, O_RDWR | O_CLOEXEC)};
    if (mapped->file < 0 || fstat(mapped->file, &facts) != 0) {
        return refuse("open", name, error);
    }
    size_t size = (size_t)facts.st_size;
    void *data = size == 0 ? NULL : mmap(NULL, size, PROT_READ, MAP_PRIVATE, mapped->file, 0);
    if (data == MAP_FAILED) {
        return refuse("read", name, error);
    }
    mapped->contents = bytes_of(data, size);
    return STATUS_OK;
}

static void unmap_file(const struct mapped *mapped)
{
    if (mapped->contents.size > 0) {
        munmap((void *)mapped->contents.data, mapped->contents.size);
    }
    if (mapped->file >= 0) {
        close(mapped->file);
    }
}

static enum status restore_settings(const struct restoring *restoring, struct error *error)
{
    struct mapped mapped;
    enum status status = map_file(restoring->folder, SETTINGS_FILE_NAME, &mapped, error);
    if (status == STATUS_OK) {
        status = broker_restore_settings(restoring->stream, mapped.contents, error);
    }
    unmap_file(&mapped);
    return status;
}

/* The sync matters even with nothing cut: what a killed process wrote may be only in the kernel. */
static enum status settle_tail(const struct restoring *restoring, const char *name,
                               const struct mapped *mapped, size_t kept_bytes, struct error *error)
{
    size_t cut_bytes = mapped->contents.size - kept_bytes;
    if (cut_bytes > 0) {
        restoring->say("stream '%s': cutting a torn tail of %zu bytes from %s", restoring->name,
                       cut_bytes, name);
    }
    if ((cut_bytes > 0 && ftruncate(mapped->file, (off_t)kept_bytes) != 0) ||
        fdatasync(mapped->file) != 0 ||
        (kept_bytes == 0 && unlinkat(restoring->folder, name, 0) != 0) ||
        fsync(restoring->folder) != 0) {
        return refuse("write", name, error);
    }
    return STATUS_OK;
}

static enum status restore_segment(const struct restoring *restoring, const char *name,
                                   bool is_last, struct error *error)
{
    struct mapped mapped;
    struct segment_file segment = {.is_last = is_last};
    size_t kept_bytes = 0;
    enum status status = map_file(restoring->folder, name, &mapped, error);
    if (status == STATUS_OK && segment_name_parse(name, &segment.first)) {
        segment.contents = mapped.contents;
        status = broker_restore_segment(restoring->stream, &segment, &kept_bytes, error);
    }
    if (status == STATUS_OK && is_last) {
        status = settle_tail(restoring, name, &mapped, kept_bytes, error);
    }
    unmap_file(&mapped);
    return status;
}

static int is_segment(const struct dirent *entry)
{
    uint64_t first;
    return segment_name_parse(entry->d_name, &first);
}

static void restore_stream(const struct folder *folder, struct broker *broker,
                           struct restoring *restoring)
{
    struct error error;
    struct dirent **segments = NULL;
    int count = scandirat(folder->streams, restoring->name, &segments, is_segment, alphasort);
    if (count < 0 && errno == ENOTDIR) {
        return;
    }
    enum status status = count < 0 ? refuse("list", restoring->name, &error) : STATUS_OK;
    restoring->folder = openat(folder->streams, restoring->name, O_RDONLY | O_CLOEXEC);
    restoring->stream = broker_restore_begin(broker, restoring->name);
    if (status == STATUS_OK && faccessat(restoring->folder, SETTINGS_FILE_NAME, F_OK, 0) == 0) {
        status = restore_settings(restoring, &error);
    }
    for (int i = 0; i < count; i++) {
        if (status == STATUS_OK) {
            status = restore_segment(restoring, segments[i]->d_name, i == count - 1, &error);
        }
        free(segments[i]);
    }
    free(segments);
    close(restoring->folder);
    broker_restore_end(restoring->stream, status == STATUS_OK ? NULL : &error);
}

enum status restore_streams(const struct folder *folder, struct broker *broker,
                            void (*say)(const char *format, ...), struct error *error)
{
    struct dirent **entries;
    int count = scandirat(folder->streams, ".", &entries, NULL, alphasort);
    if (count < 0) {
        return refuse("list", "its streams", error);
    }
    for (int i = 0; i < count; i++) {
        struct bytes name = bytes_from_text(entries[i]->d_name);
        if (bytes_starts_with(name, bytes_from_text(DELETED_PREFIX))) {
            folder_remove(folder, entries[i]->d_name);
        } else if (stream_name_check(name, NULL) == STATUS_OK) {
            restore_stream(folder, broker,
                           &(struct restoring){.name = entries[i]->d_name, .say = say});
        }
        free(entries[i]);
    }
    free(entries);
    return fsync(folder->streams) == 0 ? STATUS_OK : refuse("sync", "its streams", error);
}
