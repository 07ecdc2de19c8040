#include "client/cli/arguments.h"

#include <getopt.h>
#include <string.h>

#include "proto/base/must.h"

enum {
    FOUND_WORD = 1, /* From getopt_long, when its letters start with '-'. */
    FOUND_FLAG = 256
};

typedef ARRAY(struct option) option_table;

static void add_options(option_table *table, const struct flag *flags)
{
    for (const struct flag *flag = flags; flag != NULL && flag->name != NULL; flag++) {
        int takes = flag->value != NULL ? required_argument : no_argument;
        MUST(ARRAY_PUSH(table, (struct option){flag->name, takes, NULL, FOUND_FLAG}));
    }
}

/* Flags may come before the command, so the parser has to know those of every command. */
static option_table all_options(void)
{
    option_table table = {0};
    add_options(&table, common_flags);
    for (const struct command *const *command = commands; *command != NULL; command++) {
        for (size_t list = 0; list < COMMAND_FLAG_LISTS; list++) {
            add_options(&table, (*command)->flags[list]);
        }
    }
    MUST(ARRAY_PUSH(&table, (struct option){0}));
    return table;
}

static enum status refuse_option(int found, const char *text, struct error *error)
{
    if (found == ':') {
        return FAIL(error, STATUS_INVALID, "%s needs a value", text);
    }
    if (optopt == FOUND_FLAG) {
        return FAIL(error, STATUS_INVALID, "%.*s takes no value", (int)strcspn(text, "="), text);
    }
    return FAIL(error, STATUS_INVALID, "there is no option '%s'%s", text,
                text[1] == '-' ? "" : "; put -- before a filter or name that starts with '-'");
}

/* Goes on after a wrong option, so that the command is still found. */
static enum status split(struct arguments *arguments, int argc, char **argv, struct error *error)
{
    option_table table = all_options();
    enum status status = STATUS_OK;
    int found = 0;
    int row = 0;
    for (int at = optind; (found = getopt_long(argc, argv, "-:h", table.items, &row)) != -1;
         at = optind) {
        if (found == FOUND_WORD) {
            MUST(ARRAY_PUSH(&arguments->words, optarg));
        } else if (found == FOUND_FLAG || found == 'h') {
            const char *name = found == 'h' ? "help" : table.items[row].name;
            MUST(ARRAY_PUSH(&arguments->flags, (struct given_flag){name, optarg ? optarg : ""}));
        } else if (status == STATUS_OK) {
            status = refuse_option(found, argv[at], error);
        }
    }
    for (int at = optind; at < argc; at++) {
        MUST(ARRAY_PUSH(&arguments->words, argv[at]));
    }
    ARRAY_RELEASE(&table);
    return status;
}

/* Removes the first word if it is this one. */
static bool take_word(struct arguments *arguments, const char *word)
{
    const char **words = arguments->words.items;
    if (arguments->words.count == 0 || strcmp(words[0], word) != 0) {
        return false;
    }
    arguments->words.count--;
    memmove(words, words + 1, arguments->words.count * sizeof *words);
    return true;
}

static void take_command(struct arguments *arguments)
{
    for (const struct command *const *each = commands; *each != NULL; each++) {
        const struct command *command = *each;
        if (arguments->group == NULL && take_word(arguments, command->name)) {
            arguments->group = command->name;
        }
        if (arguments->group != NULL && strcmp(arguments->group, command->name) == 0 &&
            (command->verb == NULL || take_word(arguments, command->verb))) {
            arguments->command = command;
            return;
        }
    }
}

static enum status check_against_command(const struct arguments *arguments, struct error *error)
{
    const struct command *command = arguments->command;
    if (command == NULL) {
        return FAIL(error, STATUS_INVALID, "a command is needed");
    }
    for (size_t i = 0; i < arguments->flags.count; i++) {
        const char *name = arguments->flags.items[i].name;
        bool known = flags_contain(common_flags, name);
        for (size_t list = 0; list < COMMAND_FLAG_LISTS; list++) {
            known = known || flags_contain(command->flags[list], name);
        }
        if (!known) {
            return FAIL(error, STATUS_INVALID, "this command has no option '--%s'", name);
        }
    }
    if (arguments->words.count < command->words_min) {
        const char *word = command->words;
        for (size_t given = 0; given < arguments->words.count; given++) {
            word += strcspn(word, " ") + 1;
        }
        return FAIL(error, STATUS_INVALID, "a %.*s is needed", (int)strcspn(word, " "), word);
    }
    if (arguments->words.count > command->words_max) {
        return FAIL(error, STATUS_INVALID, "'%s' is one word too many",
                    arguments->words.items[command->words_max]);
    }
    return STATUS_OK;
}

enum status arguments_parse(struct arguments *arguments, int argc, char **argv, struct error *error)
{
    enum status status = split(arguments, argc, argv, error);
    arguments->wants_help = take_word(arguments, "help") || arguments_has(arguments, "help");
    arguments->wants_version = arguments_has(arguments, "version");
    take_command(arguments);
    if (arguments->command == NULL && arguments->words.count > 0) {
        return FAIL(error, STATUS_INVALID, "there is no command '%s'", arguments->words.items[0]);
    }
    if (status != STATUS_OK || arguments->wants_help || arguments->wants_version) {
        return status;
    }
    return check_against_command(arguments, error);
}

void arguments_release(struct arguments *arguments)
{
    ARRAY_RELEASE(&arguments->words);
    ARRAY_RELEASE(&arguments->flags);
}

const char *arguments_value(const struct arguments *arguments, const char *name)
{
    for (size_t i = arguments->flags.count; i > 0; i--) {
        if (strcmp(arguments->flags.items[i - 1].name, name) == 0) {
            return arguments->flags.items[i - 1].value;
        }
    }
    return NULL;
}

bool flags_contain(const struct flag *flags, const char *name)
{
    for (const struct flag *flag = flags; flag != NULL && flag->name != NULL; flag++) {
        if (strcmp(flag->name, name) == 0) {
            return true;
        }
    }
    return false;
}
