/* seula subscriber: the named subscribers that the server keeps. */
#include "client/cli/answer.h"
#include "client/cli/report.h"
#include "client/cli/table.h"
#include "proto/base/must.h"

static enum status gather_stream(struct remote *remote, const char *stream, json_t *all,
                                 struct error *error)
{
    json_t *answer = NULL;
    enum status status = remote_ask(remote, "subscriber-list", stream, &answer, error);
    const json_t *subscribers = json_object_get(answer, "subscribers");
    for (size_t i = 0; i < json_array_size(subscribers); i++) {
        json_t *row = must_have(json_pack("{s:s}", "stream", stream));
        json_object_update(row, json_array_get(subscribers, i));
        MUST(json_array_append_new(all, row) == 0);
    }
    json_decref(answer);
    return status;
}

/* A stream that has stopped, has no leader or has just been deleted does not hide the others. */
static enum status gather_every_stream(struct remote *remote, json_t *all, struct error *error)
{
    json_t *answer = NULL;
    enum status status = remote_ask(remote, "stream-list", NULL, &answer, error);
    const json_t *streams = json_object_get(answer, "streams");
    for (size_t i = 0; status == STATUS_OK && i < json_array_size(streams); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(streams, i), "name"));
        if (member_is(json_array_get(streams, i), "state", "leaderless")) {
            report("warning: stream '%s' has no leader", name);
            continue;
        }
        status = gather_stream(remote, name, all, error);
        if (status == STATUS_DAMAGED) {
            report_warning(NULL, error->message);
        }
        status = status == STATUS_DAMAGED || status == STATUS_NOT_FOUND ? STATUS_OK : status;
    }
    json_decref(answer);
    return status;
}

static enum status ask_list(struct remote *remote, const struct arguments *arguments,
                            json_t **answer, struct error *error)
{
    json_t *all = must_have(json_array());
    *answer = must_have(json_pack("{s:o}", "subscribers", all));
    return arguments->words.count > 0 ? gather_stream(remote, arguments->words.items[0], all, error)
                                      : gather_every_stream(remote, all, error);
}

static enum status ask_about_one(struct remote *remote, const char *request,
                                 const struct arguments *arguments, json_t **answer,
                                 struct error *error)
{
    const char *const *words = arguments->words.items;
    enum status status = remote_set(remote, "name", words[1], error);
    return status == STATUS_OK ? remote_ask(remote, request, words[0], answer, error) : status;
}

static enum status ask_info(struct remote *remote, const struct arguments *arguments,
                            json_t **answer, struct error *error)
{
    return ask_about_one(remote, "subscriber-info", arguments, answer, error);
}

static enum status ask_delete(struct remote *remote, const struct arguments *arguments,
                              json_t **answer, struct error *error)
{
    return ask_about_one(remote, "subscriber-delete", arguments, answer, error);
}

static void show_list(struct buffer *out, json_t *answer)
{
    static const char *const keys[] = {"stream",     "name",        "kind",
                                       "connected",  "filters",     "cursor",
                                       "lag_events", "lag_seconds", NULL};
    table_write(out, json_object_get(answer, "subscribers"), keys);
}

static void show_info(struct buffer *out, json_t *answer)
{
    static const char *const keys[] = {"number", "text", NULL};
    const json_t *filters = json_object_get(answer, "filter_list");
    for (size_t i = 0; i < json_array_size(filters); i++) {
        json_t *filter = json_array_get(filters, i);
        uint64_t id = (uint64_t)json_integer_value(json_object_get(filter, "id"));
        json_object_set_new(filter, "number", json_integer(filter_number(id)));
        if (json_string_length(json_object_get(filter, "text")) == 0) {
            json_object_set_new(filter, "text", json_string("(every event)"));
        }
    }
    table_write_members(out, answer);
    buffer_append_u8(out, '\n');
    table_write(out, filters, keys);
    json_int_t unlisted = json_integer_value(json_object_get(answer, "filters")) -
                          (json_int_t)json_array_size(filters);
    if (unlisted > 0) {
        buffer_print(out, "and %" JSON_INTEGER_FORMAT " more\n", unlisted);
    }
}

static int run_list(const struct arguments *arguments)
{
    return answer_inquiry(arguments, (struct inquiry){.ask = ask_list, .show = show_list});
}

static int run_info(const struct arguments *arguments)
{
    return answer_inquiry(arguments, (struct inquiry){.ask = ask_info, .show = show_info});
}

static int run_delete(const struct arguments *arguments)
{
    return answer_inquiry(arguments, (struct inquiry){.ask = ask_delete});
}

#define ONE_SUBSCRIBER .words = "STREAM NAME", .words_min = 2, .words_max = 2

const struct command subscriber_list_command = {
    .name = "subscriber",
    .verb = "list",
    .words = "[STREAM]",
    .words_max = 1,
    .summary = "List the named subscribers, and their lag",
    .details = "With no STREAM, it covers every stream.\n",
    .flags = {json_flags},
    .run = run_list,
};

const struct command subscriber_info_command = {
    .name = "subscriber",
    .verb = "info",
    ONE_SUBSCRIBER,
    .summary = "Show a named subscriber, and its filters",
    .flags = {json_flags},
    .run = run_info,
};

const struct command subscriber_delete_command = {
    .name = "subscriber",
    .verb = "delete",
    ONE_SUBSCRIBER,
    .summary = "Delete a named subscriber, and end its processes",
    .run = run_delete,
};
