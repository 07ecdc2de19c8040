/* seula status and seula stream: one request each, whose answer is shown as text or as JSON. */
#include "client/cli/answer.h"
#include "client/cli/overview.h"
#include "client/cli/report.h"

static int run_status(const struct arguments *arguments)
{
    return answer_inquiry(arguments, (struct inquiry){.request = "status", .show = show_status});
}

static int run_create(const struct arguments *arguments)
{
    return answer_inquiry(arguments,
                          (struct inquiry){.request = "stream-create", .show = show_stream});
}

static int run_set(const struct arguments *arguments)
{
    if (!arguments_has(arguments, "storage") && !arguments_has(arguments, "sync") &&
        !arguments_has(arguments, "retain") && !arguments_has(arguments, "replicas")) {
        struct error error;
        error_set(&error, STATUS_INVALID,
                  "stream set needs --storage, --sync, --retain or --replicas");
        return report_outcome(error.status, &error);
    }
    return answer_inquiry(arguments,
                          (struct inquiry){.request = "stream-set", .show = show_stream});
}

static int run_info(const struct arguments *arguments)
{
    return answer_inquiry(arguments,
                          (struct inquiry){.request = "stream-info", .show = show_stream});
}

static int run_list(const struct arguments *arguments)
{
    return answer_inquiry(arguments,
                          (struct inquiry){.request = "stream-list", .show = show_streams});
}

static int run_delete(const struct arguments *arguments)
{
    return answer_inquiry(arguments, (struct inquiry){.request = "stream-delete"});
}

static const struct flag setting_flags[] = {
    {"storage", "KIND", "disk, or memory, which keeps only recent events and none over a restart"},
    {"sync", "WHEN", "always, or 1s, which acknowledges first and syncs within a second"},
    {"retain", "LIMIT", "An age such as 7d, a size such as 10GiB, or forever; may be repeated"},
    {"replicas", "N", "How many brokers of a cluster keep a copy"},
    {0},
};

#define ONE_STREAM .words = "STREAM", .words_min = 1, .words_max = 1

const struct command status_command = {
    .name = "status",
    .summary = "Show the nodes, the streams and the limits",
    .flags = {json_flags},
    .run = run_status,
};

const struct command stream_create_command = {
    .name = "stream",
    .verb = "create",
    ONE_STREAM,
    .summary = "Make a stream",
    .details = "pub and sub make one too, with the server's defaults.\n"
               "It is no failure if the stream exists with the same settings.\n",
    .flags = {setting_flags, json_flags},
    .run = run_create,
};

const struct command stream_set_command = {
    .name = "stream",
    .verb = "set",
    ONE_STREAM,
    .summary = "Change a stream's settings",
    .details = "Those that are not given stay as they are.\n"
               "Its storage can change only while it has no events and no clients.\n",
    .flags = {setting_flags, json_flags},
    .run = run_set,
};

const struct command stream_info_command = {
    .name = "stream",
    .verb = "info",
    ONE_STREAM,
    .summary = "Show a stream, and the attributes that its events have",
    .flags = {json_flags},
    .run = run_info,
};

const struct command stream_list_command = {
    .name = "stream",
    .verb = "list",
    .summary = "List the streams",
    .flags = {json_flags},
    .run = run_list,
};

const struct command stream_delete_command = {
    .name = "stream",
    .verb = "delete",
    ONE_STREAM,
    .summary = "Delete a stream and its events, and end its clients",
    .run = run_delete,
};
