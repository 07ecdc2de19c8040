#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "bench/command.h"

enum {
    EXIT_FAILED = 1,
    EXIT_WRONG_CALL = 2
};

static const struct command *const commands[] = {
    &match_command, &cluster_command,  &steady_command, &flood_command,
    &group_command, &lockstep_command, &crowd_command};

static void print_help(FILE *out)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        fprintf(out, "%susage: seula-bench %s %s\n\n%s", i > 0 ? "\n" : "", commands[i]->name,
                commands[i]->usage, commands[i]->help);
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
    if (asks_for_help(count, arguments)) {
        print_help(stdout);
        return 0;
    }
    for (size_t i = 0; count > 1 && i < COUNT_OF(commands); i++) {
        if (strcmp(arguments[1], commands[i]->name) == 0) {
            return run(commands[i], count - 1, arguments + 1);
        }
    }
    if (count > 1) {
        fprintf(stderr, "seula-bench: there is no command \"%s\"\n", arguments[1]);
    }
    print_help(stderr);
    return EXIT_WRONG_CALL;
}
