#include "controller/scaler.h"

#include "controller/scaler/billing.h"
#include "controller/scaler/bounds.h"
#include "controller/scaler/description.h"
#include "controller/scaler/dispatch.h"
#include "controller/scaler/fleet_record.h"
#include "controller/scaler/muster.h"
#include "controller/scaler/pprovision.h"
#include "controller/scaler/quarantine.h"
#include "proto/base/must.h"

enum {
    FIRST_RELEASE_MS = 1000,
    UNSTORED_WARNING_STEPS = 5000 / SAMPLE_EVERY_MS
};

/* A longer gap since the record was written is a clock's mistake. */
#define TAKEOVER_GAP_MS_MAX ((uint64_t)366 * 24 * 3600 * 1000)

struct scaler {
    struct fleet fleet;
    struct pprovision pprovision;
    struct timeline timeline;
    struct tuning flags;
    struct overrides overrides;
    int64_t clock_offset_ms;

    struct buffer record;
    uint64_t offered_version;
    bool awaits_keeping;
    uint64_t unstored_steps;
};

static bool has_driver(const struct scaler *scaler)
{
    return scaler->fleet.config.driver.submit != NULL;
}

static void take_tuning(struct scaler *scaler, const struct tuning *tuning)
{
    fleet_retune(&scaler->fleet, tuning);
    pprovision_reset(&scaler->pprovision, tuning->policy);
}

static void take_recorded_tuning(struct scaler *scaler)
{
    struct tuning tuning;
    struct error error;
    if (overrides_apply(&scaler->overrides, &scaler->flags, &tuning, &error) != STATUS_OK) {
        fleet_tell(&scaler->fleet, LAYER_COUNT, "warning",
                   "the live settings do not fit this node's flags, and are dropped: %s",
                   error.message);
        overrides_release(&scaler->overrides);
        scaler->fleet.version++;
        tuning = scaler->flags;
    }
    take_tuning(scaler, &tuning);
}

/* The flags that an operator has just given may not be what counts. */
static void tell_of_overrides(const struct scaler *scaler)
{
    struct buffer text = {0};
    for (size_t i = 0; i < scaler->overrides.changes.count; i++) {
        buffer_print(&text, " %s", scaler->overrides.changes.items[i]);
    }
    if (text.size > 0) {
        struct error line;
        error_set(&line, STATUS_OK,
                  "scaling: until `seula scaling reset`, these overrule the flags:%s",
                  buffer_text(&text));
        make_printable(line.message);
        scaler->fleet.config.notify(scaler->fleet.config.host, SEVERITY_INFO, line.message);
    }
    buffer_release(&text);
}

enum status scaler_new(const struct scaler_config *config, struct scaler **made,
                       struct error *error)
{
    struct scaler *scaler = must_allocate(sizeof *scaler);
    struct fleet *fleet = &scaler->fleet;
    scaler->flags = *config->tuning;
    fleet->config = *config;
    fleet->config.tuning = NULL;
    fleet->config.record = (struct bytes){0};
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        fleet->layers[layer].is_fresh = true;
        fleet->layers[layer].release_ms = FIRST_RELEASE_MS;
    }
    enum status status = config->record.size == 0
                             ? STATUS_OK
                             : fleet_record_read(config->record, fleet, &scaler->overrides, error);
    if (status != STATUS_OK) {
        scaler_free(scaler);
        return status;
    }
    for (enum layer layer = 0; layer < LAYER_COUNT && !has_driver(scaler); layer++) {
        fleet->layers[layer].recorded_by_hand = 0;
    }
    take_recorded_tuning(scaler);
    tell_of_overrides(scaler);
    *made = scaler;
    return STATUS_OK;
}

void scaler_free(struct scaler *scaler)
{
    if (scaler == NULL) {
        return;
    }
    ARRAY_RELEASE(&scaler->fleet.nodes);
    history_release(&scaler->fleet.history);
    timeline_release(&scaler->timeline);
    pprovision_release(&scaler->pprovision);
    overrides_release(&scaler->overrides);
    buffer_release(&scaler->record);
    free(scaler);
}

static void offer_record(struct scaler *scaler)
{
    if (scaler->awaits_keeping || scaler_is_kept(scaler)) {
        return;
    }
    buffer_clear(&scaler->record);
    fleet_record_write(&scaler->fleet, &scaler->overrides, &scaler->record);
    scaler->offered_version = scaler->fleet.version;
    scaler->awaits_keeping = true;
    scaler->fleet.config.keep(scaler->fleet.config.host, buffer_bytes(&scaler->record));
}

