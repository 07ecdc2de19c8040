/* How the client's core finds its way among brokers. All times are simulated. */
#include "client/core/exchange.h"
#include "client/core/outbox.h"
#include "client/core/subscription_set.h"
#include "proto/base/must.h"
#include "tests/unit/client/script.h"
#include "tests/unit/testing.h"

struct fixture {
    struct script *script;
    struct actor *a, *b, *c;
    struct outbox outbox, other;
    struct subscription_set set;
    struct exchange exchange;
};

static int set_up(void **state)
{
    struct fixture *f = *state = must_allocate(sizeof *f);
    f->script = script_new();
    f->a = &f->script->actors[0];
    f->b = f->a + 1;
    f->c = f->a + 2;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *f = *state;
    outbox_release(&f->outbox);
    outbox_release(&f->other);
    subscription_set_release(&f->set);
    exchange_release(&f->exchange);
    script_free(f->script);
    free(f);
    return 0;
}

static void publish_through(struct fixture *f, const char *seed)
{
    session_begin(&f->script->session, &seed, 1);
    outbox_open(&f->outbox, &f->script->session, "s", "", script_watcher());
    script_run(f->script, 0);
}

static void ask(struct fixture *f, const char *command, const char *name)
{
    exchange_release(&f->exchange);
    exchange_begin(&f->exchange, &f->script->session,
                   ENVELOPE(REQUEST, Request, request,
                            .command = bytes_to_wire(bytes_from_text(command)),
                            .name = bytes_to_wire(bytes_from_text(name))),
                   script_watcher());
    script_run(f->script, 0);
}

static unsigned all_asked(const struct fixture *f)
{
    return f->a->asked + f->b->asked + f->c->asked;
}

#define ROUTING_TEST(name)                                                                         \
    static void name##_on(struct fixture *f);                                                      \
    static void name(void **state)                                                                 \
    {                                                                                              \
        name##_on(*state);                                                                         \
    }                                                                                              \
    static void name##_on(struct fixture *f)

ROUTING_TEST(moved_is_followed_at_once_and_the_leader_is_remembered)
{
    publish_through(f, "b:1");
    assert_true(f->outbox.is_open);
    for (int i = 0; i < 10; i++) {
        ask(f, "stream-set", "s");
        assert_string_equal(f->exchange.json, "a:1");
    }
    assert_int_equal(f->b->asked, 1);
    script_run(f->script, 10000);
    assert_int_equal(f->a->connections, 1);
    assert_int_equal(f->b->connections + f->c->dials, 0);
}

ROUTING_TEST(a_seed_with_another_name_is_not_dialled_twice)
{
    script_appoint(f->script, "b:1");
    publish_through(f, "alias:1");
    script_appoint(f->script, "a:1");
    script_dismiss(f->b);
    script_run(f->script, 0);
    assert_int_equal(f->a->served, 1);
    assert_int_equal(f->a->dials, 1);
}

ROUTING_TEST(a_lost_leader_is_left_at_once_for_a_broker_that_it_told_of)
{
    publish_through(f, "a:1");
    script_appoint(f->script, "c:1");
    script_kill(f->a);
    script_run(f->script, 0);
    assert_int_equal(f->c->served, 1);
}

ROUTING_TEST(a_dead_address_from_moved_is_not_waited_for)
{
    f->a->is_dead = true;
    publish_through(f, "b:1");
    ask(f, "stream-delete", "s");
    script_appoint(f->script, "c:1");
    script_run(f->script, 1000);
    assert_true(f->outbox.is_open);
    assert_string_equal(f->exchange.json, "c:1");
}

ROUTING_TEST(a_circle_is_slowed_and_a_broker_that_knows_better_is_found)
{
    f->a->leader = "b:1";
    f->c->is_dead = true;
    publish_through(f, "a:1");
    script_run(f->script, 1000);
    assert_in_range(all_asked(f), 10, 40);
    script_run(f->script, 5000);
    assert_contains(f->outbox.failure.message, "do not agree");

    f->c->is_dead = false;
    f->c->leader = "c:1";
    script_run(f->script, 6000);
    outbox_open(&f->other, &f->script->session, "s", "", script_watcher());
    script_run(f->script, 2000);
    assert_int_equal(f->c->served, 1);
}

