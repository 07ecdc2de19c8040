#include "node/pem.h"

#include <errno.h>
#include <stdio.h>

#include "proto/base/must.h"

enum status pem_read(const char *flag, const char *path, struct buffer *text, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return FAIL(error, STATUS_INVALID, "%s: cannot read '%s': %s", flag, path, strerror(errno));
    }
    text->size = fread(must_have(buffer_reserve(text, MIB)), 1, MIB, file);
    fclose(file);
    return strstr(buffer_text(text), "-----BEGIN ") != NULL
               ? STATUS_OK
               : FAIL(error, STATUS_INVALID, "%s: '%s' is not a PEM file", flag, path);
}
