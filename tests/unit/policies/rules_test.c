#include "controller/policies/schedule.h"
#include "tests/unit/policies/trial.h"

#define HOUR_S 3600.0
#define MONDAY_S 1767571200.0 /* 2026-01-05 00:00 UTC */
#define NO_TRENDS "rate-rise=0 rate-fall=0 utilisation-rise=0"

TEST(the_queue_has_three_levels)
{
    struct trial *trial = trial_new("rules", NO_TRENDS " response-low=0", 4);
    assert_int_equal(SHOW(trial, 60, .backlog = 4 * 101, .utilisation = 0.1), 4);
    assert_int_equal(SHOW(trial, 29.8, .backlog = 4 * 251), 4);
    assert_int_equal(SHOW(trial, 0.2, .backlog = 4 * 251), 5);
    assert_contains(trial->reason, "threshold");

    /* (8,000 + 3,000 / 30) / 1,000 = 8.1 */
    assert_int_equal(SHOW(trial, 0.2, .backlog = 3000, .arrival_rate = 8000, .service_rate = 1000),
                     9);
    assert_contains(trial->reason, "firing point");

    /* 9 x 0.3 / 0.8 = 3.4 */
    assert_int_equal(SHOW(trial, 30, .backlog = 9 * 99, .utilisation = 0.3), 4);
    assert_contains(trial->reason, "tolerance");
    trial_free(trial);
}

TEST(performance_and_storage_trigger_a_step)
{
    struct trial *trial = trial_new("rules", NO_TRENDS " tolerance=0 step=2 storage=1MiB", 4);
    assert_int_equal(
        SHOW(trial, 30, .waiting_s = 0.49, .utilisation = 0.89, .stored_bytes = 1 << 20), 4);
    assert_int_equal(SHOW(trial, 30, .waiting_s = 0.51), 6);
    assert_int_equal(SHOW(trial, 30, .utilisation = 0.91), 8);
    assert_int_equal(SHOW(trial, 30, .stored_bytes = 2 << 20), 10);
    assert_contains(trial->reason, "storage");
    assert_int_equal(SHOW(trial, 30, .waiting_s = 0.11, .utilisation = 0.4), 10);
    assert_int_equal(SHOW(trial, 30, .waiting_s = 0.09, .utilisation = 0.4), 5);
    trial_free(trial);
}

/* After m minutes at 1.6 times the rate, the last 20 are (1 + 0.6 m / 20) / (1 + 0.6 m / 60) of the
 * hour, which passes 1.3 at m = 17.6. */
TEST(a_rising_rate_keeps_a_step_in_hand)
{
    struct trial *trial = trial_new("rules", "utilisation-rise=0", 5);
    trial_load(trial, 2 * HOUR_S, 3750);
    trial->node_rate *= 1.6; /* So that no other trigger sees a change. */
    assert_int_equal(trial_load(trial, 17.5 * 60, 6000), 5);
    assert_int_equal(trial_load(trial, 30, 6000), 6);
    assert_contains(trial->reason, "the arrival rate is rising");
    assert_int_equal(trial_load(trial, 300, 6000), 6);
    assert_int_equal(trial_load(trial, HOUR_S, 6000), 5);
    trial_free(trial);
}

TEST(rising_utilisation_counts_only_once_it_is_significant)
{
    struct trial *trial = trial_new("rules", "", 1);
    SHOW(trial, HOUR_S, .utilisation = 0.1);
    assert_int_equal(SHOW(trial, 900, .utilisation = 0.45), 1);
    assert_int_equal(SHOW(trial, 30, .utilisation = 0.55), 2);
    assert_contains(trial->reason, "utilisation is rising");
    trial_free(trial);
}

/* After m minutes with none, (1 - m / 20) / (1 - m / 60) is a half at m = 12. */
TEST(a_falling_rate_shrinks_it)
{
    struct trial *trial = trial_new("rules", "tolerance=0 response-low=0", 5);
    SHOW(trial, HOUR_S, .arrival_rate = 1000);
    assert_int_equal(SHOW(trial, 11.5 * 60, .arrival_rate = 0), 5);
    assert_int_equal(SHOW(trial, 60, .arrival_rate = 0), 1);
    assert_contains(trial->reason, "falling");
    trial_free(trial);
}

