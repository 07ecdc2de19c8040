/* seula node and seula scale: operating a cluster by hand. */
#include <poll.h>

#include "client/cli/answer.h"
#include "client/cli/overview.h"
#include "client/cli/report.h"
#include "proto/base/must.h"
#include "proto/base/units.h"

enum {
    LOOK_EVERY_MS = 250
};

static enum status ask_nodes(struct remote *remote, const struct arguments *arguments,
                             json_t **answer, struct error *error)
{
    (void)arguments;
    json_t *all = NULL;
    enum status status = remote_ask(remote, "status", NULL, &all, error);
    *answer = must_have(json_pack("{s:O*}", "nodes", json_object_get(all, "nodes")));
    json_decref(all);
    return status;
}

static json_int_t count_of(const json_t *node, const char *key)
{
    return json_integer_value(json_object_get(node, key));
}

/* STATUS_END once it is drained. */
static enum status follow_drain(struct remote *remote, const json_t *nodes, const char *name,
                                struct error *error)
{
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        if (!member_is(node, "id", name) && !member_is(node, "address", name)) {
            continue;
        }
        if (member_is(node, "state", "drained")) {
            return STATUS_END;
        }
        report_progress(
            "draining %s: it has %lld copies, %lld filters and %lld subscribers%s", name,
            count_of(node, "copies"), count_of(node, "filters"), count_of(node, "units"),
            member_is(node, "state", "unreachable") ? ", or had; it does not answer" : "");
        /* The broker does not wait for the node to hear. */
        return member_is(node, "state", "serving")
                   ? remote_ask(remote, "node-drain", name, NULL, error)
                   : STATUS_OK;
    }
    return FAIL(error, STATUS_NOT_FOUND, "%s left the cluster before it was drained", name);
}

static enum status ask_drain(struct remote *remote, const struct arguments *arguments,
                             json_t **answer, struct error *error)
{
    const char *name = arguments->words.items[0];
    enum status status = remote_ask(remote, "node-drain", name, NULL, error);
    while (status == STATUS_OK && !arguments_has(arguments, "no-wait")) {
        poll(NULL, 0, LOOK_EVERY_MS);
        json_decref(*answer);
        if ((status = ask_nodes(remote, arguments, answer, error)) == STATUS_OK) {
            status = follow_drain(remote, json_object_get(*answer, "nodes"), name, error);
        }
    }
    if (status == STATUS_OK || status == STATUS_END) {
        report("%s is %s", name, status == STATUS_END ? "drained, and can be stopped" : "draining");
    }
    return status;
}

static void warn_of_too_few(struct remote *remote, const char *kind, uint64_t wanted)
{
    json_t *answer = remote_ask_briefly(remote, "status", NULL);
    const json_t *nodes = json_object_get(answer, "nodes");
    size_t running = 0;
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        const json_t *roles = json_object_get(node, "roles");
        for (size_t j = 0; j < json_array_size(roles) && member_is(node, "state", "serving"); j++) {
            const char *role = json_string_value(json_array_get(roles, j));
            running += role != NULL && strncmp(role, kind, strlen(kind) - strlen("s")) == 0;
        }
    }
    if (answer != NULL && running < wanted) {
        report("warning: there are too few %s (%zu); the stream spreads further as more join", kind,
               running);
    }
    json_decref(answer);
}

static enum status ask_scale(struct remote *remote, const struct arguments *arguments,
                             json_t **answer, struct error *error)
{
    const char *kind = arguments->command->verb;
    const char *width = arguments->words.items[0];
    enum status status = remote_set(remote, kind, width, error);
    if (status == STATUS_OK) {
        status =
            remote_ask(remote, "stream-set", arguments_value(arguments, "stream"), answer, error);
    }
    uint64_t wanted;
    if (status == STATUS_OK && units_parse_count(width, &wanted, NULL) == STATUS_OK) {
        warn_of_too_few(remote, kind, wanted);
    }
    return status;
}

static int run_list(const struct arguments *arguments)
{
    return answer_inquiry(arguments, (struct inquiry){.ask = ask_nodes, .show = show_nodes});
}

static int run_drain(const struct arguments *arguments)
{
    return answer_inquiry(arguments, (struct inquiry){.ask = ask_drain});
}

static int run_scale(const struct arguments *arguments)
{
    if (!arguments_has(arguments, "stream")) {
        struct error error;
        error_set(&error, STATUS_INVALID,
                  "scale needs --stream for now: it spreads one stream over the nodes that are "
                  "running, and does not start or stop any");
        return report_outcome(error.status, &error);
    }
    return answer_inquiry(arguments, (struct inquiry){.ask = ask_scale, .show = show_stream});
}

static const struct flag drain_flags[] = {
    {"no-wait", NULL, "Exit once it has begun"},
    {0},
};

static const struct flag scale_flags[] = {
    {"stream", "STREAM", "The stream to spread"},
    {0},
};

const struct command node_list_command = {
    .name = "node",
    .verb = "list",
    .summary = "List the nodes",
    .flags = {json_flags},
    .run = run_list,
};

const struct command node_drain_command = {
    .name = "node",
    .verb = "drain",
    .words = "ID|ADDRESS",
    .words_min = 1,
    .words_max = 1,
    .summary = "Move a node's work to the others",
    .details = "It waits until the node is drained, which can then be stopped.\n",
    .flags = {drain_flags},
    .run = run_drain,
};

#define SCALE_COMMAND(kind)                                                                        \
    {                                                                                              \
        .name = "scale", .verb = #kind, .words = "N|auto", .words_min = 1, .words_max = 1,         \
        .summary = "Spread a stream over N of the running " #kind,                                 \
        .details = "auto leaves the number to the cluster.\n", .flags = {scale_flags, json_flags}, \
        .run = run_scale                                                                           \
    }

const struct command scale_matchers_command = SCALE_COMMAND(matchers);
const struct command scale_sequencers_command = SCALE_COMMAND(sequencers);
