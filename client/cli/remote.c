#include "client/cli/remote.h"

enum status remote_set(struct remote *remote, const char *option, const char *value,
                       struct error *error)
{
    return remote_check(remote, seula_options_set(remote->options, option, value, remote->error),
                        error);
}

/* It goes by the order given, so that each --retain adds to those before. */
static enum status set_options(struct remote *remote, const struct arguments *arguments,
                               struct error *error)
{
    static const struct {
        const char *flag;
        const char *option;
        const char *value; /* NULL for the flag's own. */
    } options[] = {
        {"connect-timeout", "connect-timeout", NULL},
        {"reconnect-timeout", "reconnect-timeout", NULL},
        {"id", "id", NULL},
        {"from", "from", NULL},
        {"until-end", "until", "end"},
        {"name", "name", NULL},
        {"group", "group", "true"},
        {"key", "key", NULL},
        {"lockstep", "lockstep", NULL},
        {"storage", "storage", NULL},
        {"sync", "sync", NULL},
        {"retain", "retain", NULL},
        {"replicas", "replicas", NULL},
    };
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < arguments->flags.count; i++) {
        struct given_flag given = arguments->flags.items[i];
        for (size_t row = 0; row < COUNT_OF(options); row++) {
            if (strcmp(given.name, options[row].flag) == 0) {
                const char *value = options[row].value != NULL ? options[row].value : given.value;
                status = remote_set(remote, options[row].option, value, error);
            }
        }
    }
    return status;
}

/* NULL leaves it to the library. */
static const char *flag_or_variable(const struct arguments *arguments, const char *flag,
                                    const char *name)
{
    const char *given = arguments_value(arguments, flag);
    const char *variable = getenv(name);
    return given != NULL || variable == NULL || variable[0] == '\0' ? given : variable;
}

static enum status set_key(struct remote *remote, const struct arguments *arguments,
                           const char *flag, const char *variable, struct error *error)
{
    const char *value = flag_or_variable(arguments, flag, variable);
    enum status status = value == NULL ? STATUS_OK : remote_set(remote, flag, value, error);
    if (status != STATUS_OK && !arguments_has(arguments, flag)) {
        error_prefix(error, "$%s: ", variable);
    }
    return status;
}

enum status remote_open(struct remote *remote, const struct arguments *arguments,
                        struct error *error)
{
    if (seula_error_new(&remote->error) != SEULA_OK ||
        seula_options_new(&remote->options) != SEULA_OK ||
        seula_event_new(&remote->event) != SEULA_OK) {
        return FAIL_NO_MEMORY(error);
    }
    enum status status = set_options(remote, arguments, error);
    if (status != STATUS_OK ||
        (status = set_key(remote, arguments, "client-key", "SEULA_CLIENT_KEY", error)) !=
            STATUS_OK ||
        (status = set_key(remote, arguments, "server-key", "SEULA_SERVER_KEY", error)) !=
            STATUS_OK) {
        return status;
    }
    seula_status result = seula_connect(flag_or_variable(arguments, "server", "SEULA_SERVER"),
                                        remote->options, &remote->client, remote->error);
    return remote_check(remote, result, error);
}

void remote_close(struct remote *remote)
{
    seula_close(remote->client);
    seula_event_free(remote->event);
    seula_options_free(remote->options);
    seula_error_free(remote->error);
}

enum status remote_check(const struct remote *remote, seula_status result, struct error *error)
{
    if (result == SEULA_OK) {
        return STATUS_OK;
    }
    /* STATUS_TIMEOUT is kept for --timeout, which has an exit code of its own. */
    enum status status = result == SEULA_TIMEOUT ? STATUS_UNAVAILABLE : (enum status)result;
    return FAIL(error, status, "%s", seula_error_message(remote->error));
}

enum status remote_ask(struct remote *remote, const char *request, const char *stream,
                       json_t **answer, struct error *error)
{
    char *text = NULL;
    seula_status result = seula_request(remote->client, request, stream, remote->options,
                                        answer == NULL ? NULL : &text, remote->error);
    if (result != SEULA_OK || answer == NULL) {
        return remote_check(remote, result, error);
    }
    json_error_t fault;
    *answer = json_loads(text, JSON_ALLOW_NUL, &fault);
    free(text);
    if (*answer == NULL) {
        return FAIL(error, STATUS_PROTOCOL, "cannot read the server's answer: %s", fault.text);
    }
    return STATUS_OK;
}

json_t *remote_ask_briefly(struct remote *remote, const char *request, const char *stream)
{
    json_t *answer = NULL;
    bool is_answered = remote_set(remote, "request-timeout", "1s", NULL) == STATUS_OK &&
                       remote_ask(remote, request, stream, &answer, NULL) == STATUS_OK;
    return is_answered ? answer : NULL;
}

enum status remote_limits(struct remote *remote, struct limits *limits, struct error *error)
{
    const struct {
        const char *name;
        uint64_t *value;
        uint64_t ceiling;
    } wanted[] = {
        {"max-event-size", &limits->event_bytes, LIMITS_CEILING.event_bytes},
        {"max-attributes", &limits->event_attributes, LIMITS_CEILING.event_attributes},
        {"max-event-depth", &limits->event_depth, LIMITS_CEILING.event_depth},
        {"max-filter-size", &limits->filter_bytes, LIMITS_CEILING.filter_bytes},
        {"max-filter-depth", &limits->filter_depth, LIMITS_CEILING.filter_depth},
    };
    json_t *answer = NULL;
    enum status status = remote_ask(remote, "status", NULL, &answer, error);
    for (size_t i = 0; status == STATUS_OK && i < COUNT_OF(wanted); i++) {
        json_t *value = json_object_get(json_object_get(answer, "limits"), wanted[i].name);
        *wanted[i].value = MIN((uint64_t)json_integer_value(value), wanted[i].ceiling);
        if (!json_is_integer(value)) {
            status = FAIL(error, STATUS_PROTOCOL, "the server's status lacks %s", wanted[i].name);
        }
    }
    json_decref(answer);
    return status;
}
