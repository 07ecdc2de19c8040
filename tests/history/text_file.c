#include "tests/history/text_file.h"

#include <errno.h>
#include <stdio.h>

enum status text_file_read(const char *path, struct buffer *out, struct error *error)
{
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        return FAIL(error, STATUS_SYSTEM, "cannot open %s: %s", path, strerror(errno));
    }
    uint8_t chunk[4096];
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, file)) > 0;) {
        buffer_append(out, bytes_of(chunk, size));
    }
    bool is_whole = !ferror(file) && !out->failed;
    fclose(file);
    return is_whole ? STATUS_OK : FAIL(error, STATUS_SYSTEM, "cannot read %s", path);
}
