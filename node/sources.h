/* Fills in the settings from their sources: defaults, the config file, variables and flags. */
#pragma once

#include "node/settings.h"

enum {
    PROBLEMS_MAX = 20
};

/* Where a setting got its value. */
struct origin {
    struct setting setting;
    enum {
        ORIGIN_FILE,
        ORIGIN_VARIABLE,
        ORIGIN_FLAG
    } kind;
    int line;
};

struct sources {
    struct settings *settings;
    ARRAY(struct origin) origins;        /* One for each setting that was given. */
    struct error problems[PROBLEMS_MAX]; /* The first ones. */
    size_t problem_count;
};

/* Takes a zeroed `sources`. It goes on past a problem, so that all can be told at once, and in the
 * log format that was asked for. Each names its flag, its variable, or its file and line. */
void sources_read(struct sources *sources, char **argv, struct settings *settings);
void sources_release(struct sources *sources);

/* Adds a problem that was found later. If its message names settings, as --NAME or by beginning
 * with NAME, it is given the lines or the variables that set them. */
void sources_blame(struct sources *sources, const struct error *problem);

/* For the readers of the sources. */
void sources_note(struct sources *sources, struct origin origin);
void sources_complain(struct sources *sources, const struct error *problem);
