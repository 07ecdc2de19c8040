#include "node/sources.h"

#include <errno.h>
#include <ini.h>
#include <stdlib.h>

#include "proto/base/must.h"
#include "proto/base/utf8.h"
#include "proto/formats/text.h"

static enum status read_flag(char ***cursor, struct settings *settings, struct error *error)
{
    const char *word = *(*cursor)++;
    const char *equals = strchrnul(word, '=');
    char flag[64];
    snprintf(flag, sizeof flag, "%.*s", (int)(equals - word), word);
    struct setting setting;
    if (strncmp(flag, "--", 2) != 0 || !setting_find(flag + 2, &setting)) {
        return FAIL(error, STATUS_INVALID, "unknown option '%s'; see seulad --help", flag);
    }
    const char *value = "true";
    if (*equals == '=') {
        value = equals + 1;
    } else if (setting.type != SETTING_SWITCH) {
        if (**cursor == NULL || strncmp(**cursor, "--", 2) == 0) {
            return FAIL(error, STATUS_INVALID, "%s needs a value", flag);
        }
        value = *(*cursor)++;
    }
    enum status status = setting_apply(&setting, value, settings, error);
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
    struct setting setting;
    for (size_t i = 0; status == STATUS_OK && setting_at(i, &setting); i++) {
        status = read_variable(&setting, settings, error);
    }
    for (char **cursor = argv + 1; *cursor != NULL && status == STATUS_OK;) {
        status = read_flag(&cursor, settings, error);
    }
    return status;
}

struct config_line {
    const char *text;
    struct settings *settings;
    struct error *error;
};

static struct bytes before_comment(struct bytes text)
{
    for (size_t i = 1; i < text.size; i++) {
        if ((text.data[i] == '#' || text.data[i] == ';') &&
            (text.data[i - 1] == ' ' || text.data[i - 1] == '\t')) {
            text.size = i;
        }
    }
    return text;
}

/* Takes a value out of its spaces, its comment, and the quotes that TOML and YAML have taught. */
static enum status unwrap(const char *written, struct bytes *value, struct error *error)
{
    *value = text_trim(before_comment(bytes_from_text(written)));
    if (text_starts_with(*value, "\u201c") || text_starts_with(*value, "\u2018")) {
        return FAIL(error, STATUS_INVALID, "the quotes are curly; retype them as straight ones");
    }
    if (!text_starts_with(*value, "\"") && !text_starts_with(*value, "'")) {
        return STATUS_OK;
    }
    const char *quote = (const char *)value->data;
    const char *end = strchr(quote + 1, *quote);
    if (end == NULL) {
        return FAIL(error, STATUS_INVALID, "the quote is not closed");
    }
    struct bytes rest = text_trim(bytes_from_text(end + 1));
    if (rest.size > 0 && rest.data[0] != '#' && rest.data[0] != ';') {
        return FAIL(error, STATUS_INVALID, "text follows the closing quote");
    }
    *value = bytes_of(quote + 1, (size_t)(end - quote) - 1);
    return STATUS_OK;
}

static enum status read_value(const struct setting *setting, const char *written,
                              struct settings *settings, struct error *error)
{
    struct bytes value;
    enum status status = unwrap(written, &value, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (setting->type == SETTING_PATH && text_starts_with(value, "~")) {
        return FAIL(error, STATUS_INVALID, "only a shell expands ~; write the whole path");
    }
    char *text = must_have(strndup((const char *)value.data, value.size));
    status = setting_apply(setting, text, settings, error);
    free(text);
    return status;
}

static int read_pair(void *user, const char *section, const char *name, const char *value)
{
    (void)section;
    (void)value; /* inih cuts it at a ; even inside quotes, so it is taken from the line. */
    const struct config_line *line = user;
    char key[INI_MAX_LINE];
    snprintf(key, sizeof key, "%.*s", BYTES_PRINT(text_trim(bytes_from_text(name))));
    struct setting setting;
    if (!setting_find(key, &setting) || setting.offset == offsetof(struct settings, config)) {
        error_set(line->error, STATUS_INVALID, "unknown setting '%s'; see seulad --help", key);
        return false;
    }
    const char *written = line->text + strcspn(line->text, "=:") + 1;
    enum status status = read_value(&setting, written, line->settings, line->error);
    if (status != STATUS_OK) {
        error_prefix(line->error, "%s: ", setting.name);
    }
    return status == STATUS_OK;
}

/* Lines go to inih one at a time, so that an indented one is not joined to the one before. */
static enum status read_line(struct bytes line, struct settings *settings, struct error *error)
{
    if (text_has(line, '\0') || !utf8_is_valid(line)) {
        return FAIL(error, STATUS_INVALID, "this is not UTF-8 text; save the file as UTF-8");
    }
    text_take(&line, TEXT_BOM);
    line = text_trim(line);
    if (line.size == 0 || line.data[0] == '#' || line.data[0] == ';') {
        return STATUS_OK;
    }
    char text[INI_MAX_LINE - 2];
    if (line.size >= sizeof text) {
        return FAIL(error, STATUS_INVALID, "a line can have %zu bytes", sizeof text - 1);
    }
    snprintf(text, sizeof text, "%.*s", BYTES_PRINT(line));
    error_set(error, STATUS_INVALID, "write a setting as name = value");
    struct config_line context = {text, settings, error};
    return ini_parse_string(text, read_pair, &context) == 0 ? STATUS_OK : STATUS_INVALID;
}

static enum status read_config(struct settings *settings, struct error *error)
{
    FILE *file = fopen(settings->config, "re");
    enum status status = STATUS_OK;
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size;
    int line = 1;
    while (file != NULL && status == STATUS_OK && (size = getline(&text, &capacity, file)) >= 0) {
        /* getline passes over a CR that ends a line by itself. */
        struct bytes rest = bytes_of(text, (size_t)size);
        for (; status == STATUS_OK && rest.size > 0; line++) {
            status = read_line(text_take_line(&rest), settings, error);
            if (status != STATUS_OK) {
                error_prefix(error, "%s:%d: ", settings->config, line);
            }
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
    struct setting setting;
    for (size_t i = 0; setting_at(i, &setting); i++) {
        MUST(setting.initial[0] == '\0' ||
             setting_apply(&setting, setting.initial, settings, error) == STATUS_OK);
    }
    /* They are read once to find the file, and again to overrule it. */
    enum status status = read_variables_and_flags(argv, settings, error);
    if (status != STATUS_OK || settings->config[0] == '\0') {
        return status;
    }
    status = read_config(settings, error);
    return status == STATUS_OK ? read_variables_and_flags(argv, settings, error) : status;
}
