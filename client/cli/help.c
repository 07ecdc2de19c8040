#include "client/cli/help.h"

#include <stdio.h>

enum {
    LEFT_COLUMN = 33
};

/* Ends a row whose left column began at `start`. */
static void end_row(struct buffer *out, size_t start, const char *right)
{
    int padding = LEFT_COLUMN - (int)(out->size - start);
    buffer_print(out, "%*s%s\n", MAX(padding, 1), "", right);
}

static void write_if_any(struct buffer *out, const char *word)
{
    if (word != NULL && word[0] != '\0') {
        buffer_print(out, " %s", word);
    }
}

static void write_call(struct buffer *out, const struct command *command)
{
    buffer_append_text(out, command->name);
    write_if_any(out, command->verb);
    write_if_any(out, command->words);
}

static void write_flags(struct buffer *out, const struct flag *flags)
{
    for (const struct flag *flag = flags; flag != NULL && flag->name != NULL; flag++) {
        size_t start = out->size;
        buffer_print(out, "  --%s", flag->name);
        write_if_any(out, flag->value);
        end_row(out, start, flag->help);
    }
}

static void write_usage(struct buffer *out, const char *group, const struct command *command)
{
    if (command != NULL) {
        buffer_append_text(out, "Usage: seula ");
        write_call(out, command);
        buffer_append_text(out, " [OPTION...]\n");
        return;
    }
    buffer_append_text(out, "Usage: seula COMMAND [OPTION...]\n\nCommands:\n");
    for (const struct command *const *each = commands; *each != NULL; each++) {
        if (group == NULL || strcmp(group, (*each)->name) == 0) {
            size_t start = out->size;
            buffer_append_text(out, "  ");
            write_call(out, *each);
            end_row(out, start, (*each)->summary);
        }
    }
}

void help_write(struct buffer *out, const char *group, const struct command *command)
{
    write_usage(out, group, command);
    if (command == NULL) {
        buffer_append_text(out, "\n'seula COMMAND --help' says more about one.\n");
    } else {
        buffer_print(out, "\n%s.\n%s", command->summary, command->details ? command->details : "");
    }
    buffer_append_text(out, "\nOptions, which may come anywhere before a --:\n");
    for (size_t list = 0; command != NULL && list < COMMAND_FLAG_LISTS; list++) {
        write_flags(out, command->flags[list]);
    }
    write_flags(out, common_flags);
    buffer_append_text(out, "\nExit codes: 0 success, 1 failure, 2 a wrong call, bad filter or bad "
                            "input, 3 --timeout passed.\n");
}

void help_report_usage(const char *group, const struct command *command)
{
    struct buffer text = {0};
    write_usage(&text, group, command);
    fprintf(stderr, "%sAdd --help for more.\n", buffer_text(&text));
    buffer_release(&text);
}