static void act(struct scaler *scaler)
{
    if (has_driver(scaler) && scaler->fleet.has_clock) {
        dispatch_calls(&scaler->fleet);
    }
    offer_record(scaler);
}

/* The wall clock is trusted once, for the gap since the record was written. */
static void set_clock(struct scaler *scaler, struct moment now)
{
    struct fleet *fleet = &scaler->fleet;
    if (!fleet->has_clock) {
        uint64_t gap_ms = now.unix_ms - MIN(now.unix_ms, fleet->unix_ms);
        gap_ms = gap_ms <= TAKEOVER_GAP_MS_MAX ? gap_ms : 0;
        scaler->clock_offset_ms = (int64_t)gap_ms - (int64_t)now.steady_ms;
        history_date(&fleet->history, now.unix_ms);
        FLEET_FOREACH (node, fleet) {
            node->trusted_to_ms = (int64_t)gap_ms + TAKEOVER_GRACE_MS;
        }
    }
    fleet->has_clock = true;
    fleet->now_ms = (int64_t)now.steady_ms + scaler->clock_offset_ms;
    fleet->unix_ms = now.unix_ms;
}

/* The layers share a budget, so each waits for the other's first list, unless that fails. */
static bool has_looked_around(const struct fleet *fleet)
{
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        if (!fleet->layers[layer].is_listed && fleet->layers[layer].failed_lists == 0) {
            return false;
        }
    }
    return true;
}

void scaler_step(struct scaler *scaler, const struct findings findings[LAYER_COUNT],
                 const struct presence *presences, size_t presence_count, struct moment now)
{
    struct fleet *fleet = &scaler->fleet;
    set_clock(scaler, now);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        fleet->layers[layer].findings = findings[layer];
        fleet->layers[layer].findings.demands = NULL;
        fleet->layers[layer].findings.demand_count = 0;
    }
    FLEET_FOREACH (node, fleet) {
        if (fleet->layers[node->layer].is_listed) {
            billing_charge(fleet, node);
        }
    }
    muster_take(fleet, presences, presence_count);
    if (has_looked_around(fleet)) {
        pprovision_decide(&scaler->pprovision, fleet, findings, now);
        quarantine_execute(fleet, presences, presence_count);
        muster_give_duties(fleet);
        if (!scaler_is_kept(scaler) && ++scaler->unstored_steps == UNSTORED_WARNING_STEPS) {
            fleet_tell(
                fleet, LAYER_COUNT, "warning",
                "the record cannot be stored, so no node is started or stopped until it can");
        }
    }
    timeline_take(&scaler->timeline, fleet);
    act(scaler);
}

void scaler_kept(struct scaler *scaler, bool is_stored)
{
    MUST(scaler->awaits_keeping);
    scaler->awaits_keeping = false;
    if (is_stored) {
        scaler->fleet.stored_version = scaler->offered_version;
        scaler->unstored_steps = 0;
        act(scaler);
    }
}

bool scaler_is_kept(const struct scaler *scaler)
{
    return scaler->fleet.stored_version == scaler->fleet.version;
}

void scaler_take_answer(struct scaler *scaler, const struct driver_answer *answer)
{
    dispatch_take_answer(&scaler->fleet, answer);
    offer_record(scaler);
}

void scaler_note(struct scaler *scaler, enum layer layer, const char *text)
{
    fleet_tell(&scaler->fleet, layer, "note", "%s", text);
}

bool scaler_awaits_nodes(const struct scaler *scaler, enum layer layer)
{
    FLEET_FOREACH (node, &scaler->fleet) {
        if (node->layer == layer && node->state == NODE_STARTING && !node->is_present) {
            return has_driver(scaler);
        }
    }
    return false;
}

static enum status check_pin(const struct scaler *scaler, enum layer layer, uint32_t nodes,
                             struct error *error)
{
    const struct fleet *fleet = &scaler->fleet;
    if (!has_driver(scaler)) {
        return FAIL(error, STATUS_INVALID,
                    "nothing here can start or stop %s; run seulad with --driver",
                    layer_name(layer));
    }
    if (nodes < fleet->layers[layer].by_hand) {
        return FAIL(error, STATUS_INVALID,
                    "%u %s were started by hand, and those are never retired; drain or stop some, "
                    "or ask for at least that many",
                    fleet->layers[layer].by_hand, layer_name(layer));
    }
    uint32_t pins[LAYER_COUNT];
    pins[layer] = nodes;
    pins[layer_other(layer)] = fleet->layers[layer_other(layer)].pin;
    return bounds_check_pins(fleet, &fleet->tuning, pins, error);
}

