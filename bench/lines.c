#include "bench/lines.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static struct bytes trimmed(struct bytes line)
{
    struct bytes mark = bytes_from_text("\xef\xbb\xbf");
    line = bytes_after(line, bytes_starts_with(line, mark) ? mark.size : 0);
    while (line.size > 0 && isspace(line.data[line.size - 1])) {
        line.size--;
    }
    return line;
}

static enum status take_all(FILE *file, const char *path, line_taker *take, void *context,
                            struct error *error)
{
    enum status status = STATUS_OK;
    char *text = NULL;
    size_t capacity = 0;
    size_t number = 0;
    bool is_empty = true;
    for (ssize_t size; status == STATUS_OK && (size = getline(&text, &capacity, file)) >= 0;) {
        struct bytes line = trimmed(bytes_of(text, (size_t)size));
        number++;
        is_empty &= line.size == 0;
        status = line.size == 0 ? STATUS_OK : take(context, line, error);
    }
    if (status != STATUS_OK) {
        error_prefix(error, "%s:%zu: ", path, number);
    } else if (!feof(file)) {
        status = FAIL(error, STATUS_INVALID, "cannot read %s: %s", path, strerror(errno));
    } else if (is_empty) {
        status = FAIL(error, STATUS_INVALID, "%s is empty", path);
    }
    free(text);
    return status;
}

enum status lines_read(const char *folder, const char *name, line_taker *take, void *context,
                       struct error *error)
{
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0) {
        return FAIL_NO_MEMORY(error);
    }
    enum status status;
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        status = FAIL(error, STATUS_INVALID, "cannot open %s: %s", path, strerror(errno));
    } else {
        status = take_all(file, path, take, context, error);
        fclose(file);
    }
    free(path);
    return status;
}
