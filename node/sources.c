#include "node/sources.h"

#include <errno.h>
#include <ini.h>
#include <stdlib.h>

#include "proto/base/must.h"
#include "proto/base/utf8.h"

static enum status read_flag(char ***cursor, struct settings *settings, struct error *error)
{
    const char *word = *(*cursor)++;
    const char *equals = strchrnul(word, '=');
    char flag[64];
    snprintf(flag, sizeof flag, "%.*s", (int)(equals - word), word);
    const struct setting *setting = strncmp(flag, "--", 2) == 0 ? setting_find(flag + 2) : NULL;
    if (setting == NULL) {
        return FAIL(error, STATUS_INVALID, "unknown option '%s'; see seulad --help", flag);
    }
    const char *value = "true";
    if (*equals == '=') {
        value = equals + 1;
    } else if (setting->type != SETTING_SWITCH) {
        if (**cursor == NULL || strncmp(**cursor, "--", 2) == 0) {
            return FAIL(error, STATUS_INVALID, "%s needs a value", flag);
        }
        value = *(*cursor)++;
    }
    enum status status = setting_apply(setting, value, settings, error);
    if (status != STATUS_OK) {
        error_prefix(error, "%s: ", flag);
    }
    return status;
}

static enum status read_variable(const struct setting *setting, struct settings *settings,
                                 struct error *error)
{
    const char *value = getenv(setting_variable(setting).text);
    if (value == NULL || value[0] == '\0') {
        return STATUS_OK;
    }
    enum status status = setting_apply(setting, value, settings, error);
    if (status != STATUS_OK) {
        error_prefix(error, "%s: ", setting_variable(setting).text);
    }
    return status;
}

static enum status read_variables_and_flags(char **argv, struct settings *settings,
                                            struct error *error)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; i < setting_count && status == STATUS_OK; i++) {
        status = read_variable(&setting_table[i], settings, error);
    }
    for (char **cursor = argv + 1; *cursor != NULL && status == STATUS_OK;) {
        status = read_flag(&cursor, settings, error);
    }
    return status;
}

struct config_line {
    struct settings *settings;
    struct error *error;
};

static int read_pair(void *user, const char *section, const char *name, const char *value)
{
    (void)section;
    const struct config_line *line = user;
    const struct setting *setting = setting_find(name);
    if (setting == NULL || setting->offset == offsetof(struct settings, config)) {
        error_set(line->error, STATUS_INVALID, "unknown setting '%s'; see seulad --help", name);
        return false;
    }
    /* inih leaves a comment that begins with #, and the quotes that TOML and YAML have taught. */
    char *text = must_have(strdup(value));
    char *start = text + (text[0] == '"' || text[0] == '\'');
    char *end = start > text ? strchrnul(start, text[0]) : text + strlen(text);
    for (char *at = text + 1; start == text && at < end; at++) {
        end = *at == '#' && (at[-1] == ' ' || at[-1] == '\t') ? at : end;
    }
    while (start == text && end > start && (end[-1] == ' ' || end[-1] == '\t')) {
        end--;
    }
    *end = '\0';
    enum status status = setting_apply(setting, start, line->settings, line->error);
    free(text);
    if (status != STATUS_OK) {
        error_prefix(line->error, "%s: ", setting->name);
    }
    return status == STATUS_OK;
}

/* Lines go to inih one at a time, so that an indented one is not joined to the one before. */
static enum status read_line(const char *text, size_t size, struct settings *settings,
                             struct error *error)
{
    if (strlen(text) != size || !utf8_is_valid(bytes_of(text, size))) {
        return FAIL(error, STATUS_INVALID, "this is not UTF-8 text; save the file as UTF-8");
    }
    text += strspn(text, " \t");
    if (text[0] == '#' || text[0] == ';') {
        return STATUS_OK;
    }
    if (strlen(text) >= INI_MAX_LINE - 1) {
        return FAIL(error, STATUS_INVALID, "a line can have %d bytes", INI_MAX_LINE - 3);
    }
    error_set(error, STATUS_INVALID, "write a setting as name = value");
    bool is_read = ini_parse_string(text, read_pair, &(struct config_line){settings, error}) == 0;
    return is_read ? STATUS_OK : STATUS_INVALID;
}

static enum status read_config(struct settings *settings, struct error *error)
{
    FILE *file = fopen(settings->config, "re");
    enum status status = STATUS_OK;
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size;
    for (int line = 1;
         file != NULL && status == STATUS_OK && (size = getline(&text, &capacity, file)) >= 0;
         line++) {
        status = read_line(text, (size_t)size, settings, error);
        if (status != STATUS_OK) {
            error_prefix(error, "%s:%d: ", settings->config, line);
        }
    }
    if (file == NULL || ferror(file)) {
        status = FAIL(error, STATUS_INVALID, "cannot read the config file '%s': %s",
                      settings->config, strerror(errno));
    }
    free(text);
    if (file != NULL) {
        fclose(file);
    }
    return status;
}

static enum command find_command(int argc, char **argv)
{
    static const struct {
        const char *flag;
        enum command command;
    } commands[] = {{"--help", COMMAND_HELP},
                    {"-h", COMMAND_HELP},
                    {"--version", COMMAND_VERSION},
                    {"--reference", COMMAND_REFERENCE}};
    for (int word = 1; word < argc; word++) {
        for (size_t i = 0; i < COUNT_OF(commands); i++) {
            if (strcmp(argv[word], commands[i].flag) == 0) {
                return commands[i].command;
            }
        }
    }
    return COMMAND_SERVE;
}

enum status sources_read(int argc, char **argv, struct settings *settings, enum command *command,
                         struct error *error)
{
    *command = find_command(argc, argv);
    if (*command != COMMAND_SERVE) {
        return STATUS_OK;
    }
    *settings = (struct settings){0};
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &setting_table[i];
        MUST(setting->initial[0] == '\0' ||
             setting_apply(setting, setting->initial, settings, error) == STATUS_OK);
    }
    /* They are read once to find the file, and again to overrule it. */
    enum status status = read_variables_and_flags(argv, settings, error);
    if (status != STATUS_OK || settings->config[0] == '\0') {
        return status;
    }
    status = read_config(settings, error);
    return status == STATUS_OK ? read_variables_and_flags(argv, settings, error) : status;
}
