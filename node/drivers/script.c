#include "node/drivers/script.h"

#include "node/drivers/command.h"
#include "proto/base/must.h"
#include "proto/base/number.h"
#include "proto/base/roster.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/text.h"

struct script {
    struct ev_loop *loop;
    const struct settings *settings;
    struct environment environment;
    struct roster runs;
};

struct run {
    struct script *script;
    struct errand *errand;
    struct running_command *command;
    struct roster_place place;
};

static const char *const verbs[] = {
    [DRIVER_START] = "start", [DRIVER_STOP] = "stop", [DRIVER_LIST] = "list"};

static void fail(const struct script *script, struct errand *errand, struct error failure)
{
    const struct driver_call *call = &errand->call;
    error_prefix(&failure, "`%s %s %s` ", basename(script->settings->driver_script),
                 verbs[call->verb],
                 call->verb == DRIVER_LIST ? role_name(layer_role(call->layer)) : call->name);
    errand_finish(errand, &failure);
}

static bool parse_line(struct bytes line, struct listed_node *node)
{
    struct bytes name = bytes_of(line.data, 0);
    while (name.size < line.size && line.data[name.size] != ' ' && line.data[name.size] != '\t') {
        name.size++;
    }
    struct bytes rest = text_trim(bytes_after(line, name.size));
    int64_t order = 0;
    if (!is_node_name(name) || (rest.size > 0 && !number_parse_integer(rest, &order))) {
        return false;
    }
    *node = (struct listed_node){.has_order = rest.size > 0, .order = (uint64_t)order};
    memcpy(node->name, name.data, name.size);
    return order >= 0;
}

static void finish_list(const struct script *script, struct errand *errand,
                        const struct command_result *result)
{
    struct error failure = {0};
    if (result->is_cut) {
        error_set(&failure, STATUS_LIMIT, "printed over %d bytes", COMMAND_OUTPUT_BYTES_MAX);
    }
    ARRAY(struct listed_node) nodes = {0};
    for (struct bytes rest = result->output; rest.size > 0 && failure.status == STATUS_OK;) {
        struct bytes line = text_trim(text_take_line(&rest));
        struct listed_node node;
        if (parse_line(line, &node)) {
            MUST(ARRAY_PUSH(&nodes, node));
        } else if (line.size > 0) {
            error_set(&failure, STATUS_INVALID,
                      "printed \"%s\"; each line must be NAME, or NAME and a whole number",
                      excerpt_of(line).text);
        }
    }
    if (failure.status == STATUS_OK) {
        errand_finish_list(errand, nodes.items, nodes.count);
    } else {
        fail(script, errand, failure);
    }
    ARRAY_RELEASE(&nodes);
}

static void free_run(struct run *run)
{
    roster_leave(&run->script->runs, &run->place);
    command_free(run->command);
    free(run);
}

static void finish(void *owner, const struct command_result *result)
{
    struct run *run = owner;
    if (result->failure != NULL) {
        fail(run->script, run->errand, *result->failure);
    } else if (run->errand->call.verb == DRIVER_LIST) {
        finish_list(run->script, run->errand, result);
    } else {
        errand_finish(run->errand, NULL);
    }
    free_run(run);
}

static void begin(void *self, struct errand *errand)
{
    struct script *script = self;
    const struct driver_call *call = &errand->call;
    const char *path = script->settings->driver_script;
    const char *verb = verbs[call->verb];
    const char *role = role_name(layer_role(call->layer));
    const char *const words[][6] = {[DRIVER_START] = {path, verb, call->name, role, call->type},
                                    [DRIVER_STOP] = {path, verb, call->name, role},
                                    [DRIVER_LIST] = {path, verb, role}};
    struct run *run = must_allocate(sizeof *run);
    *run = (struct run){.script = script, .errand = errand};
    struct command_config config = {script->loop,
                                    words[call->verb],
                                    &script->environment,
                                    script->settings->driver_timeout_ms,
                                    finish,
                                    run};
    struct error failure;
    if (command_start(&config, &run->command, &failure) == STATUS_OK) {
        roster_join(&script->runs, &run->place, run);
    } else {
        free(run);
        fail(script, errand, failure);
    }
}

/* A call that is cut short is in the executor's record, so the next controller repeats it. */
static void close_script(void *self, const bool *is_hurried)
{
    (void)is_hurried;
    struct script *script = self;
    for (struct run *run; (run = roster_take(&script->runs)) != NULL;) {
        free_run(run);
    }
    environment_release(&script->environment);
    free(script);
}

struct backend script_driver_new(struct ev_loop *loop, const struct settings *settings)
{
    struct address parent = settings_own_address(settings);
    struct script *script = must_allocate(sizeof *script);
    *script = (struct script){loop, settings, environment_for_nodes(settings, &parent), {0}};
    environment_set(&script->environment, "SEULA_NODE_PREFIX", settings->tuning.node_prefix);
    return (struct backend){begin, close_script, script, .is_local = false};
}
