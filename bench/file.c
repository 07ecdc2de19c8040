#include "bench/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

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
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0) {
        return FAIL_NO_MEMORY(error);
    }
    struct buffer text = {0};
    enum status status = load(path, &text, error);
    if (status == STATUS_OK) {
        status = take(context, path, buffer_bytes(&text), error);
    }
    buffer_release(&text);
    free(path);
    return status;
}
