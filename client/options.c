#include "client/options.h"

#include <stdlib.h>
#include <strings.h>

#include "client/start.h"
#include "proto/base/units.h"

static const seula_options defaults = {.connect_timeout_ms = 5000,
                                       .reconnect_timeout_ms = 60000,
                                       .request_timeout_ms = UINT64_MAX,
                                       .settings = WIRE__SETTINGS__INIT};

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
    if (options != NULL) {
        explicit_bzero(&options->keys, sizeof options->keys);
    }
    free(options);
}

static enum status set_connect_timeout(seula_options *options, const char *value,
                                       struct error *error)
{
    return units_parse_duration(value, &options->connect_timeout_ms, error);
}

static enum status parse_timeout(const char *value, uint64_t *timeout_ms, struct error *error)
{
    *timeout_ms = UINT64_MAX;
    return strcasecmp(value, "forever") == 0 ? STATUS_OK
                                             : units_parse_duration(value, timeout_ms, error);
}

static enum status set_reconnect_timeout(seula_options *options, const char *value,
                                         struct error *error)
{
    return parse_timeout(value, &options->reconnect_timeout_ms, error);
}

static enum status set_request_timeout(seula_options *options, const char *value,
                                       struct error *error)
{
    return parse_timeout(value, &options->request_timeout_ms, error);
}

static enum status choose(const char *value, const char *off, const char *on, bool *is_on,
                          struct error *error)
{
    *is_on = strcasecmp(value, on) == 0;
    if (!*is_on && strcasecmp(value, off) != 0) {
        return FAIL(error, STATUS_INVALID, "'%s' is neither %s nor %s", value, off, on);
    }
    return STATUS_OK;
}

static enum status set_path(struct name *path, const char *value, struct error *error)
{
    *path = name_of_bytes(bytes_from_text(value));
    return name_check_path(bytes_from_text(value), error);
}

static enum status set_id(seula_options *options, const char *value, struct error *error)
{
    return set_path(&options->id, value, error);
}

static enum status set_from(seula_options *options, const char *value, struct error *error)
{
    return start_parse(value, &options->start, error);
}

static enum status set_until(seula_options *options, const char *value, struct error *error)
{
    return choose(value, "never", "end", &options->start.until_end, error);
}

static enum status set_name(seula_options *options, const char *value, struct error *error)
{
    options->start.name = name_of_bytes(bytes_from_text(value));
    return name_check("subscriber", bytes_from_text(value), error);
}

static enum status set_if_exists(seula_options *options, const char *value, struct error *error)
{
    return choose(value, "swap", "keep", &options->start.keeps_filters, error);
}

static enum status set_group(seula_options *options, const char *value, struct error *error)
{
    return choose(value, "false", "true", &options->start.is_group, error);
}

static enum status set_key(seula_options *options, const char *value, struct error *error)
{
    return set_path(&options->start.key, value, error);
}

static enum status set_lockstep(seula_options *options, const char *value, struct error *error)
{
    options->start.set = name_of_bytes(bytes_from_text(value));
    return name_check("lockstep set", bytes_from_text(value), error);
}

static enum status set_sync(seula_options *options, const char *value, struct error *error)
{
    bool is_lazy;
    enum status status = choose(value, "always", "1s", &is_lazy, error);
    options->settings.sync = is_lazy ? WIRE__SYNC__SYNC_SECOND : WIRE__SYNC__SYNC_ALWAYS;
    return status;
}

/* A bare number could be either kind, and 0 would stand for unset. */
static bool read_retention(seula_options *options, const char *value)
{
    if (strcasecmp(value, "forever") == 0) {
        options->settings.retain_ms = options->settings.retain_bytes = UINT64_MAX;
        return true;
    }
    bool has_unit = value[strspn(value, "0123456789. ")] != '\0';
    return has_unit &&
           (units_parse_size(value, &options->settings.retain_bytes, NULL) == STATUS_OK
                ? options->settings.retain_bytes > 0
                : units_parse_duration(value, &options->settings.retain_ms, NULL) == STATUS_OK &&
                      options->settings.retain_ms > 0);
}

static enum status set_retain(seula_options *options, const char *value, struct error *error)
{
    for (const char *rest = value;; rest++) {
        rest += strspn(rest, " ");
        size_t size = strcspn(rest, ",");
        if (!read_retention(options, name_of_bytes(bytes_of(rest, size)).text)) {
            return FAIL(error, STATUS_INVALID,
                        "'%s' is not an age such as 7d, a size such as 10GiB, or forever", value);
        }
        rest += size;
        if (*rest == '\0') {
            return STATUS_OK;
        }
    }
}

static enum status set_storage(seula_options *options, const char *value, struct error *error)
{
    return wire_parse_storage(value, &options->settings.storage, error);
}

/* 0 would stand for unset. */
static enum status parse_nodes(const char *value, bool has_auto, uint64_t *count,
                               struct error *error)
{
    if (has_auto && strcasecmp(value, "auto") == 0) {
        *count = UINT64_MAX;
    } else if (units_parse_count(value, count, NULL) != STATUS_OK || *count == 0 ||
               *count == UINT64_MAX) {
        return FAIL(error, STATUS_INVALID, "'%s' is not a number from 1 up%s", value,
                    has_auto ? ", or auto" : "");
    }
    return STATUS_OK;
}

static enum status set_replicas(seula_options *options, const char *value, struct error *error)
{
    return parse_nodes(value, false, &options->settings.replicas, error);
}

static enum status set_matchers(seula_options *options, const char *value, struct error *error)
{
    return parse_nodes(value, true, &options->settings.matchers, error);
}

static enum status set_sequencers(seula_options *options, const char *value, struct error *error)
{
    return parse_nodes(value, true, &options->settings.sequencers, error);
}

static enum status set_client_key(seula_options *options, const char *value, struct error *error)
{
    return keys_read_own(&options->keys, value, error);
}

static enum status set_server_key(seula_options *options, const char *value, struct error *error)
{
    return keys_read_server(&options->keys, value, error);
}

static enum status set_since(seula_options *options, const char *value, struct error *error)
{
    return units_parse_count(value, &options->since, error);
}

static enum status set_tuning(seula_options *options, const char *value, struct error *error)
{
    if (strlen(value) >= sizeof options->tuning) {
        return FAIL(error, STATUS_LIMIT, "it can have %zu bytes", sizeof options->tuning - 1);
    }
    memcpy(options->tuning, value, strlen(value) + 1);
    return STATUS_OK;
}

static const struct {
    const char *name;
    enum status (*set)(seula_options *options, const char *value, struct error *error);
} table[] = {
    {"connect-timeout", set_connect_timeout},
    {"reconnect-timeout", set_reconnect_timeout},
    {"request-timeout", set_request_timeout},
    {"client-key", set_client_key},
    {"server-key", set_server_key},
    {"id", set_id},
    {"from", set_from},
    {"until", set_until},
    {"name", set_name},
    {"if-exists", set_if_exists},
    {"group", set_group},
    {"key", set_key},
    {"lockstep", set_lockstep},
    {"storage", set_storage},
    {"sync", set_sync},
    {"retain", set_retain},
    {"replicas", set_replicas},
    {"matchers", set_matchers},
    {"sequencers", set_sequencers},
    {"since", set_since},
    {"tuning", set_tuning},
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
