#include "client/cli/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/interrupt.h"
#include "client/cli/report.h"

#define SILENCE_S 0.25

static bool is_stdin(const char *path)
{
    return strcmp(path, "-") == 0;
}

static const char *name_of(const char *path)
{
    return is_stdin(path) ? "stdin" : path;
}

static enum status refuse(const char *name, int cause, struct error *error)
{
    return FAIL(error, STATUS_INVALID, "cannot read %s: %s", name, strerror(cause));
}

enum status source_check(const char *path, uint64_t *size_bytes, struct error *error)
{
    struct stat facts;
    if (is_stdin(path) ? fstat(STDIN_FILENO, &facts) != 0
                       : stat(path, &facts) != 0 || access(path, R_OK) != 0) {
        return refuse(name_of(path), errno, error);
    }
    *size_bytes = S_ISREG(facts.st_mode) ? (uint64_t)facts.st_size : 0;
    return S_ISDIR(facts.st_mode) ? refuse(name_of(path), EISDIR, error) : STATUS_OK;
}

enum status source_open(struct source *source, const char *path, struct error *error)
{
    uint64_t size_bytes = 0;
    enum status status = source_check(path, &size_bytes, error);
    if (status != STATUS_OK) {
        return status;
    }
    source->name = name_of(path);
    source->fd = is_stdin(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (source->fd < 0) {
        return refuse(source->name, errno, error);
    }
    source->is_regular = size_bytes > 0;
    source->is_terminal = isatty(source->fd);
    if (source->is_terminal) {
        report("reading from the terminal; Ctrl-D ends it");
    }
    return STATUS_OK;
}

void source_close(struct source *source)
{
    close(source->fd);
}

enum status source_read(struct source *source, struct bytes *chunk, struct error *error)
{
    *chunk = bytes_of(source->chunk, 0);
    if (!source->is_regular && interrupt_wait(source->fd, -1, SILENCE_S) != WOKEN_BY_INPUT) {
        return STATUS_OK;
    }
    ssize_t size = read(source->fd, source->chunk, sizeof source->chunk);
    if (size < 0 && errno != EINTR && errno != EAGAIN) {
        return FAIL(error, STATUS_SYSTEM, "cannot read %s: %s", source->name, strerror(errno));
    }
    chunk->size = (size_t)MAX(size, 0);
    return size == 0 ? STATUS_END : STATUS_OK;
}
