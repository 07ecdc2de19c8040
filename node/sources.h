/* Fills in the settings from their sources: defaults, the config file, variables and flags. */
#pragma once

#include "node/settings.h"

enum command {
    COMMAND_SERVE,
    COMMAND_HELP,
    COMMAND_VERSION,
    COMMAND_REFERENCE,
};

/* A failure's message names the flag, the variable, or the file and line. */
MUST_USE enum status sources_read(int argc, char **argv, struct settings *settings,
                                  enum command *command, struct error *error);
