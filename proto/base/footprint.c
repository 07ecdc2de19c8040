#include "proto/base/footprint.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct footprint footprint_of(int pid)
{
    struct footprint footprint = {0};
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/statm", pid);
    FILE *file = fopen(text, "re");
    if (file == NULL) {
        return footprint;
    }
    if (fgets(text, sizeof text, file) != NULL) {
        uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
        char *rest;
        footprint.virtual_bytes = strtoull(text, &rest, 10) * page_bytes;
        footprint.resident_bytes = strtoull(rest, NULL, 10) * page_bytes;
    }
    fclose(file);
    return footprint;
}
