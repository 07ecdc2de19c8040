/* What must hold for every registered policy. */
#include <math.h>

#include "controller/policies/policies.h"
#include "controller/tuning.h"
#include "proto/base/random.h"
#include "tests/unit/policies/trial.h"

/* With their defaults, but for one whose interval would make a test take hours of simulated time.
 */
static struct trial *start(const struct policy *policy, uint32_t nodes)
{
    bool is_slow = strcmp(policy->name, "suprex") == 0;
    struct trial *trial =
        trial_new(policy->name, is_slow ? "interval=10s observation=1s" : "", nodes);
    trial->types[0].startup_s = 10;
    return trial;
}

static void assert_settles(struct trial *trial)
{
    trial->backlog = 0;
    if (trial_load(trial, 1200, 0) != 1) {
        fail_msg("%s keeps %u nodes with no load", trial->policy->name, trial->asked);
    }
    uint32_t changes = trial->changes;
    trial_load(trial, 3600, 0);
    assert_int_equal(trial->changes, changes);
    trial_free(trial);
}

TEST(with_no_load_it_settles_and_stays)
{
    for (const struct policy *const *policy = policies; *policy != NULL; policy++) {
        assert_settles(start(*policy, 20));
    }
}

/* 0, or anything from a thousandth to `most`, as likely in each decade. */
static double draw(struct random *random, double most)
{
    return random_below(random, 5) == 0 ? 0 : 1e-3 * pow(most * 1e3, random_fraction(random));
}

/* The trial checks that each plan is within bounds, and has a reason with no NaN. */
TEST(after_any_findings_it_still_serves_a_load_and_settles)
{
    for (const struct policy *const *policy = policies; *policy != NULL; policy++) {
        for (uint64_t seed = 1; seed <= 3; seed++) {
            struct random random = {seed};
            struct trial *trial = start(*policy, (uint32_t)seed - 1);
            for (int spell = 0; spell < 200; spell++) {
                trial->is_pinned = random_below(&random, 4) == 0;
                trial->situation.quarantined_serving = (uint32_t)random_below(&random, 3);
                struct demand demand = {draw(&random, 5e7), draw(&random, 1e10),
                                        draw(&random, 1e4)};
                SHOW(trial, 20 * random_fraction(&random), .arrival_rate = demand.arrival_rate,
                     .served_rate = draw(&random, 5e7), .service_rate = draw(&random, 5e7),
                     .utilisation = draw(&random, 1), .backlog = demand.backlog,
                     .waiting_s = demand.waiting_s, .stored_bytes = draw(&random, 1e12),
                     .demands = &demand, .demand_count = 1);
            }
            trial->is_pinned = false;
            trial->situation.quarantined_serving = 0;
            trial_load(trial, 1200, 6500);
            if (trial->backlog > 10 * 6500) {
                fail_msg("%s, seed %d: %.0f events wait", (*policy)->name, (int)seed,
                         trial->backlog);
            }
            assert_settles(trial);
        }
    }
}

TEST(its_settings_fit_and_have_names_of_their_own)
{
    for (const struct policy *const *policy = policies; *policy != NULL; policy++) {
        assert_in_range((*policy)->settings_bytes, 0, POLICY_SETTINGS_BYTES_MAX);
        for (const struct parameter *row = (*policy)->parameters; row->name != NULL; row++) {
            assert_ptr_equal(parameter_find((*policy)->parameters, row->name), row);
            assert_null(parameter_find(tuning_parameters, row->name));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_load_it_settles_and_stays),
        cmocka_unit_test(after_any_findings_it_still_serves_a_load_and_settles),
        cmocka_unit_test(its_settings_fit_and_have_names_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
