#include <signal.h>

#include "node/access/gate.h"
#include "node/access/rules.h"
#include "tests/unit/node/scratch.h"
#include "tests/unit/testing.h"

#define SHOP "rq:rM>}U?@Lns47E1%kR.o@n%FcmmsL/@{H8]yf7"
#define AUDIT "Yne@$w-vo<fVvi]a<NY6T1ed:M$fCG*[IaLV{h#D"
#define NODE "D:)Q[IlAW!ahhC2ac:9*A}h:p?([4%wOTJ%JR%cs"

static bool may(const char *text, const char *key, enum right right, const char *stream)
{
    struct rules rules;
    assert_ok(rules_parse(bytes_from_text(text), &rules, NULL));
    const struct holder *holder = rules_find(&rules, key);
    bool answer = holder != NULL && holder_may(holder, right, bytes_from_text(stream));
    rules_release(&rules);
    return answer;
}

TEST(a_right_holds_only_over_the_patterns_of_its_own_line)
{
    const char *text = SHOP " publish orders.*\n" SHOP " subscribe alerts *.eu\n" AUDIT " admin *";
    assert_true(may(text, SHOP, RIGHT_PUBLISH, "orders.new"));
    assert_true(may(text, SHOP, RIGHT_SUBSCRIBE, "orders.eu"));
    assert_false(may(text, SHOP, RIGHT_SUBSCRIBE, "orders.new"));
    assert_false(may(text, SHOP, RIGHT_PUBLISH, "orders"));
    assert_false(may(text, SHOP, RIGHT_PUBLISH, "Orders.new"));
    assert_false(may(text, SHOP, RIGHT_SUBSCRIBE, "alerts2"));
    assert_false(may(text, SHOP, RIGHT_PUBLISH, ""));
    assert_true(may(text, AUDIT, RIGHT_ADMIN, ""));
    assert_false(may(text, AUDIT, RIGHT_PUBLISH, "alerts"));
    assert_false(may(text, AUDIT, RIGHT_NODE, ""));
}

TEST(lines_are_read_as_people_type_them)
{
    static const char *const texts[] = {
        "\xef\xbb\xbf# Clients\r\n\r\n" AUDIT "\tPUBLISH,Subscribe\ta\tb\r\n",
        "  \"" AUDIT "\"  publish , subscribe  a, 'b'  # c",
        "# Caf\xe9\r" AUDIT "\xc2\xa0publish, subscribe b,a,\r",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_true(may(texts[i], AUDIT, RIGHT_PUBLISH, "a"));
        assert_true(may(texts[i], AUDIT, RIGHT_SUBSCRIBE, "b"));
        assert_false(may(texts[i], AUDIT, RIGHT_SUBSCRIBE, "c"));
    }
    assert_true(may(SHOP " publish \"admin\"", SHOP, RIGHT_PUBLISH, "admin"));
}

TEST(a_fault_is_named_with_its_line)
{
    static const char *const cases[][2] = {
        {"shop.pub publish *", "1: 'shop.pub' is not a public key"},
        {"\r\n\r" SHOP " node *", "3: 'node' is not a right"},
        {SHOP, "1: '' is not a right"},
        {SHOP " publish, orders", "1: 'orders' is not a right"},
        {SHOP " publish *\n" SHOP " publish # all", "2: name the streams"},
        {SHOP " publish admin *", "1: put a comma between rights"},
        {SHOP " publish orders.>", "1: 'orders.>' is not a stream's name"},
        {SHOP " publish a,,b", "1: '' is not a stream's name"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rules rules;
        struct error error;
        assert_int_equal(rules_parse(bytes_from_text(cases[i][0]), &rules, &error), STATUS_INVALID);
        assert_contains(error.message, cases[i][1]);
    }
}

static struct scratch scratch;
static struct gate *gate;
static enum status endings[4]; /* By peer. */

static void end_peer(void *owner, uint64_t peer, const struct error *reason)
{
    (void)owner;
    endings[peer] = reason->status;
}

static void say_nothing(const char *format, ...)
{
    (void)format;
}

static void open_gate(double forget_s)
{
    memset(endings, 0, sizeof endings);
    scratch_make(&scratch);
    const char *path = scratch_write(&scratch, "access", SHOP " publish a b\n" AUDIT " admin *");
    assert_ok(gate_new(&(struct gate_config){EV_DEFAULT, NODE, path, forget_s, end_peer, NULL,
                                             say_nothing, say_nothing},
                       &gate, NULL));
    assert_true(gate_passes(gate, 1, SHOP) && gate_passes(gate, 2, AUDIT) &&
                gate_passes(gate, 3, NODE));
}

static int close_gate(void **state)
{
    (void)state;
    gate_free(gate);
    scratch_remove(&scratch);
    return 0;
}

static void rewrite(const char *text)
{
    scratch_write(&scratch, "access", text);
    ev_feed_signal_event(EV_DEFAULT, SIGHUP);
    ev_invoke_pending(EV_DEFAULT);
}

static bool permits(uint64_t peer, enum right right, const char *stream)
{
    return gate_permits(gate, peer, right, bytes_from_text(stream));
}

TEST(only_peers_whose_rights_changed_are_ended)
{
    open_gate(1000);
    rewrite(SHOP " publish b a\n" AUDIT " subscribe *");
    assert_true(endings[1] == STATUS_OK && endings[2] == STATUS_UNAVAILABLE);
    assert_true(gate_passes(gate, 2, AUDIT) && permits(2, RIGHT_SUBSCRIBE, "a"));
    assert_false(permits(2, RIGHT_ADMIN, "a"));

    rewrite("nonsense");
    assert_true(permits(1, RIGHT_PUBLISH, "a"));

    rewrite("");
    assert_true(endings[1] == STATUS_DENIED && endings[3] == STATUS_OK);
    assert_false(gate_passes(gate, 1, SHOP) || gate_admits(gate, SHOP, "here"));
    assert_true(permits(3, RIGHT_NODE, "") && permits(3, RIGHT_PUBLISH, "a"));
}

TEST(a_routing_id_does_not_carry_rights_or_links_to_another_key)
{
    open_gate(1000);
    assert_true(gate_passes(gate, 3, SHOP));
    assert_int_equal(endings[3], STATUS_UNAVAILABLE);
    assert_false(permits(3, RIGHT_NODE, ""));
}

TEST(a_silent_peer_is_forgotten)
{
    open_gate(0.001);
    while (endings[1] == STATUS_OK) {
        assert_true(gate_passes(gate, 2, AUDIT));
        ev_run(EV_DEFAULT, EVRUN_ONCE);
    }
    assert_false(permits(1, RIGHT_PUBLISH, "a"));
    assert_int_equal(endings[2], STATUS_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_right_holds_only_over_the_patterns_of_its_own_line),
        cmocka_unit_test(lines_are_read_as_people_type_them),
        cmocka_unit_test(a_fault_is_named_with_its_line),
        cmocka_unit_test_teardown(only_peers_whose_rights_changed_are_ended, close_gate),
        cmocka_unit_test_teardown(a_routing_id_does_not_carry_rights_or_links_to_another_key,
                                  close_gate),
        cmocka_unit_test_teardown(a_silent_peer_is_forgotten, close_gate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
