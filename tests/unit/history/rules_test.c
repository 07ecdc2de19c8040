/* Each test has a sound history, and changes it in small ways that must each break one rule. */
#include "proto/base/buffer.h"
#include "tests/history/history.h"
#include "tests/unit/testing.h"

/* Three events, of which the first two share a key. */
#define EVENT_0 "{\"n\":0,\"k\":1}\n"
#define EVENT_1 "{\"n\":1,\"k\":1}\n"
#define EVENT_2 "{\"n\":2,\"k\":2}\n"
#define GOT_0(label) "0 " label " got 10 p 0 0 " EVENT_0
#define GOT_1(label) "0 " label " got 11 p 1 0 " EVENT_1
#define GOT_2(label) "0 " label " got 12 p 2 0 " EVENT_2
#define ACK(label, position) "0 " label " ack " #position "\n"

#define OPEN(label, options, filter, position)                                                     \
    "0 " label " filter " filter "\n"                                                              \
    "0 " label " open" options "\n"                                                                \
    "0 " label " opened 77 " #position " 0\n"

#define TERMS                                                                                      \
    "0 - term absence-ms 60000\n0 - term ack-timeout-ms 30000\n0 - term tries 5\n"                 \
    "0 - term ids 100\n0 - term delay-ms 1000\n"
#define PUBLISH                                                                                    \
    "0 p publisher n\n0 p publish " EVENT_0 "0 p publish " EVENT_1 "0 p publish " EVENT_2          \
    "0 p acknowledged 3 0\n"
#define AUDIT                                                                                      \
    "0 - finish\n" OPEN("audit", " from=start audit", "n >= 0", 0) GOT_0("audit") GOT_1("audit")   \
        GOT_2("audit") "0 audit failed end\n"

/* What comes before the events are published, and what comes after. */
#define HISTORY(before, after) TERMS before PUBLISH after AUDIT

static const char stored[] = HISTORY("", "");
static const char plain[] =
    HISTORY(OPEN("s", " prompt", "k = 1", 5), GOT_0("s") GOT_1("s") "0 s at 13\n");

/* The verdict must name `rule`, once the first `old` in a sound history is made `new`. */
static void refuses(const char *sound, const char *old, const char *new, const char *rule)
{
    struct error error;
    if (history_check(bytes_from_text(sound), &error) != STATUS_OK) {
        fail_msg("the sound history is refused: %s", error.message);
    }
    const char *place = strstr(sound, old);
    assert_non_null(place);
    struct buffer broken = {0};
    buffer_print(&broken, "%.*s%s%s", (int)(place - sound), sound, new, place + strlen(old));
    assert_int_equal(history_check(buffer_bytes(&broken), &error), STATUS_CONFLICT);
    assert_contains(error.message, rule);
    buffer_release(&broken);
}

TEST(a_history_is_well_formed_and_complete)
{
    refuses(stored, "p acknowledged", "p sang", "[format]");
    refuses(stored, "0 - finish\n", "", "[format]");
    refuses(plain, "0 s opened 77 5 0\n", "", "[format]");
}

TEST(what_is_acknowledged_is_kept)
{
    refuses(stored, GOT_2("audit"), "", "[durability]");
    refuses(stored, "acknowledged 3", "acknowledged 4", "[durability]");
}

TEST(a_power_cut_excuses_a_loss_only_where_syncs_may_wait)
{
    static const char lazy[] =
        TERMS "0 - term sync-ms 1000\n" PUBLISH
              "0 q publisher\n0 q publish {}\n0 q acknowledged 1 0\n0 q close\n"
              "0 - fault power 10\n" AUDIT;
    refuses(lazy, "sync-ms 1000", "sync-ms 0", "[durability]");
    refuses(lazy, "fault power", "fault crash", "[durability]");
}

TEST(events_have_one_order_which_is_their_publishers)
{
    refuses(stored, GOT_0("audit") GOT_1("audit"), "0 audit got 9 p 1 0 " EVENT_1 GOT_0("audit"),
            "[order]");
}

TEST(nothing_is_stored_or_delivered_twice)
{
    refuses(plain, GOT_1("s"), GOT_1("s") GOT_1("s"), "[repeat]");
    refuses(stored, GOT_2("audit"), GOT_2("audit") "0 audit got 13 p 2 0 " EVENT_2, "[repeat]");
}

