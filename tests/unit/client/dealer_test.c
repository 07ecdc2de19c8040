/* A dealer against a real ROUTER on loopback. */
#include "proto/socket/dealer.h"

#include <stdlib.h>
#include <zmq.h>

#include "proto/base/must.h"
#include "tests/unit/testing.h"

struct bench {
    void *context;
    void *router;
    char endpoint[64];
    char server_secret[KEY_TEXT_BYTES];
    struct curve_keys keys;
    struct dealer dealer;
    struct error loss;
};

static int set_up(void **state)
{
    struct bench *b = *state = must_allocate(sizeof *b);
    b->context = must_have(zmq_ctx_new());
    b->router = must_have(zmq_socket(b->context, ZMQ_ROUTER));
    return zmq_curve_keypair(b->keys.server, b->server_secret) |
           zmq_curve_keypair(b->keys.own_public, b->keys.own_secret);
}

static int tear_down(void **state)
{
    struct bench *b = *state;
    dealer_close(&b->dealer, 0);
    zmq_close(b->router);
    zmq_ctx_term(b->context);
    free(b);
    return 0;
}

static void lose(void *owner, uint64_t peer, const struct error *reason)
{
    struct bench *b = owner;
    assert_int_equal(peer, 7);
    assert_int_equal(b->loss.status, STATUS_OK);
    b->loss = *reason;
}

static void meet(struct bench *b, bool server_has_keys, const struct curve_keys *keys)
{
    MUST(!server_has_keys ||
         (zmq_setsockopt(b->router, ZMQ_CURVE_SERVER, &(int){1}, sizeof(int)) |
          zmq_setsockopt(b->router, ZMQ_CURVE_SECRETKEY, b->server_secret, KEY_TEXT_BYTES)) == 0);
    MUST(zmq_bind(b->router, "tcp://127.0.0.1:*") == 0 &&
         zmq_getsockopt(b->router, ZMQ_LAST_ENDPOINT, b->endpoint, &(size_t){sizeof b->endpoint}) ==
             0);
    dealer_open(&b->dealer,
                &(struct dealer_config){.context = b->context,
                                        .peer = 7,
                                        .keys = keys,
                                        .sends_parts = true,
                                        .lose = lose,
                                        .owner = b},
                b->endpoint + strlen("tcp://"));
}

static void expect_loss(struct bench *b, enum status status, const char *words)
{
    while (!dealer_receive(&b->dealer) && b->loss.status == STATUS_OK) {
        struct pollfd descriptors[2];
        dealer_describe(&b->dealer, descriptors);
        poll(descriptors, 2, -1);
    }
    dealer_receive(&b->dealer);
    assert_int_equal(b->loss.status, status);
    assert_contains(b->loss.message, words);
}

static void a_large_frame_goes_in_parts_and_a_break_is_reported_once(void **state)
{
    struct bench *b = *state;
    meet(b, true, &b->keys);
    static uint8_t bulk[2 * DEALER_PART_BYTES];
    dealer_send(&b->dealer, &(struct frame){.bulk.bytes = bytes_of(bulk, sizeof bulk)});
    assert_true(zmq_recv(b->router, bulk, 0, 0) > 0);
    assert_int_equal(zmq_recv(b->router, bulk, 0, 0), DEALER_PART_BYTES);
    assert_int_equal(zmq_recv(b->router, bulk, 0, 0), DEALER_PART_BYTES);
    assert_int_equal(zmq_recv(b->router, bulk, 0, 0), FRAME_HEADER_BYTES);
    zmq_close(b->router);
    b->router = NULL;
    expect_loss(b, STATUS_UNAVAILABLE, "was lost");
}

static void having_no_keys_is_denied(void **state)
{
    meet(*state, true, NULL);
    expect_loss(*state, STATUS_DENIED, "none were given");
}

static void keys_for_a_server_with_none_are_denied(void **state)
{
    struct bench *b = *state;
    meet(b, false, &b->keys);
    expect_loss(b, STATUS_DENIED, "uses no keys");
}

static void a_wrong_server_key_is_denied(void **state)
{
    struct bench *b = *state;
    memcpy(b->keys.server, b->keys.own_public, KEY_TEXT_BYTES);
    meet(b, true, &b->keys);
    expect_loss(b, STATUS_DENIED, "is not its own");
}

static void a_key_that_is_not_admitted_is_denied(void **state)
{
    struct bench *b = *state;
    void *door = must_have(zmq_socket(b->context, ZMQ_REP));
    MUST(zmq_bind(door, "inproc://zeromq.zap.01") == 0);
    meet(b, true, &b->keys);
    char parts[7][64] = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        MUST(zmq_recv(door, parts[i], sizeof parts[i] - 1, 0) >= 0);
    }
    const char *answer[] = {parts[0], parts[1], "400", "", "", ""};
    for (size_t i = 0; i < COUNT_OF(answer); i++) {
        zmq_send(door, answer[i], strlen(answer[i]), i + 1 < COUNT_OF(answer) ? ZMQ_SNDMORE : 0);
    }
    expect_loss(b, STATUS_DENIED, "does not admit this key");
    zmq_close(door);
}

#define bench_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        bench_test(a_large_frame_goes_in_parts_and_a_break_is_reported_once),
        bench_test(having_no_keys_is_denied),
        bench_test(keys_for_a_server_with_none_are_denied),
        bench_test(a_wrong_server_key_is_denied),
        bench_test(a_key_that_is_not_admitted_is_denied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
