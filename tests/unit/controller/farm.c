#include "tests/unit/controller/farm.h"

#include <stdio.h>

#include "proto/base/must.h"

/* The wishes travel in findings that the scaler itself does not read. */
static void obey(const void *settings, void *memory, const struct situation *situation,
                 struct plan *plan)
{
    (void)settings;
    (void)memory;
    assert_true(situation->interval_s > 0);
    if (situation->findings.stored_bytes > 0) {
        plan->counts[1] = (uint32_t)situation->findings.served_rate;
        plan_size(plan, situation->findings.stored_bytes, "the test says so");
    }
}

static const struct policy obedient = {.name = "obedient", .decide = obey};

void farm_wish(struct farm *farm, enum layer layer, uint32_t nodes)
{
    farm->findings[layer].stored_bytes = nodes;
}

void farm_wish_second_type(struct farm *farm, uint32_t nodes)
{
    farm->findings[LAYER_MATCHERS].served_rate = nodes;
}

void farm_set_flags(struct farm *farm, const char *settings)
{
    parameters_reset(tuning_parameters, &farm->tuning);
    char *copy = must_have(strdup(settings));
    for (char *rest = copy; rest != NULL && rest[0] != '\0';) {
        assert_ok(parameters_assign(tuning_parameters, strsep(&rest, " "), &farm->tuning, NULL));
    }
    free(copy);
    assert_ok(tuning_finish(&farm->tuning, 10, NULL));
    if (strstr(settings, "policy=") == NULL) {
        farm->tuning.policy = &obedient;
    }
}

struct farm *farm_new(const char *settings)
{
    struct farm *farm = must_allocate(sizeof *farm);
    farm_set_flags(farm, settings);
    farm->now = (struct moment){.steady_ms = 5000, .unix_ms = 1800000000000};
    farm->startup_ms = 10 * SECOND_MS;
    farm->drain_ms = 400;
    farm_add(farm, LAYER_MATCHERS, "", true);
    farm_add(farm, LAYER_SEQUENCERS, "", true);
    return farm;
}

void farm_free(struct farm *farm)
{
    scaler_free(farm->scaler);
    buffer_release(&farm->offered);
    buffer_release(&farm->stored);
    buffer_release(&farm->log);
    free(farm);
}

struct machine *farm_add(struct farm *farm, enum layer layer, const char *name, bool is_by_hand)
{
    assert_true(farm->machine_count < FARM_NODES_MAX);
    struct machine *machine = &farm->machines[farm->machine_count++];
    *machine = (struct machine){.layer = layer, .is_by_hand = is_by_hand};
    snprintf(machine->name, sizeof machine->name, "%s", name);
    return machine;
}

struct machine *farm_find(struct farm *farm, const char *name)
{
    for (size_t i = 0; i < farm->machine_count; i++) {
        if (strcmp(farm->machines[i].name, name) == 0) {
            return &farm->machines[i];
        }
    }
    return NULL;
}

void farm_remove(struct farm *farm, const char *name)
{
    struct machine *machine = farm_find(farm, name);
    if (machine != NULL) {
        *machine = farm->machines[--farm->machine_count];
    }
}

uint32_t farm_running(const struct farm *farm, enum layer layer)
{
    uint32_t count = 0;
    for (size_t i = 0; i < farm->machine_count; i++) {
        count += farm->machines[i].layer == layer && !farm->machines[i].is_by_hand;
    }
    return count;
}

static bool answers(const struct farm *farm, const struct machine *machine)
{
    return !machine->is_mute && farm->now.steady_ms >= machine->answers_ms;
}

static bool has_work(const struct farm *farm, const struct machine *machine)
{
    return machine->duty == DUTY_SERVE || farm->now.steady_ms < machine->drained_ms;
}

static uint64_t order_of(const struct machine *machine)
{
    return strtoull(strrchr(machine->name, '-') + 1, NULL, 10);
}

static void judge_stop(struct farm *farm, const struct machine *machine)
{
    /* One that comes up between the decision and the call cannot have been drained. */
    bool is_settled = farm->now.steady_ms >= machine->ready_ms + 2 * SECOND_MS;
    farm->rough_stops += is_settled && answers(farm, machine) && has_work(farm, machine);
    for (size_t i = 0; i < farm->machine_count; i++) {
        const struct machine *other = &farm->machines[i];
        farm->unordered_stops += other->layer == machine->layer && !other->is_by_hand &&
                                 order_of(other) > order_of(machine);
    }
}

