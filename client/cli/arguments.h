/* The command line: a command, its words, and flags, which may come anywhere before a `--`. */
#pragma once

#include "client/cli/command.h"
#include "proto/base/array.h"

struct given_flag {
    const char *name;
    const char *value; /* "" for a flag that takes none. */
};

/* A zeroed struct is empty. Its strings are those of argv. */
struct arguments {
    const char *group;             /* The command's first word, or NULL if that is not known. */
    const struct command *command; /* NULL if it is not known. */
    ARRAY(const char *) words;     /* Those after the command. */
    ARRAY(struct given_flag) flags;
    bool wants_help;
    bool wants_version;
};

/* On success, either help or the version is wanted, or there is a command and the rest suits it.
 * After a failure, `group` and `command` are still set as far as they are known. */
MUST_USE enum status arguments_parse(struct arguments *arguments, int argc, char **argv,
                                     struct error *error);
void arguments_release(struct arguments *arguments);

/* The last value given for the flag, or NULL. */
const char *arguments_value(const struct arguments *arguments, const char *name);

static inline bool arguments_has(const struct arguments *arguments, const char *name)
{
    return arguments_value(arguments, name) != NULL;
}

/* Whether `flags`, which may be NULL, has this name. */
bool flags_contain(const struct flag *flags, const char *name);
