#include "controller/scaler/overrides.h"

#include <stdio.h>

#include "proto/base/must.h"
#include "proto/base/units.h"

enum {
    NAME_BYTES = 64,
    CHANGES_MAX = 256
};

static bool has_name(const char *change, const char *other_change)
{
    char names[2][NAME_BYTES];
    snprintf(names[0], NAME_BYTES, "%.*s", (int)strcspn(change, "="), change);
    snprintf(names[1], NAME_BYTES, "%.*s", (int)strcspn(other_change, "="), other_change);
    return setting_names_equal(names[0], names[1]);
}

void overrides_release(struct overrides *overrides)
{
    for (size_t i = 0; i < overrides->changes.count; i++) {
        free(overrides->changes.items[i]);
    }
    ARRAY_RELEASE(&overrides->changes);
}

void overrides_put(struct overrides *overrides, const char *change)
{
    char *copy = must_have(strdup(change));
    for (size_t i = 0; i < overrides->changes.count; i++) {
        if (has_name(overrides->changes.items[i], change)) {
            free(overrides->changes.items[i]);
            overrides->changes.items[i] = copy;
            return;
        }
    }
    MUST(ARRAY_PUSH(&overrides->changes, copy));
}

static enum status check_change(const char *change, struct error *error)
{
    if (strlen(change) >= NAME_BYTES + PARAMETER_TEXT_BYTES) {
        return FAIL(error, STATUS_INVALID, "a setting's value can have %d bytes",
                    PARAMETER_TEXT_BYTES - 1);
    }
    if (has_name(change, "node-prefix")) {
        return FAIL(error, STATUS_INVALID,
                    "node-prefix cannot change while running; restart with --node-prefix");
    }
    return STATUS_OK;
}

enum status overrides_merge(const struct overrides *earlier, const struct policy *policy,
                            const char *const *changes, size_t count, struct overrides *merged,
                            struct error *error)
{
    if (count > CHANGES_MAX) {
        return FAIL(error, STATUS_INVALID, "change at most %d settings at once", CHANGES_MAX);
    }
    bool resets_policy = false;
    for (size_t i = 0; i < count; i++) {
        if (check_change(changes[i], error) != STATUS_OK) {
            return STATUS_INVALID;
        }
        const char *equals = strchr(changes[i], '=');
        resets_policy |= has_name(changes[i], "policy-settings") ||
                         (has_name(changes[i], "policy") && equals != NULL &&
                          !setting_names_equal(equals + 1, policy->name));
    }
    for (size_t i = 0; i < earlier->changes.count; i++) {
        const char *change = earlier->changes.items[i];
        bool is_general = parameter_of_pair(tuning_parameters, change) != NULL &&
                          !has_name(change, "policy-settings");
        if (is_general || !resets_policy) {
            overrides_put(merged, change);
        }
    }
    for (size_t i = 0; i < count; i++) {
        overrides_put(merged, changes[i]);
    }
    return STATUS_OK;
}

enum status overrides_apply(const struct overrides *overrides, const struct tuning *flags,
                            struct tuning *tuning, struct error *error)
{
    *tuning = *flags;
    if (overrides->changes.count == 0) {
        return STATUS_OK;
    }
    return tuning_change(tuning, (const char *const *)overrides->changes.items,
                         overrides->changes.count, error);
}