static void submit(void *host, const struct driver_call *call)
{
    struct farm *farm = host;
    if (call->verb != DRIVER_LIST) {
        assert_true(farm->stored.size > 0);
        assert_non_null(
            memmem(farm->stored.data, farm->stored.size, call->name, strlen(call->name)));
    }
    if (call->verb == DRIVER_STOP && farm_find(farm, call->name) != NULL) {
        judge_stop(farm, farm_find(farm, call->name));
    }
    assert_true(farm->call_count < COUNT_OF(farm->calls));
    farm->submitted[call->verb]++;
    uint64_t takes_ms = farm->call_ms + (call->verb == DRIVER_START ? farm->start_call_ms : 0);
    farm->calls[farm->call_count++] =
        (struct open_call){.call = *call, .due_ms = farm->now.steady_ms + takes_ms};
}

static void keep(void *host, struct bytes record)
{
    struct farm *farm = host;
    assert_int_equal(farm->offered.size, 0);
    buffer_append(&farm->offered, record);
    farm->keeps++;
}

static void set_duty(void *host, const char *name, enum duty duty)
{
    struct farm *farm = host;
    struct machine *machine = farm_find(farm, name);
    assert_false(machine->is_by_hand);
    machine->duty = duty;
    machine->drained_ms = farm->now.steady_ms + farm->drain_ms;
}

static void notify(void *host, enum severity severity, const char *text)
{
    (void)severity;
    buffer_print(&((struct farm *)host)->log, "%s\n", text);
}

static void land_record(struct farm *farm)
{
    if (farm->offered.size > 0 && !farm->is_store_down) {
        buffer_clear(&farm->stored);
        buffer_append(&farm->stored, buffer_bytes(&farm->offered));
    }
}

void farm_store(struct farm *farm)
{
    if (farm->offered.size > 0) {
        land_record(farm);
        buffer_clear(&farm->offered);
        scaler_kept(farm->scaler, !farm->is_store_down);
    }
}

static size_t list(const struct farm *farm, enum layer layer, struct listed_node *nodes)
{
    size_t count = 0;
    for (size_t i = 0; i < farm->machine_count; i++) {
        const struct machine *machine = &farm->machines[i];
        if (machine->layer == layer && !machine->is_by_hand) {
            nodes[count] = (struct listed_node){"", farm->has_orders, order_of(machine)};
            memcpy(nodes[count++].name, machine->name, NODE_NAME_BYTES);
        }
    }
    return count;
}

static void boot(struct farm *farm, const struct driver_call *call, const char *name)
{
    if (farm_find(farm, name) == NULL) {
        struct machine *machine = farm_add(farm, call->layer, name, false);
        memcpy(machine->type, call->type, sizeof machine->type);
        machine->ready_ms = farm->now.steady_ms + farm->startup_ms;
        machine->answers_ms = machine->ready_ms - farm->loading_ms;
    }
}

static void fill_gaps(struct farm *farm, const struct driver_call *call)
{
    struct listed_node nodes[FARM_NODES_MAX];
    for (size_t i = list(farm, call->layer, nodes); i-- > 0;) {
        for (unsigned order = 0; order < nodes[i].order; order++) {
            char name[NODE_NAME_BYTES];
            snprintf(name, sizeof name, "seula-%s-%u",
                     call->layer == LAYER_MATCHERS ? "matcher" : "sequencer", order);
            boot(farm, call, name);
        }
    }
}

static void carry_out(struct farm *farm, struct open_call open)
{
    static const struct error failure = {STATUS_SYSTEM, "the cloud says \xff\nno"};
    const struct driver_call *call = &open.call;
    struct listed_node nodes[FARM_NODES_MAX];
    struct driver_answer answer = {.call = *call, .nodes = nodes};
    if (farm->fails[call->verb]) {
        answer.failure = &failure;
    } else if (call->verb == DRIVER_LIST) {
        answer.node_count = list(farm, call->layer, nodes);
    } else if (call->verb == DRIVER_STOP) {
        farm_remove(farm, call->name);
    } else {
        boot(farm, call, call->name);
    }
    if (farm->has_orders) {
        fill_gaps(farm, call);
    }
    if (!open.is_orphan) {
        scaler_take_answer(farm->scaler, &answer);
    }
}

