#include "bench/elastic/options.h"

#include <math.h>
#include <stdio.h>

#include "controller/node_types.h"
#include "controller/policies/policies.h"
#include "proto/base/must.h"
#include "proto/base/units.h"
#include "proto/formats/text.h"

#define FIELD(name) offsetof(struct options, name)
#define INITIAL_UTILISATION 0.8
#define SPACES " \t\r\n"

enum {
    USUAL_NODES_MAX = 32,
    OPTION_NAME_BYTES = 64
};

const struct parameter options_parameters[] = {
    {"node-rate", PARAMETER_NUMBER, FIELD(node_rate), "1000", 0.001, 1e9,
     .help = "The events that one node serves in a second"},
    {"scale", PARAMETER_NUMBER, FIELD(scale), "1", 1e-6, 1e6,
     .help = "Multiplies the trace's counts"},
    {"promise", PARAMETER_DURATION, FIELD(promise_s), "1s", 0.001, 86400,
     .help = "An event that waits longer is late"},
    {"interval", PARAMETER_DURATION, FIELD(interval_s), "10s", 1, 86400,
     .help = "The span over which quality of service and contradictory actions are judged"},
    {"reserved", PARAMETER_COUNT, FIELD(reserved), "0", 0, NODES_MAX,
     .help = "Nodes that are always there, and are not billed"},
    {"initial", PARAMETER_COUNT, FIELD(initial), "0", 0, NODES_MAX,
     .help = "The nodes to begin with, reserved ones included; 0 suits the first second"},
    {"startup-by-hour", PARAMETER_TEXT, FIELD(startups_text), "",
     .help = "Start-up times from an hour of the day on, such as 0=7m,13=9m"},
    {"sample", PARAMETER_CHOICE, FIELD(sample), "auto", .choices = "auto|200ms|1s",
     .help = "The simulated time between samples; auto is 200ms for up to two days, and then 1s"},
    {"layer", PARAMETER_CHOICE, FIELD(layer), "matchers", .choices = "matchers|sequencers",
     .help = "The layer that is loaded and reported on, with --live"},
    {"subscribers", PARAMETER_COUNT, FIELD(subscribers), "200", 1, 1000,
     .help = "How many share the events, with --live"},
    {0},
};

/* What is known only once every argument has been read. */
struct draft {
    struct tuning tuning;
    bool is_tuned;
    bool has_timeout;
    ARRAY(const char *) policies;
};

static bool take_switch(struct options *options, const char *name)
{
    bool *field = strcmp(name, "json") == 0      ? &options->wants_json
                  : strcmp(name, "history") == 0 ? &options->wants_history
                  : strcmp(name, "live") == 0    ? &options->is_live
                                                 : NULL;
    return field != NULL && (*field = true);
}

static enum status take_value(struct options *options, struct draft *draft, const char *name,
                              const char *value, struct error *error)
{
    const char **text = strcmp(name, "trace") == 0      ? &options->trace.name
                        : strcmp(name, "schedule") == 0 ? &options->paths[OUTPUT_SCHEDULE]
                        : strcmp(name, "plot") == 0     ? &options->paths[OUTPUT_PLOT]
                        : strcmp(name, "report") == 0   ? &options->paths[OUTPUT_REPORT]
                        : strcmp(name, "server") == 0   ? &options->server
                                                        : NULL;
    const struct parameter *own = parameter_find(options_parameters, name);
    const struct parameter *general = parameter_find(tuning_parameters, name);
    if (text != NULL) {
        *text = value;
    } else if (setting_names_equal(name, "policy")) {
        MUST(ARRAY_PUSH(&draft->policies, value));
    } else if (own != NULL) {
        return parameter_set(own, value, options, error);
    } else if (general != NULL) {
        draft->is_tuned = true;
        draft->has_timeout |= general->offset == offsetof(struct tuning, startup_timeout_s);
        return parameter_set(general, value, &draft->tuning, error);
    } else {
        return reader_options_set(&options->trace, name, value, error);
    }
    return STATUS_OK;
}

