#include "controller/policies/policies.h"

#include "proto/base/units.h"

extern const struct policy model_policy;
extern const struct policy waiting_policy;
extern const struct policy suprex_policy;
extern const struct policy rules_policy;
extern const struct policy band_policy;
extern const struct policy deadline_policy;
extern const struct policy pi_policy;
extern const struct policy rl_policy;
extern const struct policy perceptron_policy;
extern const struct policy perceptron_buffer_policy;
extern const struct policy hpa_policy;

const struct policy *const policies[] = {
    &model_policy,      &waiting_policy,           &suprex_policy, &rules_policy,
    &band_policy,       &deadline_policy,          &pi_policy,     &rl_policy,
    &perceptron_policy, &perceptron_buffer_policy, &hpa_policy,    NULL};

enum status policies_find(const char *name, const struct policy **policy, struct error *error)
{
    struct buffer names = {0};
    for (size_t i = 0; policies[i] != NULL; i++) {
        if (setting_names_equal(policies[i]->name, name)) {
            buffer_release(&names);
            *policy = policies[i];
            return STATUS_OK;
        }
        buffer_print(&names, "%s%s", i == 0 ? "" : ", ", policies[i]->name);
    }
    error_set(error, STATUS_INVALID, "'%s' is not a policy; use one of %s", name,
              buffer_text(&names));
    buffer_release(&names);
    return STATUS_INVALID;
}
