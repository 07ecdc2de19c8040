/* Tells whether a file has been written or replaced, without reading it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

/* All zeros for a file that is not there. */
struct stamp {
    uint64_t parts[4];
};

static inline struct stamp stamp_of(const char *path)
{
    struct stat facts;
    return stat(path, &facts) != 0
               ? (struct stamp){0}
               : (struct stamp){{facts.st_ino, (uint64_t)facts.st_size,
                                 (uint64_t)facts.st_ctim.tv_sec, (uint64_t)facts.st_ctim.tv_nsec}};
}

static inline bool stamp_equals(struct stamp one, struct stamp other)
{
    return memcmp(&one, &other, sizeof one) == 0;
}
