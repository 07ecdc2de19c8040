#include "node/disk/sealed.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "broker/disk.h"
#include "proto/base/hash.h"
#include "proto/base/must.h"

enum {
    VERSION = 1,
    AT_VERSION = 8,
    AT_CONTENT = AT_VERSION + 4,
    HASH_BYTES = 8,
    SEAL_BYTES = AT_CONTENT + HASH_BYTES
};

static enum status refuse(const char *verb, const struct sealed_file *file, int code,
                          struct error *error)
{
    return FAIL(error, STATUS_SYSTEM, "cannot %s the file '%s' in the data folder: %s", verb,
                file->name, strerror(code));
}

static enum status unseal(const struct sealed_file *file, struct buffer *whole, struct error *error)
{
    const uint8_t *data = whole->data;
    bool has_magic = whole->size >= SEAL_BYTES && memcmp(data, file->magic, AT_VERSION) == 0;
    if (has_magic && load_u32(data + AT_VERSION) > VERSION) {
        return FAIL(error, STATUS_DAMAGED,
                    "the data folder's file '%s' is from a later version of seulad", file->name);
    }
    size_t size = whole->size - SEAL_BYTES;
    if (!has_magic || size < file->least_bytes || size > file->most_bytes ||
        load_u64(data + AT_CONTENT + size) != hash_bytes(bytes_of(data, AT_CONTENT + size), 0)) {
        return FAIL(error, STATUS_DAMAGED, "the data folder's file '%s' is damaged", file->name);
    }
    memmove(whole->data, data + AT_CONTENT, size);
    whole->size = size;
    return STATUS_OK;
}

enum status sealed_read(const struct folder *folder, const struct sealed_file *file,
                        struct buffer *content, struct error *error)
{
    int descriptor = openat(folder->root, file->name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return errno == ENOENT ? STATUS_OK : refuse("open", file, errno, error);
    }
    size_t room = SEAL_BYTES + file->most_bytes + 1;
    ssize_t size = read(descriptor, must_have(buffer_reserve(content, room)), room);
    int code = errno;
    close(descriptor);
    if (size < 0) {
        return refuse("read", file, code, error);
    }
    content->size = (size_t)size;
    return unseal(file, content, error);
}

/* Returns 0 or an errno. */
static int replace(const struct folder *folder, const char *name, struct bytes whole)
{
    char draft[FILE_NAME_BYTES + sizeof DRAFT_SUFFIX];
    snprintf(draft, sizeof draft, "%s" DRAFT_SUFFIX, name);
    int file = openat(folder->root, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0) {
        return errno;
    }
    errno = ENOSPC; /* For a short write. */
    bool is_done = write(file, whole.data, whole.size) == (ssize_t)whole.size && fsync(file) == 0 &&
                   renameat(folder->root, draft, folder->root, name) == 0 &&
                   fsync(folder->root) == 0;
    int code = is_done ? 0 : errno;
    close(file);
    return code;
}

enum status sealed_write(struct folder *folder, const struct sealed_file *file,
                         struct bytes content, struct error *error)
{
    if (content.size > file->most_bytes) {
        return refuse("write", file, EFBIG, error);
    }
    size_t at_hash = AT_CONTENT + content.size;
    uint8_t *data = must_allocate(at_hash + HASH_BYTES);
    memcpy(data, file->magic, AT_VERSION);
    store_u32(data + AT_VERSION, VERSION);
    if (content.size > 0) {
        memcpy(data + AT_CONTENT, content.data, content.size);
    }
    store_u64(data + at_hash, hash_bytes(bytes_of(data, at_hash), 0));
    struct bytes whole = bytes_of(data, at_hash + HASH_BYTES);
    int code = replace(folder, file->name, whole);
    if (code == ENOSPC || code == EDQUOT) {
        folder_release_reserve(folder);
        code = replace(folder, file->name, whole);
    }
    free(data);
    return code == 0 ? STATUS_OK : refuse("write", file, code, error);
}
