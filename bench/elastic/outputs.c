#include "bench/elastic/outputs.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return other != NULL && stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static enum status open_one(struct outputs *outputs, size_t output, struct error *error)
{
    const char *const *paths = outputs->options->paths;
    const char *path = paths[output];
    if (is_same_file(path, outputs->options->trace.name)) {
        return FAIL(error, STATUS_INVALID, "%s is the trace; write to another file", path);
    }
    for (size_t earlier = 0; earlier < output; earlier++) {
        if (is_same_file(path, paths[earlier])) {
            return FAIL(error, STATUS_INVALID, "%s is given for two outputs; name a file for each",
                        path);
        }
    }
    outputs->files[output] = fopen(path, "ae");
    return outputs->files[output] == NULL
               ? FAIL(error, STATUS_INVALID, "cannot write %s: %s", path, strerror(errno))
               : STATUS_OK;
}

enum status outputs_open(struct outputs *outputs, const struct options *options,
                         struct error *error)
{
    outputs->options = options;
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < OUTPUT_COUNT; i++) {
        status = options->paths[i] != NULL ? open_one(outputs, i, error) : STATUS_OK;
    }
    return status;
}

FILE *outputs_begin(struct outputs *outputs, enum output output)
{
    FILE *file = outputs->files[output];
    if (file != NULL && ftruncate(fileno(file), 0) != 0 && errno != EINVAL) { /* As of a pipe. */
        fprintf(stderr, "seula-bench elastic: cannot empty %s, so it is added to: %s\n",
                outputs->options->paths[output], strerror(errno));
    }
    return file;
}

enum status outputs_close(struct outputs *outputs, enum status status, struct error *error)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        FILE *file = outputs->files[i];
        bool has_failed = file != NULL && ferror(file) != 0;
        has_failed |= file != NULL && fclose(file) != 0;
        if (has_failed && status == STATUS_OK) {
            status = FAIL(error, STATUS_SYSTEM, "cannot write %s: %s", outputs->options->paths[i],
                          strerror(errno));
        }
    }
    return status;
}
