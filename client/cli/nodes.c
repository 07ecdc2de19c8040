/* seula node: listing and draining. */
#include <poll.h>

#include "client/cli/answer.h"
#include "client/cli/overview.h"
#include "client/cli/report.h"
#include "proto/base/must.h"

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

/* NULL if the answer's nodes have none with that id, address or name. */
static const json_t *find_node(const json_t *answer, const char *name)
{
    const json_t *nodes = json_object_get(answer, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        if (member_is(node, "id", name) || member_is(node, "address", name) ||
            member_is(node, "name", name)) {
            return node;
        }
    }
    return NULL;
}

/* Whether it is a driver's, which stops a node as soon as it is drained. */
static bool is_rented(struct remote *remote, const json_t *node)
{
    json_t *scaling = NULL;
    const char *name = json_string_value(json_object_get(node, "name"));
    bool is_so = name != NULL && remote_ask(remote, "scaling", NULL, &scaling, NULL) == STATUS_OK &&
                 find_node(scaling, name) != NULL;
    json_decref(scaling);
    return is_so;
}

/* STATUS_END once it is drained. */
static enum status follow_drain(struct remote *remote, const json_t *node, const char *name,
                                bool was_rented, struct error *error)
{
    if (node == NULL && !was_rented) {
        return FAIL(error, STATUS_NOT_FOUND, "%s left the cluster before it was drained", name);
    }
    if (node == NULL || member_is(node, "state", "drained")) {
        return STATUS_END;
    }
    report_progress("draining %s: it has %lld copies, %lld filters and %lld subscribers%s", name,
                    count_of(node, "copies"), count_of(node, "filters"), count_of(node, "units"),
                    member_is(node, "state", "unreachable") ? ", or had; it does not answer" : "");
    /* The broker does not wait for the node to hear. */
    return member_is(node, "state", "serving") ? remote_ask(remote, "node-drain", name, NULL, error)
                                               : STATUS_OK;
}

static enum status ask_drain(struct remote *remote, const struct arguments *arguments,
                             json_t **answer, struct error *error)
{
    const char *name = arguments->words.items[0];
    enum status status = ask_nodes(remote, arguments, answer, error);
    if (status != STATUS_OK) {
        return status;
    }
    /* Its successor may take its name and its address. */
    json_t *id = json_incref(json_object_get(find_node(*answer, name), "id"));
    bool was_rented = is_rented(remote, find_node(*answer, name));
    status = remote_ask(remote, "node-drain", name, NULL, error);
    while (status == STATUS_OK && !arguments_has(arguments, "no-wait")) {
        poll(NULL, 0, LOOK_EVERY_MS);
        json_decref(*answer);
        if ((status = ask_nodes(remote, arguments, answer, error)) == STATUS_OK) {
            const json_t *node = find_node(*answer, was_rented ? json_string_value(id) : name);
            status = follow_drain(remote, node, name, was_rented, error);
        }
    }
    json_decref(id);
    if (status == STATUS_OK || status == STATUS_END) {
        report("%s is %s", name, status == STATUS_END ? "drained, and can be stopped" : "draining");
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

static const struct flag drain_flags[] = {
    {"no-wait", NULL, "Exit once it has begun"},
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