static enum status take_arguments(struct options *options, struct draft *draft, int count,
                                  char **arguments, struct error *error)
{
    for (int i = 1; i < count; i++) {
        if (strncmp(arguments[i], "--", 2) != 0) {
            return FAIL(error, STATUS_INVALID, "'%s' is no option; name the trace with --trace",
                        arguments[i]);
        }
        char name[OPTION_NAME_BYTES];
        const char *equals = strchr(arguments[i], '=');
        snprintf(name, sizeof name, "%.*s", (int)strcspn(arguments[i] + 2, "="), arguments[i] + 2);
        if (equals == NULL && take_switch(options, name)) {
            continue;
        }
        const char *value = equals != NULL ? equals + 1 : arguments[++i];
        enum status status = take_value(options, draft, name, value != NULL ? value : "", error);
        if (status == STATUS_NOT_FOUND) {
            return FAIL(error, STATUS_INVALID, "there is no option --%s%s; see --help", name,
                        equals != NULL ? " that takes a value" : "");
        }
        if (value == NULL) {
            return FAIL(error, STATUS_INVALID, "--%s needs a value", name);
        }
        if (status != STATUS_OK) {
            error_prefix(error, "--%s: ", name);
            return status;
        }
    }
    return STATUS_OK;
}

/* The last entry also covers the hours before the first. */
static enum status parse_startups(struct options *options, struct error *error)
{
    char text[PARAMETER_TEXT_BYTES];
    memcpy(text, options->startups_text, sizeof text);
    uint64_t first = HOURS_A_DAY;
    uint64_t next = 0;
    for (char *rest = text[0] != '\0' ? text : NULL; rest != NULL;) {
        char *length = strsep(&rest, ",");
        uint64_t hour = 0;
        uint64_t length_ms = 0;
        if (units_parse_count(strsep(&length, "="), &hour, NULL) != STATUS_OK || length == NULL ||
            units_parse_duration(length, &length_ms, NULL) != STATUS_OK || hour < next ||
            hour >= HOURS_A_DAY) {
            return FAIL(error, STATUS_INVALID,
                        "--startup-by-hour: '%s' will not do; use rising hours from 0 to 23, as in "
                        "0=7m,13=9m",
                        options->startups_text);
        }
        first = MIN(first, hour);
        for (next = hour + 1; hour < HOURS_A_DAY + first; hour++) {
            options->startups_s[hour % HOURS_A_DAY] = (double)length_ms / 1000;
        }
    }
    return STATUS_OK;
}

/* `settings` is NAME=VALUE pairs, which go over the options and over --policy-settings. */
static enum status add_contender(struct options *options, const struct tuning *common,
                                 struct bytes policy, const char *settings, struct error *error)
{
    if (options->contenders.count == CONTENDERS_MAX) {
        return FAIL(error, STATUS_LIMIT, "at most %d policies can be compared", CONTENDERS_MAX);
    }
    MUST(ARRAY_PUSH(&options->contenders, (struct contender){.tuning = *common}));
    struct contender *contender = &options->contenders.items[options->contenders.count - 1];
    struct tuning *tuning = &contender->tuning;
    snprintf(tuning->policy_name, sizeof tuning->policy_name, "%.*s", BYTES_PRINT(policy));

    char *words = must_have(strdup(settings));
    ARRAY(const char *) changes = {0};
    for (char *rest, *word = strtok_r(words, SPACES, &rest); word != NULL;
         word = strtok_r(NULL, SPACES, &rest)) {
        MUST(ARRAY_PUSH(&changes, word));
    }
    enum status status = tuning_finish(tuning, USUAL_NODES_MAX, error);
    if (status == STATUS_OK) {
        status = tuning_change(tuning, changes.items, changes.count, error);
    }
    ARRAY_RELEASE(&changes);
    free(words);
    if (status != STATUS_OK) {
        return status;
    }
    snprintf(contender->label, sizeof contender->label, "%s%s", tuning->policy->name, settings);
    uint32_t most = MAX(options->reserved, options->initial);
    return most <= tuning->nodes_max
               ? STATUS_OK
               : FAIL(error, STATUS_INVALID, "--%s is %u but max-nodes is %u; raise --max-nodes",
                      most == options->reserved ? "reserved" : "initial", most, tuning->nodes_max);
}

