#include "proto/base/must.h"

#include <stdio.h>
#include <stdlib.h>

void must_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: internal error, or out of memory: %s\n", file, line, condition);
    abort();
}

void *must_have(void *pointer)
{
    if (pointer == NULL) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return pointer;
}

void *must_allocate(size_t size)
{
    return must_have(calloc(1, size > 0 ? size : 1));
}
