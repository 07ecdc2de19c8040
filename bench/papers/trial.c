#include "bench/papers/trial.h"

#include "bench/common/caller.h"
#include "bench/run/report.h"
#include "bench/workload/generate.h"

enum {
    SUBSCRIBERS = 4
};

enum status trial_run(struct seula_settings *settings, struct plan plan, uint64_t filters,
                      struct result *result, struct error *error)
{
    struct recipe recipe = RECIPE_DEFAULT;
    recipe.name = "skewed";
    recipe.filters = filters;
    struct workload workload = {0};
    struct oracle *oracle = NULL;
    plan.workload = &workload;
    plan.subscribers = SUBSCRIBERS;
    plan.payload_bytes = STAMP_BYTES;
    plan.patience_ms = PATIENCE_MS / 3; /* Far longer than any failover. */
    *result = (struct result){0};
    enum status status;
    if ((status = workload_generate(&workload, &recipe, error)) == STATUS_OK &&
        (status = oracle_new(&plan, &oracle, error)) == STATUS_OK) {
        status = load_run(&seula_system, settings, &plan, oracle, result, error);
        result_warn_of_unsent(&plan, result);
    }
    oracle_free(oracle);
    workload_release(&workload);
    return status;
}
