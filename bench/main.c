#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "bench/command.h"

enum {
    EXIT_FAILED = 1,
    EXIT_WRONG_CALL = 2
};

static const struct command *const commands[] = {
    &run_command,   &peers_command,    &papers_command, &workload_command,
    &match_command, &cluster_command,  &steady_command, &flood_command,
    &group_command, &lockstep_command, &crowd_command,  &elastic_command};

static void print_help_of(const struct command *command, FILE *out)
{
    struct buffer options = {0};
    if (command->describe_options != NULL) {
        command->describe_options(&options);
    }
    fprintf(out, "usage: seula-bench %s %s\n\n%s%s", command->name, command->usage, command->help,
            buffer_text(&options));
    buffer_release(&options);
}

static void print_help(FILE *out)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        fputs(i > 0 ? "\n" : "", out);
        print_help_of(commands[i], out);
    }
}

static bool asks_for_help(int count, char **arguments)
{
    for (int i = 1; i < count && strcmp(arguments[i], "--") != 0; i++) {
        if (strcmp(arguments[i], "--help") == 0 || strcmp(arguments[i], "-h") == 0) {
            return true;
        }
    }
    return false;
}

static int run(const struct command *command, int count, char **arguments)
{
    struct error error;
    enum status status = command->run(count, arguments, &error);
    if (status == STATUS_OK && fflush(stdout) != 0) {
        status = FAIL(&error, STATUS_SYSTEM, "cannot write the result");
    }
    if (status == STATUS_OK) {
        return 0;
    }
    fprintf(stderr, "seula-bench %s: %s\n", command->name, error.message);
    return status == STATUS_INVALID || status == STATUS_LIMIT ? EXIT_WRONG_CALL : EXIT_FAILED;
}

int main(int count, char **arguments)
{
    bool wants_help = asks_for_help(count, arguments);
    for (size_t i = 0; count > 1 && i < COUNT_OF(commands); i++) {
        if (strcmp(arguments[1], commands[i]->name) != 0) {
            continue;
        }
        if (!wants_help) {
            return run(commands[i], count - 1, arguments + 1);
        }
        print_help_of(commands[i], stdout);
        return 0;
    }
    if (wants_help) {
        print_help(stdout);
        return 0;
    }
    if (count > 1) {
        fprintf(stderr, "seula-bench: there is no command \"%s\"\n", arguments[1]);
    }
    print_help(stderr);
    return EXIT_WRONG_CALL;
}
