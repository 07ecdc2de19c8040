/* What a scenario demands, beyond the promises. An expectation waits until it holds. */
#include "tests/history/words.h"
#include "tests/sim/command.h"

enum {
    PATIENCE_MS = 120000
};

static void describe_numbers(const struct reader *reader, struct buffer *text)
{
    const uint64_t *numbers = reader->numbers.items;
    for (size_t first = 0, end; first < reader->numbers.count; first = end) {
        for (end = first + 1;
             end < reader->numbers.count && numbers[end] == numbers[end - 1] + 1;) {
            end++;
        }
        buffer_print(text, "%s%" PRIu64, first > 0 ? " " : "", numbers[first]);
        if (end - first > 1) {
            buffer_print(text, "-%" PRIu64, numbers[end - 1]);
        }
    }
    buffer_append_text(text, reader->numbers.count == 0 ? "nothing" : "");
}

/* False if the process has no such thing. */
static bool describe(struct process *process, const char *aspect, struct buffer *text)
{
    const struct reader *reader = reader_of(process);
    const struct writer *writer = writer_of(process);
    buffer_clear(text);
    if (strcmp(aspect, "status") == 0) {
        buffer_append_text(text, status_name(process->failure));
    } else if (strcmp(aspect, "got") == 0 && reader != NULL) {
        describe_numbers(reader, text);
    } else if (strcmp(aspect, "count") == 0 && reader != NULL) {
        buffer_print(text, "%zu", reader->numbers.count);
    } else if (strcmp(aspect, "gaps") == 0 && reader != NULL) {
        buffer_print(text, "%" PRIu64, reader->gaps);
    } else if (strcmp(aspect, "received") == 0 && reader != NULL) {
        buffer_print(text, "%" PRIu64, process->events_received);
    } else if (strcmp(aspect, "acknowledged") == 0 && writer != NULL) {
        buffer_print(text, "%" PRIu64, writer->acknowledged);
    } else if (strcmp(aspect, "repeats") == 0 && writer != NULL) {
        buffer_print(text, "%" PRIu64, writer->repeats);
    }
    return text->size > 0;
}

/* Cuts "within DURATION" off the end of the command. */
static uint64_t take_patience(struct command *command)
{
    char *clause = strstr(command->rest, " within ");
    if (clause == NULL) {
        return PATIENCE_MS;
    }
    *clause = '\0';
    return command_parse_duration(command, clause + strlen(" within "));
}

void command_expect(struct command *command)
{
    struct stage *stage = &command->world->stage;
    struct process *process = command_find(command, words_take(&command->rest));
    const char *aspect = words_take(&command->rest);
    if (process != NULL && reader_of(process) != NULL && strcmp(aspect, "pauses-below") == 0) {
        if (reader_of(process)->pause_ms >= command_take_duration(command)) {
            stage_fail(stage, "[expect] %s paused for %" PRIu64 " ms", process->label.text,
                       reader_of(process)->pause_ms);
        }
        return;
    }
    uint64_t end_ms = stage->now_ms + take_patience(command);
    const char *wanted = command->rest;
    command->rest += strlen(wanted);
    struct buffer seen = {0};
    if (process == NULL || !describe(process, aspect, &seen)) {
        COMMAND_REFUSE(command, "'%s' cannot be expected of that process", aspect);
        return;
    }
    while (strcmp(buffer_text(&seen), wanted) != 0 && stage_step(stage, end_ms)) {
        describe(process, aspect, &seen);
    }
    if (strcmp(buffer_text(&seen), wanted) != 0) {
        stage_fail(stage, "[expect] %s %s %s, not %s", process->label.text, aspect,
                   buffer_text(&seen), wanted);
    }
    buffer_release(&seen);
}