static enum status add_contenders(struct options *options, const struct tuning *common,
                                  const char *text, struct error *error)
{
    text += strspn(text, SPACES);
    struct bytes name = bytes_of(text, strcspn(text, SPACES));
    if (!text_equals_any_case(name, "all")) {
        return add_contender(options, common, name, text + name.size, error);
    }
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && policies[i] != NULL; i++) {
        status = add_contender(options, common, bytes_from_text(policies[i]->name),
                               text + name.size, error);
    }
    return status;
}

static enum status check(const struct options *options, struct error *error)
{
    const char *fault = NULL;
    if (options->trace.name == NULL) {
        fault = "give --trace FILE, a table of second,requests or minute,requests";
    } else if (options->paths[OUTPUT_SCHEDULE] != NULL && options->contenders.count > 1) {
        fault = "--schedule holds one policy's nodes; give one --policy";
    } else if (options->interval_s != floor(options->interval_s)) {
        fault = "--interval must be whole seconds";
    } else if (options->server != NULL && !options->is_live) {
        fault = "--server needs --live";
    } else if (options->is_live && (options->reserved > 0 || options->startups_text[0] != '\0')) {
        fault = "--reserved and --startup-by-hour are for simulated nodes, and not for --live";
    } else if (options->is_live && options->node_rate != floor(options->node_rate)) {
        fault = "--live needs a whole --node-rate; --scale can raise the trace to suit it";
    }
    return fault == NULL ? STATUS_OK : FAIL(error, STATUS_INVALID, "%s", fault);
}

enum status options_parse(struct options *options, int count, char **arguments, struct error *error)
{
    *options = (struct options){.trace = {.may_look_ahead = true}};
    struct draft draft = {0};
    parameters_reset(options_parameters, options);
    parameters_reset(tuning_parameters, &draft.tuning);

    enum status status = take_arguments(options, &draft, count, arguments, error);
    status = status == STATUS_OK ? parse_startups(options, error) : status;
    if (status == STATUS_OK && options->server != NULL &&
        (draft.is_tuned || draft.policies.count > 0 || options->initial > 0)) {
        status = FAIL(error, STATUS_INVALID,
                      "--server runs with its own policy and settings; change them there, with "
                      "`seula scaling set`");
    }
    if (!options->is_live && !draft.has_timeout) { /* So a long --startup needs no other option. */
        draft.tuning.startup_timeout_s = STARTUP_S_MAX;
    }
    if (draft.policies.count == 0) {
        bool compares = options->paths[OUTPUT_REPORT] != NULL && !options->is_live &&
                        options->paths[OUTPUT_SCHEDULE] == NULL;
        MUST(ARRAY_PUSH(&draft.policies, compares ? "all" : policies[0]->name));
    }
    options->common = draft.tuning;
    options->common.nodes_max =
        draft.tuning.nodes_max > 0 ? draft.tuning.nodes_max : USUAL_NODES_MAX;
    for (size_t i = 0; status == STATUS_OK && i < draft.policies.count; i++) {
        status = add_contenders(options, &draft.tuning, draft.policies.items[i], error);
    }
    ARRAY_RELEASE(&draft.policies);
    return status == STATUS_OK ? check(options, error) : status;
}

void options_release(struct options *options)
{
    reader_options_release(&options->trace);
    ARRAY_RELEASE(&options->contenders);
}

uint32_t options_initial_size(const struct options *options, const struct tuning *tuning,
                              double rate)
{
    double size = options->initial > 0 ? options->initial
                                       : ceil(rate / options->node_rate / INITIAL_UTILISATION);
    if (tuning->hour_budget > 0) {
        size = fmin(size,
                    options->reserved + floor(tuning->hour_budget / tuning->types[0].hour_price));
    }
    return (uint32_t)fmin(fmax(size, MAX(tuning->nodes_min, options->reserved)), tuning->nodes_max);
}

static void describe_table(const struct parameter *row, struct buffer *out)
{
    for (; row->name != NULL; row++) {
        const char *value = row->choices != NULL      ? row->choices
                            : row->initial[0] != '\0' ? row->initial
                                                      : "TEXT";
        buffer_print(out, "  --%s %s\n      %s\n", row->name, value, row->help);
    }
}

void options_describe(struct buffer *out)
{
    describe_table(options_parameters, out);
    describe_table(tuning_parameters, out);
}
