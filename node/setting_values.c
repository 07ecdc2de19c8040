/* Reads a setting's value from text, and writes it back for the nodes that inherit it. */
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "node/settings.h"
#include "proto/base/units.h"
#include "proto/formats/text.h"

static enum status parse_number(const struct setting *setting, const char *value, uint64_t *number,
                                struct error *error)
{
    enum status status = setting->type == SETTING_SIZE ? units_parse_size(value, number, error)
                         : setting->type == SETTING_COUNT
                             ? units_parse_count(value, number, error)
                             : units_parse_duration(value, number, error);
    if (status != STATUS_OK || (*number >= setting->least && *number <= setting->most)) {
        return status;
    }
    if (setting->type == SETTING_DURATION) {
        bool has_days = setting->most >= DAY_MS;
        return FAIL(error, STATUS_INVALID,
                    "'%s' is out of range; use %" PRIu64 "ms to %" PRIu64 "%s", value,
                    setting->least, setting->most / (has_days ? DAY_MS : 1000),
                    has_days ? "d" : "s");
    }
    if (setting->type == SETTING_SIZE) {
        return FAIL(error, STATUS_INVALID, "'%s' is out of range; use %s to %s", value,
                    units_size(setting->least).text, units_size(setting->most).text);
    }
    return FAIL(error, STATUS_INVALID, "'%s' is out of range; use %" PRIu64 " to %" PRIu64, value,
                setting->least, setting->most);
}

enum status setting_parse_switch(const char *value, bool *is_on, struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(value, words[i]) == 0) {
            *is_on = i % 2 == 1;
            return STATUS_OK;
        }
    }
    return FAIL(error, STATUS_INVALID, "'%s' is neither true nor false", value);
}

static enum status parse_text(const char *value, char *text, struct error *error)
{
    if (value[0] == '\0' || snprintf(text, PATH_MAX, "%s", value) >= PATH_MAX) {
        return FAIL(error, STATUS_INVALID, "the value is empty or too long");
    }
    return STATUS_OK;
}

bool is_node_name(struct bytes name)
{
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = name.data[i];
        bool is_mark = byte == '-' || byte == '_' || byte == '.';
        if (!text_is_letter(byte) && !text_is_digit(byte) && !(is_mark && i > 0)) {
            return false;
        }
    }
    return name.size > 0 && name.size < NODE_NAME_BYTES;
}

static enum status parse_name(const char *value, char *name, struct error *error)
{
    if (!is_node_name(bytes_from_text(value))) {
        return FAIL(error, STATUS_INVALID,
                    "a name has 1 to %d letters, digits, dots, - and _, and begins with a letter "
                    "or a digit",
                    NODE_NAME_BYTES - 1);
    }
    snprintf(name, NODE_NAME_BYTES, "%s", value);
    return STATUS_OK;
}

const char *driver_kind_name(enum driver_kind kind)
{
    static const char *const names[] = {[DRIVER_KIND_THREAD] = "thread",
                                        [DRIVER_KIND_PROCESS] = "process",
                                        [DRIVER_KIND_SCRIPT] = "script",
                                        [DRIVER_KIND_NONE] = "none"};
    return names[kind];
}

static enum status parse_driver(const char *value, enum driver_kind *driver, struct error *error)
{
    for (enum driver_kind kind = DRIVER_KIND_THREAD; kind <= DRIVER_KIND_NONE; kind++) {
        if (strcasecmp(value, driver_kind_name(kind)) == 0) {
            *driver = kind;
            return STATUS_OK;
        }
    }
    return FAIL(error, STATUS_INVALID,
                "'%s' is not a driver; use thread, process or none, or for ssh, Kubernetes or a "
                "cloud give --driver-script PATH",
                value);
}

static enum status parse_log_format(const char *value, enum log_format *format, struct error *error)
{
    if (strcasecmp(value, "text") != 0 && strcasecmp(value, "json") != 0) {
        return FAIL(error, STATUS_INVALID, "'%s' is neither text nor json", value);
    }
    *format = strcasecmp(value, "json") == 0 ? LOG_FORMAT_JSON : LOG_FORMAT_TEXT;
    return STATUS_OK;
}

