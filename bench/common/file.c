#include "bench/common/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "proto/base/must.h"

static char *path_of(const char *folder, const char *name)
{
    char *path;
    MUST(asprintf(&path, "%s%s%s", folder == NULL ? "" : folder, folder == NULL ? "" : "/", name) >=
         0);
    return path;
}

static enum status load(const char *path, struct buffer *text, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return FAIL(error, STATUS_INVALID, "cannot open %s: %s", path, strerror(errno));
    }
    while (!feof(file) && !ferror(file) && !text->failed) {
        char chunk[BUFSIZ];
        buffer_append(text, bytes_of(chunk, fread(chunk, 1, sizeof chunk, file)));
    }
    enum status status = text->failed ? FAIL_NO_MEMORY(error) : STATUS_OK;
    if (ferror(file)) {
        status = FAIL(error, STATUS_INVALID, "cannot read %s: %s", path, strerror(errno));
    }
    fclose(file);
    return status;
}

enum status file_read(const char *folder, const char *name, file_taker *take, void *context,
                      struct error *error)
{
    char *path = path_of(folder, name);
    struct buffer text = {0};
    enum status status = load(path, &text, error);
    if (status == STATUS_OK) {
        status = take(context, path, buffer_bytes(&text), error);
    }
    buffer_release(&text);
    free(path);
    return status;
}

enum status folder_make(const char *folder, struct error *error)
{
    char *path = path_of(folder, "");
    enum status status = STATUS_OK;
    for (char *slash = path; status == STATUS_OK && (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST) {
            status = FAIL(error, STATUS_INVALID, "cannot make %s: %s", path, strerror(errno));
        }
        *slash = '/';
    }
    free(path);
    return *folder == '\0' ? FAIL(error, STATUS_INVALID, "the folder's name is empty") : status;
}

enum status output_open(struct output *output, const char *folder, const char *name,
                        struct error *error)
{
    output->path = path_of(folder, name);
    output->file = fopen(output->path, "we");
    if (output->file != NULL) {
        return STATUS_OK;
    }
    error_set(error, STATUS_INVALID, "cannot write %s: %s", output->path, strerror(errno));
    free(output->path);
    return STATUS_INVALID;
}

enum status output_close(struct output *output, struct error *error)
{
    bool has_failed = ferror(output->file);
    enum status status =
        fclose(output->file) == 0 && !has_failed
            ? STATUS_OK
            : FAIL(error, STATUS_SYSTEM, "cannot write %s: %s", output->path, strerror(errno));
    free(output->path);
    return status;
}

enum status file_write(const char *folder, const char *name, struct bytes text, struct error *error)
{
    struct output output;
    enum status status = output_open(&output, folder, name, error);
    if (status != STATUS_OK) {
        return status;
    }
    fwrite(text.data, 1, text.size, output.file);
    return output_close(&output, error);
}
