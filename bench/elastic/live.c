#include "bench/elastic/live.h"

#include <math.h>
#include <unistd.h>

#include "bench/common/clock.h"
#include "bench/elastic/roll.h"
#include "bench/elastic/scratch_server.h"
#include "bench/elastic/traffic.h"
#include "proto/base/must.h"

#define LOOK_EVERY_S (SAMPLE_EVERY_MS / 1000.0)

/* The layer that is not measured is left this many times the capacity that the peak takes. */
#define SPARE 2

static const char *const layer_words[LAYER_COUNT] = {"matchers", "sequencers"};

struct live {
    const struct trace *trace;
    const struct options *options;
    const struct tuning *tuning;
    struct caller caller;
    bool is_pinned;
};

enum status live_learn_settings(const char *server, struct contender *contender,
                                struct error *error)
{
    struct caller caller = caller_open(&(struct target){server, NULL});
    json_t *scaling = caller_ask(&caller, "scaling", NULL, NULL);
    caller_close(&caller);
    size_t place;
    json_t *setting;
    enum status status = STATUS_OK;
    json_array_foreach(json_object_get(scaling, "settings"), place, setting)
    {
        const char *name = "";
        const char *value = "";
        json_unpack(setting, "{ss ss}", "name", &name, "value", &value);
        const struct parameter *row = parameter_find(tuning_parameters, name);
        if (row != NULL && status == STATUS_OK) {
            status = parameter_set(row, value, &contender->tuning, error);
        }
    }
    json_decref(scaling);
    status = status == STATUS_OK ? tuning_finish(&contender->tuning, NODES_MAX, error) : status;
    memcpy(contender->label, contender->tuning.policy_name, sizeof contender->label);
    return status;
}

/* A request with one option. `stream` is NULL for one about the cluster. */
static void request(struct live *live, const char *command, const char *stream, const char *option,
                    const char *value)
{
    struct caller *caller = &live->caller;
    seula_options_free(caller->options);
    MUST(seula_options_new(&caller->options) == SEULA_OK);
    if (option != NULL) {
        caller_set(caller, option, value);
    }
    caller_check(caller, seula_request(caller->client, command, stream, caller->options, NULL,
                                       caller->error));
}

static void set_size(struct live *live, const char *command, const char *stream, enum layer layer,
                     uint32_t size)
{
    char text[16];
    snprintf(text, sizeof text, "%u", size);
    request(live, command, stream, layer_words[layer], text);
}

static void pin(struct live *live, enum layer layer, uint32_t size)
{
    set_size(live, "scaling-set", NULL, layer, size);
    double give_up_s = steady_seconds() + 1e-3 * PATIENCE_MS;
    for (json_int_t serving = 0; serving < size; sleep_until(steady_seconds() + LOOK_EVERY_S / 4)) {
        json_t *scaling = caller_ask(&live->caller, "scaling", NULL, NULL);
        json_unpack(json_array_get(json_object_get(scaling, "layers"), layer), "{sI}", "serving",
                    &serving);
        json_decref(scaling);
        if (steady_seconds() > give_up_s) {
            caller_give_up("%u %s did not come up; --history shows the server's log", size,
                           layer_words[layer]);
        }
    }
}

static uint32_t spare_nodes(const struct live *live)
{
    double peak = 0;
    for (size_t second = 0; second < live->trace->seconds; second += live->trace->row_s) {
        peak = fmax(peak, trace_rate(live->trace, second));
    }
    double nodes = ceil(SPARE * peak / live->options->node_rate);
    return (uint32_t)fmin(fmax(nodes, live->tuning->nodes_min), live->tuning->nodes_max);
}

/* Every event passes a matcher, so to load the sequencers alone takes matchers to spare. */
static void size_own_server(struct live *live)
{
    const struct options *options = live->options;
    if (options->layer == LAYER_SEQUENCERS) {
        pin(live, LAYER_MATCHERS, spare_nodes(live));
        set_size(live, "stream-set", live->caller.stream, LAYER_MATCHERS, spare_nodes(live));
    }
    pin(live, options->layer,
        options_initial_size(options, live->tuning, trace_rate(live->trace, 0)));
    live->is_pinned = true;
}

static void watch(struct live *live, struct outcome *outcome, double start_s,
                  struct second *seconds)
{
    struct roll roll = {.caller = &live->caller, .outcome = outcome};
    size_t looks = 1000 / SAMPLE_EVERY_MS;
    for (size_t look = 0; look < looks * live->trace->seconds; look++) {
        struct second *second = &seconds[look / looks];
        roll_call(&roll, (double)look * LOOK_EVERY_S, second);
        second->nodes = look % looks == 0 ? roll.nodes : second->nodes;
        second->busy_s += roll.utilisation * roll.nodes.serving * LOOK_EVERY_S;
        if (live->is_pinned && look == looks - 1) { /* By now the policy has seen some load. */
            request(live, "scaling-set", NULL, layer_words[live->options->layer], "auto");
        }
        sleep_until(start_s + (double)(look + 1) * LOOK_EVERY_S);
    }
    roll_close(&roll, (double)live->trace->seconds);
}

static void play(const char *server, const struct trace *trace, struct outcome *outcome)
{
    char stream[64];
    snprintf(stream, sizeof stream, "seula-bench-elastic-%d", (int)getpid());
    struct target target = {server, stream};
    struct live live = {.trace = trace,
                        .options = outcome->options,
                        .tuning = &outcome->contender->tuning,
                        .caller = caller_open(&target)};
    request(&live, "stream-create", stream, "storage", "memory");
    uint32_t stride = live.options->layer == LAYER_MATCHERS ? spare_nodes(&live) : 1;
    struct traffic *traffic = traffic_open(&target, trace, live.options, stride);
    if (live.options->server == NULL) {
        size_own_server(&live);
    }
    struct second *seconds = must_allocate(trace->seconds * sizeof *seconds);
    double start_s = steady_seconds();
    traffic_start(traffic, start_s);
    watch(&live, outcome, start_s, seconds);
    traffic_finish(traffic, seconds);
    for (size_t i = 0; i < trace->seconds; i++) {
        outcome_add_second(outcome, &seconds[i]);
    }
    free(seconds);
    request(&live, "stream-delete", stream, NULL, NULL);
    caller_close(&live.caller);
}

enum status live_run(const struct trace *trace, struct outcome *outcome, struct error *error)
{
    if (outcome->options->server != NULL) {
        play(outcome->options->server, trace, outcome);
        return STATUS_OK;
    }
    struct scratch server;
    enum status status =
        scratch_server_start(&server, outcome->options, &outcome->contender->tuning, error);
    if (status != STATUS_OK) {
        return status;
    }
    play(server.address, trace, outcome);
    return scratch_server_stop(&server, error);
}
