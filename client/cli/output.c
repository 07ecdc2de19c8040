#include "client/cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum status output_write(struct buffer *text, struct error *error)
{
    enum status status = text->failed ? FAIL_NO_MEMORY(error) : STATUS_OK;
    struct bytes rest = buffer_bytes(text);
    while (status == STATUS_OK && rest.size > 0) {
        ssize_t written = write(STDOUT_FILENO, rest.data, rest.size);
        if (written >= 0) {
            rest = bytes_after(rest, (size_t)written);
        } else if (errno == EPIPE) {
            status = STATUS_END;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            status = FAIL(error, STATUS_SYSTEM, "cannot write the output: %s", strerror(errno));
        }
    }
    buffer_clear(text);
    return status;
}

enum status output_create(const char *path, unsigned mode, int *file, struct error *error)
{
    *file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (*file >= 0) {
        return STATUS_OK;
    }
    return errno == EEXIST
               ? FAIL(error, STATUS_CONFLICT, "%s exists; remove it, or give another name", path)
               : FAIL(error, STATUS_SYSTEM, "cannot make %s: %s", path, strerror(errno));
}

enum status output_check_stem(const char *stem, struct error *error)
{
    return basename(stem)[0] == '\0'
               ? FAIL(error, STATUS_INVALID, "'%s' is no name for a file", stem)
               : STATUS_OK;
}
