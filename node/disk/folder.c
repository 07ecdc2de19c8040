#include "node/disk/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "proto/base/bytes.h"

#define RESERVE_BYTES_MAX (16 * MIB)

enum {
    FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC
};

/* Opens a folder within `parent`. One that has to be made is synced into it. */
static int open_or_make(int parent, const char *name)
{
    if (mkdirat(parent, name, 0777) == 0 && fsync(parent) != 0) {
        return -1;
    }
    int made_errno = errno;
    int folder = openat(parent, name, FOLDER_FLAGS);
    errno = folder < 0 && errno == ENOENT ? made_errno : errno;
    return folder;
}

static int open_or_make_path(const char *path)
{
    int folder = open(path, FOLDER_FLAGS);
    char steps[PATH_MAX];
    if (folder >= 0 || errno != ENOENT) {
        return folder;
    }
    snprintf(steps, sizeof steps, "%s", path);
    folder = open(path[0] == '/' ? "/" : ".", FOLDER_FLAGS);
    for (char *rest = steps, *step; folder >= 0 && (step = strtok_r(rest, "/", &rest)) != NULL;) {
        int parent = folder;
        folder = open_or_make(parent, step);
        close(parent);
    }
    return folder;
}

static enum status refuse(const char *path, struct error *error)
{
    return FAIL(error, STATUS_SYSTEM, "cannot use the data folder '%s': %s", path, strerror(errno));
}

static enum status take_lock(struct folder *folder, const char *path, struct error *error)
{
    if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) {
            return refuse(path, error);
        }
        char holder[16] = "";
        bool is_known = read(folder->lock, holder, sizeof holder - 1) > 0;
        return FAIL(
            error, STATUS_CONFLICT,
            "the data folder '%s' is in use by another seulad (process %.*s); stop that, or "
            "give this one its own with --data",
            path, (int)strspn(holder, "0123456789") + !is_known, is_known ? holder : "?");
    }
    /* Only a courtesy, so a full disk must not stop the start. */
    dprintf(folder->lock, "%-10d\n", getpid());
    return STATUS_OK;
}

static enum status open_parts(struct folder *folder, const char *path, struct error *error)
{
    int root = folder->root;
    folder->lock = openat(root, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    enum status status = folder->lock < 0 ? refuse(path, error) : take_lock(folder, path, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct statvfs disk;
    if ((folder->streams = open_or_make(root, "streams")) < 0 ||
        (folder->reserve = openat(root, "reserve", O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0 ||
        fstatvfs(root, &disk) != 0) {
        return refuse(path, error);
    }
    folder->reserve_bytes = MIN(RESERVE_BYTES_MAX, disk.f_blocks * disk.f_frsize / 16);
    folder_take_reserve(folder, 0);
    return STATUS_OK;
}

enum status folder_open(struct folder *folder, const char *path, struct error *error)
{
    *folder = (struct folder){
        .lock = -1, .streams = -1, .reserve = -1, .mutex = PTHREAD_MUTEX_INITIALIZER};
    folder->root = open_or_make_path(path);
    if (folder->root < 0) {
        return refuse(path, error);
    }
    enum status status = open_parts(folder, path, error);
    if (status != STATUS_OK) {
        folder_close(folder);
    }
    return status;
}

void folder_close(struct folder *folder)
{
    close(folder->reserve);
    close(folder->streams);
    close(folder->lock);
    close(folder->root);
}

static void empty_reserve(struct folder *folder)
{
    folder->held_bytes = ftruncate(folder->reserve, 0) == 0 ? 0 : folder->held_bytes;
}

/* The file's size stays 0, so copies and backups of the folder do not carry it. Where the file
 * system cannot set room aside, there is no reserve to insist on. */
static bool hold(struct folder *folder, size_t size)
{
    if (fallocate(folder->reserve, FALLOC_FL_KEEP_SIZE, 0, (off_t)size) != 0 &&
        (errno == ENOSPC || errno == EDQUOT)) {
        return false;
    }
    folder->held_bytes = size;
    return true;
}

bool folder_take_reserve(struct folder *folder, size_t extra_bytes)
{
    pthread_mutex_lock(&folder->mutex);
    size_t wanted = folder->reserve_bytes + extra_bytes;
    /* A little more, so that a growing snapshot does not make each write ask again. */
    bool has_reserve = folder->held_bytes >= wanted || hold(folder, wanted + extra_bytes / 8);
    if (!has_reserve && folder->held_bytes == 0) {
        empty_reserve(folder);
    }
    pthread_mutex_unlock(&folder->mutex);
    return has_reserve;
}

void folder_release_reserve(struct folder *folder)
{
    pthread_mutex_lock(&folder->mutex);
    empty_reserve(folder);
    pthread_mutex_unlock(&folder->mutex);
}

bool folder_remove(const struct folder *folder, const char *name)
{
    struct dirent **entries;
    int count = scandirat(folder->streams, name, &entries, NULL, NULL);
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", name, entries[i]->d_name);
        unlinkat(folder->streams, path, 0); /* What stays makes the last call fail. */
        free(entries[i]);
    }
    if (count >= 0) {
        free(entries);
    }
    return unlinkat(folder->streams, name, AT_REMOVEDIR) == 0;
}