enum status scaler_pin(struct scaler *scaler, enum layer layer, uint32_t nodes, struct error *error)
{
    struct fleet *fleet = &scaler->fleet;
    if (nodes > 0 && check_pin(scaler, layer, nodes, error) != STATUS_OK) {
        return STATUS_INVALID;
    }
    if (nodes == fleet->layers[layer].pin) {
        return STATUS_OK;
    }
    fleet->layers[layer].pin = nodes;
    if (nodes > 0) {
        fleet_tell(fleet, layer, "pin", "an operator holds the size at %u", nodes);
    } else {
        fleet_tell(fleet, layer, "pin", "an operator leaves the size to the policy");
    }
    fleet->version++;
    offer_record(scaler);
    return STATUS_OK;
}

static enum status try_overrides(const struct scaler *scaler, const struct overrides *overrides,
                                 struct tuning *tuning, struct error *error)
{
    const struct fleet *fleet = &scaler->fleet;
    enum status status = overrides_apply(overrides, &scaler->flags, tuning, error);
    uint32_t pins[] = {fleet->layers[LAYER_MATCHERS].pin, fleet->layers[LAYER_SEQUENCERS].pin};

    /* A conflict that is there already must not lock the operator out. */
    if (status != STATUS_OK || !has_driver(scaler) ||
        bounds_check_pins(fleet, &fleet->tuning, pins, NULL) != STATUS_OK) {
        return status;
    }
    return bounds_check_pins(fleet, tuning, pins, error);
}

enum status scaler_tune(struct scaler *scaler, const char *const *changes, size_t count,
                        struct error *error)
{
    struct overrides merged = {0};
    struct tuning tuning;
    if (overrides_merge(&scaler->overrides, scaler->fleet.tuning.policy, changes, count, &merged,
                        error) != STATUS_OK ||
        try_overrides(scaler, &merged, &tuning, error) != STATUS_OK) {
        overrides_release(&merged);
        return STATUS_INVALID;
    }
    overrides_release(&scaler->overrides);
    scaler->overrides = merged;
    take_tuning(scaler, &tuning);
    for (size_t i = 0; i < count; i++) {
        fleet_tell(&scaler->fleet, LAYER_COUNT, "tune", "%s", changes[i]);
    }
    scaler->fleet.version++;
    offer_record(scaler);
    return STATUS_OK;
}

void scaler_reset_tuning(struct scaler *scaler)
{
    if (scaler->overrides.changes.count == 0) {
        return;
    }
    overrides_release(&scaler->overrides);
    take_tuning(scaler, &scaler->flags);
    fleet_tell(&scaler->fleet, LAYER_COUNT, "tune", "every setting is as the flags have it");
    scaler->fleet.version++;
    offer_record(scaler);
}

struct scaler_counts scaler_count(const struct scaler *scaler, enum layer layer)
{
    return describe_counts(&scaler->fleet, layer);
}

const struct findings *scaler_findings(const struct scaler *scaler, enum layer layer)
{
    return &scaler->fleet.layers[layer].findings;
}

json_t *scaler_describe(const struct scaler *scaler)
{
    json_t *json = describe_fleet(&scaler->fleet);
    json_t *changes = json_array();
    for (size_t i = 0; i < scaler->overrides.changes.count; i++) {
        json_array_append_new(changes, json_string(scaler->overrides.changes.items[i]));
    }
    MUST(json_object_set_new(json, "changes", changes) == 0);
    return json;
}

json_t *scaler_describe_history(const struct scaler *scaler)
{
    return describe_history(&scaler->fleet.history, 0);
}

json_t *scaler_describe_timeline(const struct scaler *scaler, uint64_t since_ms)
{
    const struct fleet *fleet = &scaler->fleet;
    return json_pack("{sI so so}", "next_since",
                     (json_int_t)(fleet->has_clock ? fleet->unix_ms : 0), "points",
                     describe_timeline(&scaler->timeline, since_ms), "decisions",
                     describe_history(&fleet->history, since_ms));
}
