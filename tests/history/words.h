/* Takes a line of a history or of a scenario apart, in place. */
#pragma once

#include <string.h>

/* Cuts off and returns the next word, which is "" at the end. */
static inline char *words_take(char **rest)
{
    char *word = *rest + strspn(*rest, " ");
    char *end = word + strcspn(word, " ");
    *rest = end + strspn(end, " ");
    *end = '\0';
    return word;
}

/* The value of a word "name=value", or NULL if it has another name. */
static inline const char *words_option(const char *word, const char *name)
{
    size_t size = strlen(name);
    return strncmp(word, name, size) == 0 && word[size] == '=' ? word + size + 1 : NULL;
}