ROUTING_TEST(a_leaderless_stream_fails_alone_after_reconnect_timeout)
{
    publish_through(f, "a:1");
    script_appoint(f->script, "");
    script_dismiss(f->a);
    outbox_open(&f->other, &f->script->session, "t", "", script_watcher());
    script_run(f->script, 4999);
    assert_ok(f->outbox.failure.status);
    assert_in_range(all_asked(f), 50, 110);
    script_run(f->script, 1);
    assert_int_equal(f->outbox.failure.status, STATUS_UNAVAILABLE);
    assert_contains(f->outbox.failure.message, "no leader for stream 's'");
    assert_true(f->other.is_open);
    assert_ok(f->script->session.failure.status);
}

ROUTING_TEST(a_silent_leader_is_kept_until_another_is_named)
{
    publish_through(f, "a:1");
    f->a->is_dead = true;
    script_run(f->script, 1100);
    assert_int_equal(f->b->dials, 0);
    script_run(f->script, 3000);
    assert_in_range(f->b->locates + f->c->locates, 4, 12);
    assert_true(f->outbox.is_open);
    assert_int_equal(all_asked(f), 1);
    script_appoint(f->script, "b:1");
    script_run(f->script, 1000);
    assert_int_equal(f->b->served, 1);
}

ROUTING_TEST(with_etcd_down_nobody_pings_and_work_goes_on)
{
    f->a->is_quiet = f->b->is_quiet = f->c->is_quiet = true;
    publish_through(f, "a:1");
    script_run(f->script, 61500);
    assert_int_equal(all_asked(f), 1);
    ask(f, "stream-info", "s");
    script_run(f->script, 2000);
    assert_string_equal(f->exchange.json, "a:1");
}

ROUTING_TEST(only_a_request_that_reads_is_repeated)
{
    publish_through(f, "a:1");
    f->a->holds_requests = true;
    ask(f, "stream-delete", "s");
    script_dismiss(f->a);
    script_run(f->script, 1000);
    assert_int_equal(f->exchange.failure.status, STATUS_UNAVAILABLE);
    assert_int_equal(all_asked(f), 2);

    ask(f, "status", "");
    f->a->is_dead = true;
    script_run(f->script, 1300);
    assert_true(f->exchange.is_answered);
}

ROUTING_TEST(a_subscriber_attaches_where_it_is_placed_and_leaves_a_dead_sequencer)
{
    publish_through(f, "a:1");
    f->a->sequencer = "b:1";
    f->b->is_dead = true;
    subscription_set_open(&f->set, &f->script->session, "s", &(struct subscriber_start){0}, NULL, 0,
                          script_watcher());
    script_run(f->script, 0);
    f->a->sequencer = "c:1";
    script_run(f->script, 1000);
    assert_int_equal(f->c->attaches, 1);
    script_run(f->script, 20000);
    assert_int_equal(f->c->attaches + f->c->connections, 2);

    f->a->sequencer = "";
    script_kill(f->c);
    script_run(f->script, 0);
    assert_int_equal(f->a->attaches, 1);
}

ROUTING_TEST(a_server_that_shuts_down_is_tried_again_but_a_denial_is_final)
{
    f->a->refusal = (struct error){STATUS_UNAVAILABLE, "it is shutting down"};
    publish_through(f, "a:1");
    script_run(f->script, 1000);
    assert_in_range(f->a->dials, 10, 30);
    f->a->refusal.status = STATUS_OK;
    script_run(f->script, 100);
    assert_true(f->outbox.is_open);

    f->b->refusal = (struct error){STATUS_DENIED, "the key was revoked"};
    script_kill(f->a);
    script_run(f->script, 0);
    assert_int_equal(f->outbox.failure.status, STATUS_DENIED);
    assert_int_equal(f->script->session.failure.status, STATUS_DENIED);
}

#define routing_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        routing_test(moved_is_followed_at_once_and_the_leader_is_remembered),
        routing_test(a_seed_with_another_name_is_not_dialled_twice),
        routing_test(a_lost_leader_is_left_at_once_for_a_broker_that_it_told_of),
        routing_test(a_dead_address_from_moved_is_not_waited_for),
        routing_test(a_circle_is_slowed_and_a_broker_that_knows_better_is_found),
        routing_test(a_leaderless_stream_fails_alone_after_reconnect_timeout),
        routing_test(a_silent_leader_is_kept_until_another_is_named),
        routing_test(with_etcd_down_nobody_pings_and_work_goes_on),
        routing_test(only_a_request_that_reads_is_repeated),
        routing_test(a_subscriber_attaches_where_it_is_placed_and_leaves_a_dead_sequencer),
        routing_test(a_server_that_shuts_down_is_tried_again_but_a_denial_is_final),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