void farm_answer(struct farm *farm)
{
    for (size_t i = 0; i < farm->call_count;) {
        struct open_call open = farm->calls[i];
        if (open.due_ms > farm->now.steady_ms) {
            i++;
            continue;
        }
        memmove(&farm->calls[i], &farm->calls[i + 1], (--farm->call_count - i) * sizeof open);
        carry_out(farm, open);
    }
}

void farm_kill_controller(struct farm *farm, bool lands_last_record)
{
    if (lands_last_record) {
        land_record(farm);
    }
    buffer_clear(&farm->offered);
    for (size_t i = 0; i < farm->call_count; i++) {
        farm->calls[i].is_orphan = true;
    }
    scaler_free(farm->scaler);
    farm->scaler = NULL;
}

static void elect(struct farm *farm)
{
    struct scaler_config config = {
        .tuning = &farm->tuning,
        .driver = {farm->has_no_driver ? NULL : submit, farm, "fake", farm->is_local},
        .record = buffer_bytes(&farm->stored),
        .keep = keep,
        .set_duty = set_duty,
        .notify = notify,
        .host = farm};
    assert_ok(scaler_new(&config, &farm->scaler, NULL));
}

void farm_begin_step(struct farm *farm)
{
    if (farm->scaler == NULL) {
        elect(farm);
    }
    farm->now.steady_ms += SAMPLE_EVERY_MS;
    farm->now.unix_ms += SAMPLE_EVERY_MS;
    struct presence presences[FARM_NODES_MAX];
    size_t count = 0;
    for (size_t i = 0; i < farm->machine_count; i++) {
        const struct machine *machine = &farm->machines[i];
        if (answers(farm, machine)) {
            presences[count] =
                (struct presence){.name = machine->name,
                                  .duty = machine->duty,
                                  .is_ready = farm->now.steady_ms >= machine->ready_ms,
                                  .has_work = has_work(farm, machine),
                                  .load = machine->load};
            presences[count++].layers[machine->layer] = true;
        }
    }
    scaler_step(farm->scaler, farm->findings, presences, count, farm->now);
}

void farm_step(struct farm *farm)
{
    farm_begin_step(farm);
    farm_store(farm);
    farm_answer(farm);
}

void farm_run(struct farm *farm, uint64_t duration_ms)
{
    for (uint64_t run_ms = 0; run_ms < duration_ms; run_ms += SAMPLE_EVERY_MS) {
        farm_step(farm);
    }
}

void farm_size(struct farm *farm, uint32_t nodes)
{
    farm_wish(farm, LAYER_MATCHERS, nodes);
    farm_run(farm, farm->startup_ms + SECOND_MS);
    assert_int_equal(farm_matchers(farm).serving, nodes);
}

struct scaler_counts farm_matchers(const struct farm *farm)
{
    return scaler_count(farm->scaler, LAYER_MATCHERS);
}

const char *farm_state(const struct farm *farm, const char *name)
{
    static char state[16];
    snprintf(state, sizeof state, "gone");
    json_t *description = scaler_describe(farm->scaler);
    const json_t *nodes = json_object_get(description, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        if (strcmp(json_string_value(json_object_get(node, "name")), name) == 0) {
            snprintf(state, sizeof state, "%s", json_string_value(json_object_get(node, "state")));
        }
    }
    json_decref(description);
    return state;
}

uint32_t farm_told(struct farm *farm, const char *text)
{
    uint32_t count = 0;
    for (const char *at = buffer_text(&farm->log); (at = strstr(at, text)) != NULL; at++) {
        count++;
    }
    return count;
}

enum status farm_tune(struct farm *farm, const char *changes, struct error *error)
{
    const char *pairs[8];
    size_t count = 0;
    char *copy = must_have(strdup(changes));
    for (char *rest = copy; rest != NULL && count < COUNT_OF(pairs);) {
        pairs[count++] = strsep(&rest, " ");
    }
    enum status status = scaler_tune(farm->scaler, pairs, count, error);
    free(copy);
    return status;
}
