#include "proto/base/must.h"

#include <stdio.h>
#include <stdlib.h>

void (*must_last_words)(const char *text);

static _Noreturn void die(const char *text)
{
    if (must_last_words != NULL) {
        must_last_words(text);
    } else {
        fprintf(stderr, "%s\n", text);
    }
    abort();
}

void must_fail(const char *file, int line, const char *condition)
{
    char text[1024];
    snprintf(text, sizeof text, "%s:%d: internal error, or out of memory: %s", file, line,
             condition);
    die(text);
}

void *must_have(void *pointer)
{
    if (pointer == NULL) {
        die("out of memory");
    }
    return pointer;
}

void *must_allocate(size_t size)
{
    return must_have(calloc(1, size > 0 ? size : 1));
}