TEST(ids_drop_repeats_and_number_filters)
{
    refuses(stored, "publisher n", "publisher k", "[id]");
    refuses(stored, "acknowledged 3 0", "acknowledged 3 1", "[id]");
    refuses(plain, "s opened 77 5 0", "s opened 77 5 1", "[id]");
}

TEST(only_what_matches_comes_and_as_it_was_published)
{
    refuses(plain, GOT_1("s"), GOT_1("s") GOT_2("s"), "[matching]");
    refuses(plain, "s got 11 p 1 0 ", "s got 11 p 1 0,1 ", "[matching]");
    refuses(plain, GOT_1("s"), "0 s got 11 p 1 0 " EVENT_0, "[matching]");
    refuses(plain, "s got 11 p 1", "s got 11 p 3", "[matching]");
}

TEST(all_that_matches_comes)
{
    refuses(plain, GOT_0("s"), "", "[hole]");
    refuses(plain, GOT_1("s"), "", "[hole]");
}

TEST(a_removed_filter_never_fires_again)
{
    static const char removed[] = HISTORY(
        OPEN("s", "", "k = 1", 5) "0 s remove 0\n0 s change\n0 s changed ok 1\n", "0 s at 13\n");
    refuses(removed, "0 s at", GOT_0("s") "0 s at", "[matching]");
}

TEST(a_subscriber_starts_where_it_asked_to)
{
    static const char late[] = HISTORY("", OPEN("s", "", "k = 1", 13));
    refuses(late, "s open\n", "s open from=start\n", "[start]");
    refuses(late, "s opened 77 13", "s opened 77 12", "[start]");
    refuses(plain, "s opened 77 5 0\n" PUBLISH GOT_0("s"), "s opened 77 11 0\n" PUBLISH, "[start]");
}

TEST(a_name_resumes_between_its_stored_cursor_and_what_it_has_not_handled)
{
    static const char named[] =
        HISTORY(OPEN("s", " name=x", "k = 1", 5),
                GOT_0("s") ACK("s", 10) "0 s commit\n0 s committed\n0 s killed\n" //
                OPEN("t", " name=x", "k = 1", 11) GOT_1("t") "0 t at 13\n");
    refuses(named, "t opened 77 11 0\n" GOT_1("t"), "t opened 77 12 0\n", "[cursor]");
    refuses(named, "t opened 77 11 0\n", "t opened 77 10 0\n" GOT_0("t"), "[cursor]");
}

TEST(a_gap_is_told_only_of_events_that_are_gone)
{
    refuses(plain, GOT_0("s"), "0 s gap 5 11\n", "[gap]");
}

TEST(a_failure_has_the_cause_that_it_names)
{
    static const char away[] =
        HISTORY(OPEN("s", "", "k = 1", 5), "0 s fault stall 70000\n70000 s failed expired\n");
    refuses(away, "stall 70000", "stall 50000", "[status]");
    refuses(away, "failed expired", "failed reset", "[status]");
    refuses(away, "failed expired", "failed superseded", "[status]");
}

TEST(a_group_handles_each_key_in_order_and_everything_once_at_least)
{
    static const char group[] = HISTORY(OPEN("a", " name=x group key=k", "n >= 0", 5)
                                            OPEN("b", " name=x group key=k", "n >= 0", 5),
                                        GOT_0("a") GOT_2("b") ACK("a", 10) GOT_1("b") ACK("b", 11)
                                            ACK("b", 12) "0 a at 13\n0 b at 13\n");
    refuses(group, ACK("a", 10) GOT_1("b"), GOT_1("b") ACK("a", 10), "[group]");
    refuses(group, GOT_2("b"), GOT_2("b") GOT_2("a"), "[group]");
    refuses(group, "0 - finish\n", OPEN("d", " dead", "n >= 0", 0) GOT_2("d") "0 - finish\n",
            "[group]");
    refuses(group, ACK("b", 12), "", "[cursor]");
    refuses(group, GOT_2("b"), "", "[hole]");
}

