/* What `seula` says of itself: about one command, or else about the commands whose first word is
 * `group`, or about them all if that is NULL too. */
#pragma once

#include "client/cli/command.h"
#include "proto/base/buffer.h"

/* The text of --help. */
void help_write(struct buffer *out, const char *group, const struct command *command);

/* A short reminder on stderr, after a wrong call. */
void help_report_usage(const char *group, const struct command *command);
