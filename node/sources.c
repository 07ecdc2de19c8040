#include "node/sources.h"

#include <stdlib.h>

#include "node/config_file.h"
#include "proto/base/must.h"

static struct origin *find_origin(const struct sources *sources, struct bytes name)
{
    for (size_t i = 0; i < sources->origins.count; i++) {
        if (bytes_equal(name, bytes_from_text(sources->origins.items[i].setting.name))) {
            return &sources->origins.items[i];
        }
    }
    return NULL;
}

void sources_note(struct sources *sources, struct origin origin)
{
    struct origin *earlier = find_origin(sources, bytes_from_text(origin.setting.name));
    if (earlier != NULL) {
        *earlier = origin;
    } else {
        MUST(ARRAY_PUSH(&sources->origins, origin));
    }
}

void sources_complain(struct sources *sources, const struct error *problem)
{
    if (sources->problem_count < PROBLEMS_MAX) {
        sources->problems[sources->problem_count++] = *problem;
    }
}

static bool is_flag(const char *word)
{
    return strncmp(word, "--", 2) == 0;
}

static enum status read_flag(char ***cursor, struct sources *sources, struct error *error)
{
    const char *word = *(*cursor)++;
    const char *equals = strchrnul(word, '=');
    char flag[64];
    snprintf(flag, sizeof flag, "%.*s", (int)(equals - word), word);
    struct setting setting;
    if (!is_flag(flag) || !setting_find(flag + 2, &setting)) {
        while (**cursor != NULL && !is_flag(**cursor)) {
            ++*cursor;
        }
        return FAIL(error, STATUS_INVALID, "unknown option '%s'; %s", flag,
                    flag[0] == '-' ? "see seulad --help" : "a config file goes after --config");
    }
    const char *value = "true";
    if (*equals == '=') {
        value = equals + 1;
    } else if (setting.type != SETTING_SWITCH) {
        if (**cursor == NULL || is_flag(**cursor)) {
            return FAIL(error, STATUS_INVALID, "%s needs a value", flag);
        }
        value = *(*cursor)++;
    }
    sources_note(sources, (struct origin){setting, .kind = ORIGIN_FLAG});
    enum status status = setting_apply(&setting, value, sources->settings, error);
    if (status != STATUS_OK) {
        error_prefix(error, "%s: ", flag);
    }
    return status;
}

static void read_variable(const struct setting *setting, struct sources *sources)
{
    const char *value = getenv(setting_variable(setting).text);
    if (value == NULL || value[0] == '\0') {
        return;
    }
    sources_note(sources, (struct origin){*setting, .kind = ORIGIN_VARIABLE});
    struct error error;
    if (setting_apply(setting, value, sources->settings, &error) != STATUS_OK) {
        error_prefix(&error, "%s: ", setting_variable(setting).text);
        sources_complain(sources, &error);
    }
}

static void read_variables_and_flags(char **argv, struct sources *sources)
{
    struct setting setting;
    for (size_t i = 0; setting_at(i, &setting); i++) {
        read_variable(&setting, sources);
    }
    for (char **cursor = argv + 1; *cursor != NULL;) {
        struct error error;
        if (strcmp(*cursor, "--check") == 0) {
            cursor++;
        } else if (read_flag(&cursor, sources, &error) != STATUS_OK) {
            sources_complain(sources, &error);
        }
    }
}

void sources_read(struct sources *sources, char **argv, struct settings *settings)
{
    *settings = (struct settings){0};
    sources->settings = settings;
    struct setting setting;
    for (size_t i = 0; setting_at(i, &setting); i++) {
        MUST(setting.initial[0] == '\0' ||
             setting_apply(&setting, setting.initial, settings, NULL) == STATUS_OK);
    }
    /* They are read once to find the file, and again to overrule it. */
    read_variables_and_flags(argv, sources);
    if (settings->config[0] != '\0') {
        sources->problem_count = 0;
        config_file_read(sources);
        read_variables_and_flags(argv, sources);
    }
}

void sources_release(struct sources *sources)
{
    ARRAY_RELEASE(&sources->origins);
}

/* Finds the next setting that a message names and that was given. A name such as `data` is also a
 * plain word, so it counts only as a flag, or at the start. */
static const struct origin *next_named(const struct sources *sources, const char *message,
                                       const char **cursor)
{
    while (**cursor != '\0') {
        const char *word = *cursor;
        struct bytes name = bytes_of(word, strcspn(word, " ,;:"));
        *cursor += name.size + strspn(word + name.size, " ,;:");
        if (word == message || memchr(word, '-', name.size) != NULL) {
            const struct origin *origin =
                find_origin(sources, bytes_after(name, is_flag(word) * 2));
            if (origin != NULL) {
                return origin;
            }
        }
    }
    return NULL;
}

/* The first setting that is named leads the message, and a second's line follows it. */
void sources_blame(struct sources *sources, const struct error *problem)
{
    const char *cursor = problem->message;
    const struct origin *first = next_named(sources, problem->message, &cursor);
    const struct origin *second = first;
    while (second != NULL && (second == first || second->kind != ORIGIN_FILE)) {
        second = next_named(sources, problem->message, &cursor);
    }
    const char *path = sources->settings->config;
    struct error placed = *problem;
    if (second != NULL) {
        error_set(&placed, problem->status, "%s (%s is set at %s:%d)", problem->message,
                  second->setting.name, path, second->line);
    }
    if (first != NULL && first->kind == ORIGIN_FILE) {
        error_prefix(&placed, "%s:%d: ", path, first->line);
    } else if (first != NULL && first->kind == ORIGIN_VARIABLE) {
        error_prefix(&placed, "%s: ", setting_variable(&first->setting).text);
    }
    sources_complain(sources, &placed);
}
