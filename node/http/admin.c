#include "node/http/admin.h"

#include "node/http/answer.h"
#include "node/http/ask.h"
#include "node/http/endpoints.h"
#include "node/http/words.h"
#include "proto/base/must.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/text.h"

void admin_check_health(struct call *call)
{
    const struct session *session = &call->frontend->uplink.session;
    const char *obstacle = call->frontend->obstacle;
    if (obstacle == NULL && !session_is_connected(session) && session->loss.status != STATUS_OK) {
        obstacle = "no broker answers";
    }
    if (obstacle == NULL) {
        call_answer_json(call, MHD_HTTP_OK, json_pack("{ss}", "status", "ok"));
    } else {
        call_refuse(call, MHD_HTTP_SERVICE_UNAVAILABLE, STATUS_UNAVAILABLE, "%s", obstacle);
    }
}

void admin_relay(struct call *call)
{
    seula_options options = *options_or_defaults(NULL);
    const char *since = call_parameter(call, "since");
    const char *name = call->subject != NULL ? call->subject : call_parameter(call, "name");
    struct error error;
    if ((since != NULL && option_set(&options, "since", since, &error) != STATUS_OK) ||
        (name != NULL && option_set(&options, "name", name, &error) != STATUS_OK)) {
        call_fail(call, &error);
    } else {
        call_ask(call, call->endpoint->command, call->stream, &options, NULL);
    }
}

void admin_drain(struct call *call)
{
    call_ask(call, "node-drain", call->subject, NULL, NULL);
}

/* An empty body is an empty object. */
static enum status read_object(const struct call *call, const char *members, json_t **object,
                               struct error *error)
{
    struct bytes text = buffer_bytes(&call->body);
    text_take(&text, TEXT_BOM);
    json_error_t fault;
    *object = text.size == 0
                  ? json_object()
                  : json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, &fault);
    if (!json_is_object(*object)) {
        return FAIL(error, STATUS_INVALID, "the body must be a JSON object%s%s",
                    *object == NULL ? ": " : "", *object == NULL ? fault.text : "");
    }
    const char *name;
    json_t *value;
    json_object_foreach(*object, name, value)
    {
        if (!words_have(members, bytes_from_text(name))) {
            return FAIL(error, STATUS_INVALID, "there is no member \"%s\"; the members are: %s",
                        excerpt_of(bytes_from_text(name)).text, members);
        }
    }
    return STATUS_OK;
}

/* As a user would write it on a command line. */
static enum status spell(const char *name, json_t *value, struct buffer *out, struct error *error)
{
    if (json_is_string(value)) {
        buffer_append_text(out, json_string_value(value));
    } else if (json_is_number(value) || json_is_boolean(value)) {
        buffer_append_json(out, json_incref(value));
    } else {
        return FAIL(error, STATUS_INVALID, "\"%s\" must be text or a number",
                    excerpt_of(bytes_from_text(name)).text);
    }
    return STATUS_OK;
}

static enum status spell_tuning(json_t *settings, struct buffer *out, struct error *error)
{
    if (!json_is_object(settings)) {
        return FAIL(error, STATUS_INVALID,
                    "\"settings\" must be an object, such as {\"policy\": \"hpa\"}");
    }
    const char *name;
    json_t *value;
    json_object_foreach(settings, name, value)
    {
        size_t start = out->size;
        buffer_print(out, "%s=", name);
        if (spell(name, value, out, error) != STATUS_OK) {
            return STATUS_INVALID;
        }
        if (text_has(bytes_after(buffer_bytes(out), start), ' ')) {
            return FAIL(error, STATUS_INVALID, "write \"%s\" and its value with no spaces",
                        excerpt_of(bytes_from_text(name)).text);
        }
        buffer_append_u8(out, ' ');
    }
    return STATUS_OK;
}

static enum status read_member(const char *name, json_t *value, seula_options *options,
                               struct error *error)
{
    struct buffer text = {0};
    bool is_tuning = strcmp(name, "settings") == 0;
    enum status status =
        is_tuning ? spell_tuning(value, &text, error) : spell(name, value, &text, error);
    if (status == STATUS_OK) {
        status = option_set(options, is_tuning ? "tuning" : name, buffer_text(&text), error);
    }
    buffer_release(&text);
    return status;
}

static void release_json(void *json)
{
    json_decref(json);
}

/* The body becomes the call's state. If false, the call has been answered. */
static bool read_options(struct call *call, const char *members, seula_options *options)
{
    static const struct task task = {.release = release_json};
    json_t *object;
    struct error error;
    enum status status = read_object(call, members, &object, &error);
    call->task = &task;
    call->state = object;
    *options = *options_or_defaults(NULL);
    for (void *at = json_object_iter(object); at != NULL && status == STATUS_OK;
         at = json_object_iter_next(object, at)) {
        status = read_member(json_object_iter_key(at), json_object_iter_value(at), options, &error);
    }
    if (status != STATUS_OK) {
        call_fail(call, &error);
    }
    return status == STATUS_OK;
}

void admin_set_stream(struct call *call)
{
    seula_options options;
    if (read_options(call, "storage sync retain replicas matchers sequencers", &options)) {
        call_ask(call, call->endpoint->command, call->stream, &options, NULL);
    }
}

/* The controller takes one member at a time. The settings go first, since they bound the others. */
static void set_next_member(struct call *call, json_t *answer)
{
    (void)answer;
    json_t *left = call->state;
    seula_options options = *options_or_defaults(NULL);
    const char *name = json_object_get(left, "settings") != NULL
                           ? "settings"
                           : json_object_iter_key(json_object_iter(left));
    MUST(read_member(name, json_object_get(left, name), &options, &(struct error){0}) == STATUS_OK);
    json_object_del(left, name);
    call_ask(call, "scaling-set", NULL, &options,
             json_object_size(left) > 0 ? set_next_member : NULL);
}

void admin_set_scaling(struct call *call)
{
    seula_options options;
    if (!read_options(call, "matchers sequencers settings", &options)) {
        return;
    }
    if (json_object_size(call->state) == 0) {
        call_fail(call, &(struct error){STATUS_INVALID, "give matchers, sequencers or settings"});
    } else {
        set_next_member(call, NULL);
    }
}