TEST(a_slot_has_its_nodes_when_it_begins)
{
    struct trial *trial =
        trial_new("rules", "schedule=mon-fri/09:00-17:00/20,00:00-24:00/2-3 utc-offset=5.5", 2);
    trial->types[0].startup_s = 60;
    trial->situation.unix_s = MONDAY_S + 3.5 * HOUR_S - 90;
    assert_int_equal(trial_load(trial, 29, 0), 2);
    trial_load(trial, 61.4, 0);
    assert_int_equal(trial->situation.serving, 20);
    trial->situation.unix_s += 8 * HOUR_S;
    assert_int_equal(trial_load(trial, 60, 9000), 3);
    trial_free(trial);
}

TEST(slots_follow_the_week_and_run_past_midnight)
{
    const char *text = "Fri-mon/22:00-06:00";
    assert_ok(schedule_check("peak", text, false, NULL));
    for (int hour = 0; hour < 14 * 24; hour++) {
        int day = (hour + 7 * 24 - 6) / 24 % 7; /* On which the night began. */
        bool is_night = hour % 24 >= 22 || hour % 24 < 6;
        assert_int_equal(schedule_covers(text, MONDAY_S + hour * HOUR_S),
                         is_night && (day >= 4 || day == 0));
    }
    assert_true(schedule_covers("wed/23:00-24:00", -1));
}

TEST(the_price_of_the_slot_caps_the_size)
{
    struct trial *trial =
        trial_new("rules", "price-limit=6 peak-price=2 off-peak-price=50% peak-nodes=2", 1);
    trial->situation.unix_s = MONDAY_S + 8 * HOUR_S;
    assert_int_equal(trial_load(trial, 60, 0), 2);
    assert_int_equal(trial_load(trial, 60, 20000), 3);
    trial->situation.unix_s += 12 * HOUR_S;
    assert_int_equal(trial_load(trial, 60, 20000), 12);
    assert_contains(trial->reason, "price limit");
    trial_free(trial);
}

TEST(the_operators_hand_overrules_the_rest)
{
    struct trial *trial = trial_new("rules", "by-hand=7 price-limit=2", 1);
    assert_int_equal(trial_load(trial, 0.2, 0), 7);
    assert_int_equal(trial_load(trial, 600, 0), 7);
    trial_free(trial);
}

TEST(senseless_settings_are_refused)
{
    assert_refused("rules", "tolerance=300", "tolerance (300) is above threshold (250)");
    assert_refused("rules", "firing-point=200", "threshold (250) is above firing-point");
    assert_refused("rules", "past=10m", "rate-recent");
    assert_refused("rules", "response-low=1s", "response-high");
    assert_refused("rules", "utilisation-high=70%", "utilisation-after");
    assert_refused("rules", "storage=lots", "storage: ");
    assert_refused("rules", "peak=08:00-20:00/3", "peak has '08:00-20:00/3'");
    static const char *const schedules[] = {
        "schedule=09:00-17:00",     "schedule=9-17/2",          "schedule=09:00-09:00/2",
        "schedule=09:00-24:01/2",   "schedule=09:60-17:00/2",   "schedule=09:00-17:00/5-2",
        "schedule=09:00-17:00/257", "schedule=09:00-17:00/0-0", "schedule=monday/09:00-17:00/2",
        "schedule=09:00-17:00/2,"};
    for (size_t i = 0; i < COUNT_OF(schedules); i++) {
        assert_refused("rules", schedules[i], "is not a slot");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_queue_has_three_levels),
        cmocka_unit_test(performance_and_storage_trigger_a_step),
        cmocka_unit_test(a_rising_rate_keeps_a_step_in_hand),
        cmocka_unit_test(rising_utilisation_counts_only_once_it_is_significant),
        cmocka_unit_test(a_falling_rate_shrinks_it),
        cmocka_unit_test(a_slot_has_its_nodes_when_it_begins),
        cmocka_unit_test(slots_follow_the_week_and_run_past_midnight),
        cmocka_unit_test(the_price_of_the_slot_caps_the_size),
        cmocka_unit_test(the_operators_hand_overrules_the_rest),
        cmocka_unit_test(senseless_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
