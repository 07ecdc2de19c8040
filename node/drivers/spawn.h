/* Starts other programs, without a shell, and makes the environment that tells a new node who it
 * works for and with what settings. */
#pragma once

#include <sys/types.h>

#include "node/settings.h"
#include "proto/base/array.h"

struct environment {
    ARRAY(char *) variables; /* NAME=VALUE, and then NULL. */
};

/* This process's variables, less those of seulad's settings, which were meant for us. In their
 * place are the settings that are inherited, and without etcd `parent` as SEULA_JOIN. */
struct environment environment_for_nodes(const struct settings *settings,
                                         const struct address *parent);

void environment_set(struct environment *environment, const char *name, const char *value);
void environment_release(struct environment *environment);

/* The program leads a new session, so that a terminal's signals miss it and its process group has
 * its id. It has no input, every signal as usual, and no descriptors but the two that it is given,
 * of which -1 stands for ours. Returns 0 or an errno. */
int spawn(const char *path, const char *const *words, const struct environment *environment,
          int output, int messages, pid_t *pid);

struct ending {
    char text[64];
};

/* "exited with 1", say, for a status of waitpid. */
struct ending ending_of(int status);
