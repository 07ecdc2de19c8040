#include "client/options.h"

#include <stdlib.h>
#include <strings.h>

#include "proto/base/units.h"

static const seula_options defaults = {.connect_timeout_ms = 5000};

const seula_options *options_or_defaults(const seula_options *options)
{
    return options == NULL ? &defaults : options;
}

seula_status seula_options_new(seula_options **options)
{
    if (options == NULL) {
        return SEULA_INVALID;
    }
    *options = malloc(sizeof **options);
    if (*options == NULL) {
        return SEULA_NO_MEMORY;
    }
    **options = defaults;
    return SEULA_OK;
}

void seula_options_free(seula_options *options)
{
    free(options);
}

static enum status set_connect_timeout(seula_options *options, const char *value,
                                       struct error *error)
{
    return units_parse_duration(value, &options->connect_timeout_ms, error);
}

static enum status set_from(seula_options *options, const char *value, struct error *error)
{
    if (strcasecmp(value, "now") == 0) {
        options->start.kind = WIRE__START__START_NOW;
    } else if (strcasecmp(value, "start") == 0) {
        options->start.kind = WIRE__START__START_FIRST;
    } else if (units_parse_count(value, &options->start.position, NULL) == STATUS_OK) {
        options->start.kind = WIRE__START__START_POSITION;
    } else {
        return FAIL(error, STATUS_INVALID, "'%s' is not now, start or a position", value);
    }
    return STATUS_OK;
}

static enum status set_until(seula_options *options, const char *value, struct error *error)
{
    options->start.until_end = strcasecmp(value, "end") == 0;
    if (!options->start.until_end && strcasecmp(value, "never") != 0) {
        return FAIL(error, STATUS_INVALID, "'%s' is neither never nor end", value);
    }
    return STATUS_OK;
}

static enum status set_storage(seula_options *options, const char *value, struct error *error)
{
    return wire_parse_storage(value, &options->storage, error);
}

static enum status set_since(seula_options *options, const char *value, struct error *error)
{
    return units_parse_count(value, &options->since, error);
}

static const struct {
    const char *name;
    enum status (*set)(seula_options *options, const char *value, struct error *error);
} table[] = {
    {"connect-timeout", set_connect_timeout},
    {"from", set_from},
    {"until", set_until},
    {"storage", set_storage},
    {"since", set_since},
};

static seula_status refuse_name(const char *name, seula_error *error)
{
    struct buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        buffer_print(&known, "%s%s", i == 0 ? "" : ", ", table[i].name);
    }
    error_set(error_within(error), STATUS_INVALID, "there is no option '%s'; the options are %s",
              name, buffer_text(&known));
    buffer_release(&known);
    return SEULA_INVALID;
}

seula_status seula_options_set(seula_options *options, const char *name, const char *value,
                               seula_error *error)
{
    if (options == NULL || name == NULL || value == NULL) {
        return refuse_null(__func__, error);
    }
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (strcmp(name, table[i].name) == 0) {
            seula_options changed = *options;
            enum status status = table[i].set(&changed, value, error_within(error));
            if (status == STATUS_OK) {
                *options = changed;
            } else {
                error_prefix(error_within(error), "%s: ", name);
            }
            return public_status(status);
        }
    }
    return refuse_name(name, error);
}
