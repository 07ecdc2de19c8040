#include "node/config_file.h"

#include <errno.h>
#include <ini.h>
#include <stdlib.h>

#include "proto/base/must.h"
#include "proto/base/utf8.h"
#include "proto/formats/text.h"

#define FILE_BYTES_MAX MIB

struct config_line {
    const char *text;
    int number;
    struct sources *sources;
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
    enum status status = read_value(&setting, written, line->sources->settings, line->error);
    sources_note(line->sources, (struct origin){setting, ORIGIN_FILE, line->number});
    if (status != STATUS_OK) {
        error_prefix(line->error, "%s: ", setting.name);
    }
    return status == STATUS_OK;
}

/* Lines go to inih one at a time, so that an indented one is not joined to the one before. */
static enum status read_line(struct bytes line, int number, struct sources *sources,
                             struct error *error)
{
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
    struct config_line context = {text, number, sources, error};
    return ini_parse_string(text, read_pair, &context) == 0 ? STATUS_OK : STATUS_INVALID;
}

static void read_lines(struct sources *sources, struct bytes rest)
{
    bool is_text = true;
    for (int number = 1; is_text && rest.size > 0; number++) {
        struct bytes line = text_take_line(&rest);
        is_text = !text_has(line, '\0') && utf8_is_valid(line);
        struct error error;
        enum status status = is_text ? read_line(line, number, sources, &error)
                                     : FAIL(&error, STATUS_INVALID,
                                            "this is not UTF-8 text; save the file as UTF-8");
        if (status != STATUS_OK) {
            error_prefix(&error, "%s:%d: ", sources->settings->config, number);
            sources_complain(sources, &error);
        }
    }
}

void config_file_read(struct sources *sources)
{
    const char *path = sources->settings->config;
    char *text = must_allocate(FILE_BYTES_MAX + 1);
    FILE *file = fopen(path, "re");
    size_t size = file == NULL ? 0 : fread(text, 1, FILE_BYTES_MAX + 1, file);
    if (file == NULL || ferror(file) || size > FILE_BYTES_MAX) {
        struct error error;
        error_set(&error, STATUS_INVALID, "cannot read the config file '%s': %s", path,
                  size > FILE_BYTES_MAX ? "it has over 1 MiB" : strerror(errno));
        sources_complain(sources, &error);
    } else {
        read_lines(sources, bytes_of(text, size));
    }
    if (file != NULL) {
        fclose(file);
    }
    free(text);
}
