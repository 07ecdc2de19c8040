/* The commands of `seula`. Each describes itself once, for the parser and for --help. */
#pragma once

#include <limits.h>

#include "proto/base/status.h"

struct arguments;

/* A list of flags ends with one that has no name. A name takes a value in every command or none. */
struct flag {
    const char *name;
    const char *value; /* What its value is called in --help, or NULL if it takes none. */
    const char *help;
};

enum {
    COMMAND_FLAG_LISTS = 2,
    WORDS_UNLIMITED = INT_MAX
};

struct command {
    const char *name;
    const char *verb;  /* The second word of a command such as `stream create`, or NULL. */
    const char *words; /* As in --help: "STREAM [FILE...]". */
    unsigned words_min;
    unsigned words_max;
    const char *summary;
    const char *details;                           /* May be NULL. */
    const struct flag *flags[COMMAND_FLAG_LISTS];  /* Either may be NULL. */
    int (*run)(const struct arguments *arguments); /* Returns the exit code. */
};

extern const struct command pub_command, sub_command, explain_command, status_command,
    stream_create_command, stream_set_command, stream_info_command, stream_list_command,
    stream_delete_command, subscriber_list_command, subscriber_info_command,
    subscriber_delete_command, scale_matchers_command, scale_sequencers_command, scaling_command,
    scaling_history_command, scaling_set_command, scaling_reset_command, node_list_command,
    node_drain_command, keygen_command, token_command;

/* In the order of --help. It ends with NULL. */
extern const struct command *const commands[];

/* The flags that every command takes. */
extern const struct flag common_flags[];
