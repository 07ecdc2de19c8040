/* The commands that stand for an application's calls. */
#include <ctype.h>

#include "tests/history/words.h"
#include "tests/sim/command.h"

static bool take_berth(struct command *command, struct berth *berth)
{
    const char *label = words_take(&command->rest);
    if (!isalpha((unsigned char)*label) || world_find(command->world, label) != NULL ||
        strcmp(label, "audit") == 0 || strcmp(label, "dead") == 0) {
        COMMAND_REFUSE(command, "'%s' cannot be a new process's label", label);
        return false;
    }
    *berth = world_berth(command->world, label);
    return true;
}

static void open_publisher(struct command *command)
{
    struct berth berth;
    if (take_berth(command, &berth)) {
        bool has_id = words_option(command->rest, "id") != NULL;
        const char *id = has_id ? words_option(words_take(&command->rest), "id") : "";
        command->awaited = world_add(command->world, writer_new(&berth, id));
    }
}

static void publish(struct command *command)
{
    struct process *process = command_take_process(command);
    if (process == NULL || writer_of(process) == NULL) {
        COMMAND_REFUSE(command, "only a publisher can publish");
        return;
    }
    struct request request = {0};
    uint64_t last;
    command_parse_range(command, words_take(&command->rest), &request.specimen.n, &last);
    for (const char *word, *value; *(word = words_take(&command->rest)) != '\0';) {
        if ((value = words_option(word, "size")) != NULL) {
            request.specimen.payload_bytes = command_parse_size(command, value);
        } else if ((value = words_option(word, "every")) != NULL) {
            request.rest_ms = command_parse_duration(command, value);
        } else {
            COMMAND_REFUSE(command, "'%s' is not an option of publish", word);
        }
    }
    for (; request.specimen.n <= last; request.specimen.n++) {
        writer_ask(writer_of(process), request);
    }
    command->awaited = process;
}

static struct filter_list take_filters(struct command *command)
{
    struct filter_list filters = {0};
    while (*command->rest != '\0') {
        size_t size = strcspn(command->rest, ";");
        MUST(ARRAY_PUSH(&filters.texts, must_have(strndup(command->rest, size))));
        command->rest += size + strspn(command->rest + size, "; ");
    }
    return filters;
}

static void read_bookmark(struct command *command, const char *label,
                          struct subscriber_start *start)
{
    struct process *process = command_find(command, label);
    const struct reader *reader = process == NULL ? NULL : reader_of(process);
    if (reader == NULL || !reader->is_open) {
        COMMAND_REFUSE(command, "%s has no bookmark", label);
        return;
    }
    start->kind = WIRE__START__START_POSITION;
    start->position = reader->position;
    start->incarnation = reader->set.incarnation;
    stage_count(process->stage, HAPPENED_BOOKMARK_USED);
}

static void read_origin(struct command *command, const char *value, struct subscriber_start *start)
{
    if (strcmp(value, "start") == 0) {
        start->kind = WIRE__START__START_FIRST;
    } else if (isdigit((unsigned char)*value)) {
        start->kind = WIRE__START__START_POSITION;
        start->position = command_parse_count(command, value);
    } else if (strcmp(value, "now") != 0) {
        read_bookmark(command, value, start);
    }
}

static void read_option(struct command *command, const char *word, struct reader_options *options)
{
    struct subscriber_start *start = &options->start;
    const char *value;
    if ((value = words_option(word, "from")) != NULL) {
        read_origin(command, value, start);
    } else if ((value = words_option(word, "name")) != NULL) {
        start->name = name_of_bytes(bytes_from_text(value));
    } else if ((value = words_option(word, "key")) != NULL) {
        start->key = name_of_bytes(bytes_from_text(value));
    } else if ((value = words_option(word, "lockstep")) != NULL) {
        start->set = name_of_bytes(bytes_from_text(value));
    } else if ((value = words_option(word, "work")) != NULL) {
        options->work_ms = command_parse_duration(command, value);
        options->is_slow = true;
    } else if ((value = words_option(word, "skips")) != NULL) {
        options->skips = command_parse_count(command, value);
        options->is_slow = true;
    } else if (strcmp(word, "group") == 0) {
        start->is_group = true;
    } else if (strcmp(word, "keep") == 0) {
        start->keeps_filters = true;
    } else {
        COMMAND_REFUSE(command, "'%s' is not an option of a subscriber", word);
    }
}

static void open_subscriber(struct command *command)
{
    struct berth berth;
    if (!take_berth(command, &berth)) {
        return;
    }
    struct reader_options options = {0};
    for (const char *word;
         *(word = words_take(&command->rest)) != '\0' && strcmp(word, "where") != 0;) {
        read_option(command, word, &options);
    }
    command->awaited =
        world_add(command->world, reader_new(&berth, &options, take_filters(command)));
}

/* A subscriber that is free to make a call, which the command then awaits. NULL fails the run. */
static struct reader *take_caller(struct command *command)
{
    struct process *process = command_take_process(command);
    if (process == NULL || reader_of(process) == NULL || process_is_waiting(process)) {
        COMMAND_REFUSE(command, "that takes a subscriber whose last call has returned");
        return NULL;
    }
    command->awaited = process;
    return reader_of(process);
}

static void change(struct command *command, bool removes_all)
{
    struct reader *reader = take_caller(command);
    if (reader != NULL) {
        reader_add(reader, take_filters(command), removes_all);
    }
}

static void add(struct command *command)
{
    change(command, false);
}

static void swap(struct command *command)
{
    change(command, true);
}

static void remove_filter(struct command *command)
{
    struct reader *reader = take_caller(command);
    if (reader != NULL) {
        reader_remove(reader, command_parse_count(command, words_take(&command->rest)));
    }
}

static void commit(struct command *command)
{
    struct reader *reader = take_caller(command);
    if (reader != NULL && reader->options.start.name.text[0] != '\0') {
        reader_commit(reader);
    } else {
        COMMAND_REFUSE(command, "only a named subscriber has a cursor to commit");
    }
}

static void pause_reading(struct command *command)
{
    struct process *process = command_take_process(command);
    struct reader *reader = process == NULL ? NULL : reader_of(process);
    if (reader != NULL && reader->options.is_slow) {
        reader_pause(reader, command_parse_duration(command, words_take(&command->rest)));
    } else {
        COMMAND_REFUSE(command, "only a subscriber that was given work= or skips= can pause");
    }
}

static void close_process(struct command *command)
{
    struct process *process = command_take_process(command);
    if (process != NULL) {
        process_close(process);
    }
}

const struct verb client_verbs[] = {
    {"publisher", open_publisher},
    {"publish", publish},
    {"subscriber", open_subscriber},
    {"add", add},
    {"swap", swap},
    {"remove", remove_filter},
    {"commit", commit},
    {"pause", pause_reading},
    {"close", close_process},
    {NULL, NULL},
};