TEST(a_key_waits_for_no_event_that_retention_took_while_the_group_was_moved)
{
    static const char moved[] = TERMS "0 - term retain-bytes 1\n" OPEN(
        "a", " name=x group key=k", "k = 1", 5) PUBLISH GOT_0("a") "0 - fault crash 0\n" GOT_1("a")
        ACK("a", 11) "9 a close\n0 - finish\n" OPEN("audit", " from=start audit", "n >= 0", 11)
            GOT_1("audit") GOT_2("audit") "0 audit failed end\n";
    refuses(moved, "0 - fault crash 0\n", "", "[group]");
    refuses(moved, ACK("a", 11), ACK("a", 11) GOT_0("a"), "[group]");
    refuses(moved, ACK("a", 11), ACK("a", 11) "0 a at 12\n", "[cursor]");
}

/* b's filter makes the list that c's replaces, and then b opens in the next incarnation. */
TEST(an_opening_may_have_acted_on_an_incarnation_that_was_lost_meanwhile)
{
    static const char lost[] =
        HISTORY("0 - term memory 1\n"
                "0 a filter k = 1\n0 a open name=x\n0 a opened 66 0 0\n0 a close\n"
                "0 b filter k = 2\n0 b open name=x\n"
                "0 c filter k = 3\n0 c open name=x\n0 c opened 66 0 8589934592\n0 c close\n"
                "0 - fault crash 0\n0 b opened 77 5 0\n0 b close\n",
                "");
    refuses(lost, "0 - fault crash 0\n0 b opened 77 5 0\n",
            "0 b opened 77 5 0\n0 - fault crash 0\n", "[id]");
    refuses(lost, "8589934592", "12884901888", "[id]");
}

TEST(a_lockstep_set_waits_for_every_member)
{
    static const char set[] = HISTORY(
        OPEN("a", " lockstep=x", "k = 1", 5) OPEN("b", " lockstep=x", "n = 0", 5),
        GOT_0("a") GOT_0("b") ACK("a", 10) ACK("b", 10) GOT_1("a") "0 a at 13\n0 b at 13\n");
    refuses(set, ACK("b", 10) GOT_1("a"), GOT_1("a") ACK("b", 10), "[lockstep]");
}

TEST(everything_gets_done_in_the_end)
{
    refuses(stored, "acknowledged 3", "acknowledged 2", "[progress]");
    refuses(stored, "0 audit failed end\n", "", "[progress]");
    refuses(plain, GOT_1("s") "0 s at 13\n", "", "[progress]");
}

TEST(only_a_fault_of_its_own_may_delay_a_prompt_subscriber)
{
    static const char stalled[] = HISTORY(OPEN("s", " prompt", "k = 2", 5),
                                          "0 s fault stall 2000\n2000 s got 12 p 2 0 " EVENT_2);
    refuses(stalled, "s fault", "other fault", "[delay]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_history_is_well_formed_and_complete),
        cmocka_unit_test(what_is_acknowledged_is_kept),
        cmocka_unit_test(a_power_cut_excuses_a_loss_only_where_syncs_may_wait),
        cmocka_unit_test(events_have_one_order_which_is_their_publishers),
        cmocka_unit_test(nothing_is_stored_or_delivered_twice),
        cmocka_unit_test(ids_drop_repeats_and_number_filters),
        cmocka_unit_test(only_what_matches_comes_and_as_it_was_published),
        cmocka_unit_test(all_that_matches_comes),
        cmocka_unit_test(a_removed_filter_never_fires_again),
        cmocka_unit_test(a_subscriber_starts_where_it_asked_to),
        cmocka_unit_test(a_name_resumes_between_its_stored_cursor_and_what_it_has_not_handled),
        cmocka_unit_test(a_gap_is_told_only_of_events_that_are_gone),
        cmocka_unit_test(a_failure_has_the_cause_that_it_names),
        cmocka_unit_test(a_group_handles_each_key_in_order_and_everything_once_at_least),
        cmocka_unit_test(a_key_waits_for_no_event_that_retention_took_while_the_group_was_moved),
        cmocka_unit_test(an_opening_may_have_acted_on_an_incarnation_that_was_lost_meanwhile),
        cmocka_unit_test(a_lockstep_set_waits_for_every_member),
        cmocka_unit_test(everything_gets_done_in_the_end),
        cmocka_unit_test(only_a_fault_of_its_own_may_delay_a_prompt_subscriber),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
