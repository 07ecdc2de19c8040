#include "node/disk/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "broker/disk.h"
#include "proto/base/hash.h"

#define MAGIC "SEULACLU"
#define DRAFT_NAME IDENTITY_FILE_NAME DRAFT_SUFFIX

enum {
    VERSION = 1,
    AT_VERSION = sizeof MAGIC - 1,
    AT_DISK = AT_VERSION + 4,
    AT_CLUSTER = AT_DISK + 8,
    AT_HASH = AT_CLUSTER + 8,
    FILE_BYTES = AT_HASH + 8
};

static enum status refuse(const char *verb, int code, struct error *error)
{
    return FAIL(error, STATUS_SYSTEM,
                "cannot %s the file '" IDENTITY_FILE_NAME "' in the data folder: %s", verb,
                strerror(code));
}

enum status identity_read(const struct folder *folder, struct identity *identity,
                          struct error *error)
{
    *identity = (struct identity){0};
    int file = openat(folder->root, IDENTITY_FILE_NAME, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return errno == ENOENT ? STATUS_OK : refuse("open", errno, error);
    }
    uint8_t data[FILE_BYTES + 1] = {0};
    ssize_t size = read(file, data, sizeof data);
    int code = errno;
    close(file);
    if (size < 0) {
        return refuse("read", code, error);
    }
    bool has_magic = memcmp(data, MAGIC, AT_VERSION) == 0;
    if (has_magic && load_u32(data + AT_VERSION) > VERSION) {
        return FAIL(error, STATUS_DAMAGED,
                    "the data folder's file '" IDENTITY_FILE_NAME
                    "' is from a later version of seulad");
    }
    if (!has_magic || size != FILE_BYTES ||
        load_u64(data + AT_HASH) != hash_bytes(bytes_of(data, AT_HASH), 0)) {
        return FAIL(error, STATUS_DAMAGED,
                    "the data folder's file '" IDENTITY_FILE_NAME "' is damaged");
    }
    *identity = (struct identity){load_u64(data + AT_DISK), load_u64(data + AT_CLUSTER)};
    return STATUS_OK;
}

/* Returns 0 or an errno. */
static int replace(const struct folder *folder, const uint8_t *data)
{
    int file = openat(folder->root, DRAFT_NAME, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0) {
        return errno;
    }
    errno = ENOSPC; /* For a short write. */
    bool is_done = write(file, data, FILE_BYTES) == FILE_BYTES && fsync(file) == 0 &&
                   renameat(folder->root, DRAFT_NAME, folder->root, IDENTITY_FILE_NAME) == 0 &&
                   fsync(folder->root) == 0;
    int code = is_done ? 0 : errno;
    close(file);
    return code;
}

enum status identity_write(struct folder *folder, const struct identity *identity,
                           struct error *error)
{
    uint8_t data[FILE_BYTES] = MAGIC;
    store_u32(data + AT_VERSION, VERSION);
    store_u64(data + AT_DISK, identity->disk);
    store_u64(data + AT_CLUSTER, identity->cluster);
    store_u64(data + AT_HASH, hash_bytes(bytes_of(data, AT_HASH), 0));
    int code = replace(folder, data);
    if (code == ENOSPC || code == EDQUOT) {
        folder_release_reserve(folder);
        code = replace(folder, data);
    }
    return code == 0 ? STATUS_OK : refuse("write", code, error);
}
