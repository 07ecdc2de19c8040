#include "node/disk/restore.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "broker/log/copy_file.h"
#include "node/disk/jobs.h"
#include "proto/base/must.h"

struct restoring {
    const char *name;
    int folder;
    ARRAY(struct stored_file) files;
    void (*say)(const char *format, ...);
};

static enum status refuse(const char *verb, const char *name, struct error *error)
{
    return FAIL(error, STATUS_SYSTEM, "the server could not %s %s: %s", verb, name,
                strerror(errno));
}

/* Only what the broker looks at is read. */
static enum status map_file(struct restoring *restoring, const char *name, struct error *error)
{
    struct stat facts;
    if (strlen(name) >= FILE_NAME_BYTES ||
        (fstatat(restoring->folder, name, &facts, 0) == 0 && S_ISDIR(facts.st_mode))) {
        return STATUS_OK;
    }
    int file = openat(restoring->folder, name, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return refuse("open", name, error);
    }
    size_t size = fstat(file, &facts) == 0 ? (size_t)facts.st_size : SIZE_MAX;
    void *data = size == 0 ? NULL : mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    enum status status = data == MAP_FAILED ? refuse("read", name, error) : STATUS_OK;
    close(file);
    if (status == STATUS_OK) {
        struct stored_file stored = {.contents = bytes_of(data, size)};
        memcpy(stored.name.text, name, strlen(name));
        MUST(ARRAY_PUSH(&restoring->files, stored));
    }
    return status;
}

static bool is_copy_file(const struct stored_file *stored)
{
    return strcmp(stored->name.text, COPY_FILE_NAME) == 0;
}

static enum status settle(const struct restoring *restoring, const struct stored_file *stored,
                          struct error *error)
{
    const char *name = stored->name.text;
    size_t cut_bytes = stored->contents.size - stored->kept_bytes;
    if (stored->kept_bytes == 0) {
        restoring->say("stream '%s': removing %s, which is of no use", restoring->name, name);
        return unlinkat(restoring->folder, name, 0) == 0 && fsync(restoring->folder) == 0
                   ? STATUS_OK
                   : refuse("remove", name, error);
    }
    if (cut_bytes > 0 && !is_copy_file(stored)) {
        restoring->say("stream '%s': cutting a torn tail of %zu bytes from %s", restoring->name,
                       cut_bytes, name);
    }
    int file = openat(restoring->folder, name, O_WRONLY | O_CLOEXEC);
    if (file < 0) {
        return refuse("open", name, error);
    }
    bool is_settled = (cut_bytes == 0 || ftruncate(file, (off_t)stored->kept_bytes) == 0) &&
                      fdatasync(file) == 0 && fsync(restoring->folder) == 0;
    enum status status = is_settled ? STATUS_OK : refuse("write", name, error);
    close(file);
    return status;
}

static void restore_stream(const struct folder *folder, struct broker *broker,
                           struct restoring *restoring)
{
    struct error error;
    struct dirent **entries = NULL;
    int count = scandirat(folder->streams, restoring->name, &entries, NULL, alphasort);
    if (count < 0 && errno == ENOTDIR) {
        return;
    }
    enum status status = count < 0 ? refuse("list", restoring->name, &error) : STATUS_OK;
    restoring->folder = openat(folder->streams, restoring->name, O_RDONLY | O_CLOEXEC);
    for (int i = 0; i < count; i++) {
        status = status == STATUS_OK ? map_file(restoring, entries[i]->d_name, &error) : status;
        free(entries[i]);
    }
    free(entries);
    if (status == STATUS_OK) {
        broker_restore(broker, restoring->name, restoring->files.items, restoring->files.count);
    }
    /* A copy must lose its id before it loses anything that the id vouches for. */
    for (size_t i = 0; i < restoring->files.count; i++) {
        const struct stored_file *file = &restoring->files.items[i];
        if (status == STATUS_OK && file->must_settle && is_copy_file(file)) {
            status = settle(restoring, file, &error);
        }
    }
    for (size_t i = 0; i < restoring->files.count; i++) {
        const struct stored_file *file = &restoring->files.items[i];
        if (file->contents.size > 0) {
            munmap((void *)file->contents.data, file->contents.size);
        }
        if (status == STATUS_OK && file->must_settle && !is_copy_file(file)) {
            status = settle(restoring, file, &error);
        }
    }
    ARRAY_RELEASE(&restoring->files);
    close(restoring->folder);
    if (status != STATUS_OK) {
        broker_stop_stream(broker, restoring->name, &error);
    }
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