static enum status parse_log_level(const char *value, enum severity *level, struct error *error)
{
    for (enum severity each = SEVERITY_INFO; each <= SEVERITY_ERROR; each++) {
        if (strcasecmp(value, severity_name(each)) == 0) {
            *level = each;
            return STATUS_OK;
        }
    }
    return FAIL(error, STATUS_INVALID, "'%s' is not a level; use info, warning or error", value);
}

static enum status parse_roles(const char *value, unsigned *roles, struct error *error)
{
    *roles = 0;
    do {
        size_t size = strcspn(value, ", ");
        enum role role = ROLE_BROKER;
        while (!text_equals_any_case(bytes_of(value, size), role_name(role))) {
            if (++role > ROLE_SEQUENCER) {
                return FAIL(error, STATUS_INVALID,
                            "'%.*s' is not a role; use broker, matcher or sequencer", (int)size,
                            value);
            }
        }
        *roles |= ROLE_BIT(role);
        value += size + strspn(value + size, ", ");
    } while (*value != '\0');
    return STATUS_OK;
}

enum status setting_apply(const struct setting *setting, const char *value,
                          struct settings *settings, struct error *error)
{
    void *field = (char *)settings + setting->offset;
    settings->is_http_named |= field == &settings->http;
    if (setting->type == SETTING_ADDRESS_OR_OFF && strcasecmp(value, "off") == 0) {
        *(struct address *)field = (struct address){0};
        return STATUS_OK;
    }
    switch (setting->type) {
    case SETTING_ADDRESS:
    case SETTING_ADDRESS_OR_OFF:
        return address_parse(bytes_from_text(value), field, error);
    case SETTING_PATH:
    case SETTING_TEXT:
    case SETTING_URLS:
        return parse_text(value, field, error);
    case SETTING_ROLES:
        return parse_roles(value, field, error);
    case SETTING_SWITCH:
        return setting_parse_switch(value, field, error);
    case SETTING_STORAGE:
        return wire_parse_storage(value, field, error);
    case SETTING_NAME:
        return parse_name(value, field, error);
    case SETTING_DRIVER:
        return parse_driver(value, field, error);
    case SETTING_LOG_FORMAT:
        return parse_log_format(value, field, error);
    case SETTING_LOG_LEVEL:
        return parse_log_level(value, field, error);
    case SETTING_TUNING:
        return parameter_set(parameter_find(tuning_parameters, setting->name), value, field, error);
    default:
        return parse_number(setting, value, field, error);
    }
}

/* A script may change its folder, or hand the path to another host. */
static void write_whole_path(const char *path, struct buffer *out)
{
    char folder[PATH_MAX];
    if (path[0] != '\0' && path[0] != '/' && getcwd(folder, sizeof folder) != NULL) {
        buffer_print(out, "%s/", folder);
    }
    buffer_append_text(out, path);
}

bool setting_bequeath(const struct setting *setting, const struct settings *settings,
                      struct buffer *out)
{
    const void *field = (const char *)settings + setting->offset;
    if (setting->heredity == OWN) {
        return false;
    }
    switch (setting->type) {
    case SETTING_PATH:
        write_whole_path(field, out);
        break;
    case SETTING_TEXT:
    case SETTING_URLS:
        buffer_append_text(out, field);
        break;
    case SETTING_SWITCH:
        buffer_append_text(out, *(const bool *)field ? "true" : "");
        break;
    case SETTING_LOG_FORMAT:
        buffer_append_text(out, settings->log_format == LOG_FORMAT_JSON ? "json" : "text");
        break;
    case SETTING_LOG_LEVEL:
        buffer_append_text(out, severity_name(settings->log_level));
        break;
    default:
        if (*(const uint64_t *)field != 0) {
            buffer_print(out, "%" PRIu64 "%s", *(const uint64_t *)field,
                         setting->type == SETTING_DURATION ? "ms" : "");
        }
    }
    return out->size > 0;
}
