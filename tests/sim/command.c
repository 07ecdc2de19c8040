#include "tests/sim/command.h"

#include <stdarg.h>
#include <stdio.h>

#include "proto/base/units.h"
#include "tests/history/words.h"

static uint64_t parse(struct command *command, const char *word,
                      enum status (*parser)(const char *, uint64_t *, struct error *))
{
    uint64_t value = 0;
    struct error error;
    if (parser(word, &value, &error) != STATUS_OK) {
        COMMAND_REFUSE(command, "%s", error.message);
    }
    return value;
}

uint64_t command_parse_count(struct command *command, const char *word)
{
    return parse(command, word, units_parse_count);
}

uint64_t command_parse_size(struct command *command, const char *word)
{
    return parse(command, word, units_parse_size);
}

uint64_t command_parse_duration(struct command *command, const char *word)
{
    return parse(command, word, units_parse_duration);
}

void command_parse_range(struct command *command, char *word, uint64_t *first, uint64_t *last)
{
    *first = command_parse_count(command, strsep(&word, "-"));
    *last = word == NULL ? *first : command_parse_count(command, word);
}

struct process *command_find(struct command *command, const char *label)
{
    struct process *process = world_find(command->world, label);
    if (process == NULL) {
        COMMAND_REFUSE(command, "there is no process '%s'", label);
    }
    return process;
}

struct process *command_take_process(struct command *command)
{
    struct process *process = command_find(command, words_take(&command->rest));
    if (process != NULL && !process->is_alive) {
        COMMAND_REFUSE(command, "%s has ended, with status %s", process->label.text,
                       status_name(process->failure));
        return NULL;
    }
    return process;
}

static void set(struct command *command)
{
    const char *name = words_take(&command->rest);
    struct error error;
    if (command->world->node_count > 0) {
        COMMAND_REFUSE(command, "settings must come first");
    } else if (settings_set(&command->world->settings, name, words_take(&command->rest), &error) !=
               STATUS_OK) {
        COMMAND_REFUSE(command, "%s", error.message);
    }
}

static void wait_a_while(struct command *command)
{
    world_wait(command->world, command_parse_duration(command, words_take(&command->rest)));
}

static void await(struct command *command)
{
    command->awaited = command_find(command, words_take(&command->rest));
}

static void finish(struct command *command)
{
    world_finish(command->world);
}

static const struct verb *find_verb(const char *name)
{
    static const struct verb own_verbs[] = {
        {"set", set},       {"wait", wait_a_while},     {"await", await},
        {"finish", finish}, {"expect", command_expect}, {NULL, NULL},
    };
    const struct verb *const tables[] = {own_verbs, client_verbs, fault_verbs, cluster_verbs,
                                         cloud_verbs};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct verb *verb = tables[i]; verb->name != NULL; verb++) {
            if (strcmp(verb->name, name) == 0) {
                return verb;
            }
        }
    }
    return NULL;
}

static bool cut_ampersand(char *line)
{
    size_t size = strlen(line);
    bool has_one = size >= 2 && strcmp(line + size - 2, " &") == 0;
    line[has_one ? size - 2 : size] = '\0';
    return has_one;
}

static void carry_out(struct world *world, char *line)
{
    bool goes_on = cut_ampersand(line);
    struct command command = {.world = world, .rest = line};
    const char *name = words_take(&command.rest);
    const struct verb *verb = find_verb(name);
    if (verb == NULL) {
        COMMAND_REFUSE(&command, "'%s' is not a command", name);
        return;
    }
    verb->run(&command);
    if (*command.rest != '\0') {
        COMMAND_REFUSE(&command, "'%s' has no place after %s", command.rest, name);
    }
    if (command.awaited != NULL && !goes_on) {
        world_await(world, command.awaited);
    }
}

void command_run(struct world *world, const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    MUST(vasprintf(&line, format, arguments) >= 0);
    va_end(arguments);
    if (strncmp(line, "set ", strlen("set ")) != 0) {
        world_begin(world);
    }
    if (!stage_has_failed(&world->stage)) {
        stage_note(&world->stage, "#", "> %s", line);
        carry_out(world, line);
    }
    free(line);
}
