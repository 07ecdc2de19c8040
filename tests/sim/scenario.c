#include "tests/sim/scenario.h"

#include "tests/sim/command.h"

struct script {
    struct world *world;
    ARRAY(char *) lines;
};

/* In a repeat, "$" is the round, from 1, and "$<" is the one before. */
static void run_line(struct script *script, size_t place, uint64_t round)
{
    struct stage *stage = &script->world->stage;
    const char *line = script->lines.items[place];
    if (*line == '\0' || *line == '#' || stage_has_failed(stage)) {
        return;
    }
    struct buffer text = {0};
    for (; *line != '\0'; line++) {
        if (*line == '$' && round > 0) {
            bool is_before = line[1] == '<';
            buffer_print(&text, "%" PRIu64, round - is_before);
            line += is_before;
        } else {
            buffer_append_u8(&text, (uint8_t)*line);
        }
    }
    command_run(script->world, "%s", buffer_text(&text));
    if (stage_has_failed(stage)) {
        error_prefix(&stage->failure, "at line %zu, '%s': ", place + 1, buffer_text(&text));
    }
    buffer_release(&text);
}

/* Returns the place of its "end". */
static size_t run_repeat(struct script *script, size_t first)
{
    struct command command = {.world = script->world};
    uint64_t rounds = command_parse_count(&command, script->lines.items[first] + strlen("repeat "));
    size_t end = first;
    while (end < script->lines.count && strcmp(script->lines.items[end], "end") != 0) {
        end++;
    }
    if (end == script->lines.count) {
        COMMAND_REFUSE(&command, "the repeat at line %zu has no end", first + 1);
    }
    for (uint64_t round = 1; round <= rounds; round++) {
        for (size_t place = first + 1; place < end; place++) {
            run_line(script, place, round);
        }
    }
    return end;
}

void scenario_run(struct world *world, const char *text)
{
    struct script script = {.world = world};
    char *copy = must_have(strdup(text));
    for (char *rest = copy, *line; (line = strsep(&rest, "\n")) != NULL;) {
        MUST(ARRAY_PUSH(&script.lines, line + strspn(line, " ")));
    }
    for (size_t place = 0; place < script.lines.count; place++) {
        if (strncmp(script.lines.items[place], "repeat ", strlen("repeat ")) == 0) {
            place = run_repeat(&script, place);
        } else {
            run_line(&script, place, 0);
        }
    }
    ARRAY_RELEASE(&script.lines);
    free(copy);
    world_finish(world);
}
