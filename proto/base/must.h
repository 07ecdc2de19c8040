/* Ending the process, for our own bugs and for a server that is out of memory.
 *
 * Programs and server cores only: nothing that libseula links may include this. */
#pragma once

#include <stddef.h>

/* If a program sets this, it gets the message that would go to stderr. */
extern void (*must_last_words)(const char *text);

_Noreturn void must_fail(const char *file, int line, const char *condition);

/* Evaluated in every build, so the condition may do work: `MUST(map_put(...))`. */
#define MUST(condition) ((condition) ? (void)0 : must_fail(__FILE__, __LINE__, #condition))

/* Returns `pointer`, the result of an allocation, unless it is NULL. */
__attribute__((returns_nonnull)) void *must_have(void *pointer);

/* Zeroed memory. */
__attribute__((returns_nonnull, malloc)) void *must_allocate(size_t size);
