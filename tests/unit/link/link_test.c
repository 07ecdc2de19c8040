#include "proto/base/fifo.h"
#include "proto/base/must.h"
#include "proto/link/address.h"
#include "proto/link/links.h"
#include "tests/unit/testing.h"

enum {
    OTHER = 1,
    WINDOW_BYTES = 1000,
    SILENCE_MS = 10000
};

struct end {
    struct links *links;
    struct link *link;
    FIFO(struct slice) sent;
    size_t messages;
    size_t held_cost;
    size_t resumes;
    struct error reason;
};

struct pair {
    struct end opener;
    struct end acceptor;
    uint64_t now_ms;
};

static void send_frame(void *host, uint64_t peer, const struct frame *frame)
{
    struct end *end = host;
    struct slice encoded;
    assert_int_equal(peer, OTHER);
    frame_encode(frame, must_have(slice_allocate(&encoded, frame_size(frame))));
    MUST(FIFO_PUSH(&end->sent, encoded));
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    (void)error;
    struct end *end = owner;
    end->messages++;
    end->held_cost += message->cost;
    return STATUS_OK;
}

static void resume(void *owner)
{
    ((struct end *)owner)->resumes++;
}

static void ended(void *owner, const struct error *reason)
{
    struct end *end = owner;
    end->link = NULL;
    end->reason = *reason;
}

static const struct link_handler handler = {receive, resume, ended};

static enum status accept_link(void *core, struct link *link, const struct message *message,
                               struct error *error)
{
    (void)message;
    (void)error;
    ((struct end *)core)->link = link;
    link_adopt(link, &handler, core, WINDOW_BYTES);
    return STATUS_OK;
}

static void lose_one(struct end *from)
{
    slice_release(&FIFO_FIRST(&from->sent));
    FIFO_DROP(&from->sent);
}

static void carry(struct end *from, struct end *to)
{
    for (; from->sent.count > 0; lose_one(from)) {
        struct frame frame;
        assert_ok(frame_decode(FIFO_FIRST(&from->sent), &frame, NULL));
        links_receive(to->links, OTHER, &frame);
    }
}

static void settle(struct pair *pair)
{
    while (pair->opener.sent.count + pair->acceptor.sent.count > 0) {
        carry(&pair->opener, &pair->acceptor);
        carry(&pair->acceptor, &pair->opener);
    }
}

static struct links *links_for(struct end *end, enum role role)
{
    return must_have(links_new(&(struct links_config){.role = role,
                                                      .outlet = {send_frame, end},
                                                      .silence_ms = SILENCE_MS,
                                                      .peers_max = 1,
                                                      .accept = accept_link,
                                                      .core = end}));
}

static void open_pair(struct pair *pair)
{
    *pair = (struct pair){0};
    /* The opener claims a role that only this process may have. */
    pair->opener.links = links_for(&pair->opener, ROLE_MATCHER);
    pair->acceptor.links = links_for(&pair->acceptor, ROLE_BROKER);
    pair->opener.link =
        links_open(pair->opener.links, OTHER, ROLE_BROKER, ENVELOPE(HELLO, Hello, hello, ));
    link_adopt(pair->opener.link, &handler, &pair->opener, 0);
    settle(pair);
}

static void close_pair(struct pair *pair)
{
    settle(pair);
    links_free(pair->opener.links);
    links_free(pair->acceptor.links);
    FIFO_RELEASE(&pair->opener.sent);
    FIFO_RELEASE(&pair->acceptor.sent);
}

static void send_data(struct end *end)
{
    static const uint8_t bulk[300];
    link_send_data(end->link, ENVELOPE(PUBLISH, Publish, publish, .sequence = 1),
                   (struct slice){.bytes = bytes_of(bulk, sizeof bulk)});
}

TEST(data_stops_at_the_window_and_resumes_on_release)
{
    struct pair pair;
    open_pair(&pair);
    while (link_has_credit(pair.opener.link)) {
        send_data(&pair.opener);
        settle(&pair);
    }
    assert_int_equal(pair.acceptor.messages, 3);

    link_send(pair.opener.link, ENVELOPE(BECOME, Become, become, ));
    settle(&pair);
    assert_int_equal(pair.acceptor.messages, 4);

    pair.opener.resumes = 0;
    link_release(pair.acceptor.link, pair.acceptor.held_cost);
    settle(&pair);
    assert_int_equal(pair.opener.resumes, 1);
    assert_true(link_has_credit(pair.opener.link));
    close_pair(&pair);
}

TEST(data_beyond_the_credit_ends_the_link)
{
    struct pair pair;
    open_pair(&pair);
    for (int i = 0; i < 5; i++) {
        send_data(&pair.opener);
    }
    settle(&pair);

    assert_int_equal(pair.acceptor.messages, 3);
    assert_int_equal(pair.opener.reason.status, STATUS_PROTOCOL);
    close_pair(&pair);
}

TEST(a_lost_frame_ends_the_link_on_both_sides_before_the_next_is_seen)
{
    struct pair pair;
    open_pair(&pair);
    send_data(&pair.opener);
    send_data(&pair.opener);
    lose_one(&pair.opener);
    settle(&pair);

    assert_int_equal(pair.acceptor.messages, 0);
    assert_int_equal(pair.acceptor.reason.status, STATUS_UNAVAILABLE);
    assert_contains(pair.opener.reason.message, "lost");
    close_pair(&pair);
}

TEST(pings_keep_an_idle_link_and_silence_ends_it)
{
    struct pair pair;
    open_pair(&pair);
    for (; pair.now_ms < 5 * SILENCE_MS; pair.now_ms += 500) {
        links_step(pair.opener.links, pair.now_ms);
        links_step(pair.acceptor.links, pair.now_ms);
        settle(&pair);
    }
    assert_non_null(pair.acceptor.link);

    /* One long pause of our own is not the other side's silence. */
    links_step(pair.acceptor.links, pair.now_ms += 100 * SILENCE_MS);
    assert_non_null(pair.acceptor.link);

    for (uint64_t end_ms = pair.now_ms + SILENCE_MS; pair.now_ms <= end_ms; pair.now_ms += 500) {
        links_step(pair.acceptor.links, pair.now_ms);
    }
    assert_contains(pair.acceptor.reason.message, "silent");
    close_pair(&pair);
}

TEST(another_process_is_a_client_whatever_it_claims)
{
    struct pair pair;
    open_pair(&pair);
    assert_int_equal(link_trusted_role(pair.acceptor.link), ROLE_CLIENT);
    close_pair(&pair);
}

TEST(a_frame_of_another_version_is_refused_by_its_first_byte)
{
    struct frame frame;
    struct error error;
    assert_int_equal(frame_decode((struct slice){.bytes = bytes_from_text("\x02")}, &frame, &error),
                     STATUS_PROTOCOL);
    assert_contains(error.message, "version 2");
}

TEST(addresses_are_host_and_port_and_nothing_else)
{
    struct address address;
    const char *const good[] = {"127.0.0.1:7311", "[::1]:1", "broker-1.example:65535"};
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_ok(address_parse(bytes_from_text(good[i]), &address, NULL));
        assert_string_equal(address_text(&address).text, good[i]);
    }
    const char *const bad[] = {"", "host", ":1", "a:", "a:65536", "a:-1", "::1:7", "a;b:1", "*:1"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(address_parse(bytes_from_text(bad[i]), &address, NULL), STATUS_INVALID);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_stops_at_the_window_and_resumes_on_release),
        cmocka_unit_test(data_beyond_the_credit_ends_the_link),
        cmocka_unit_test(a_lost_frame_ends_the_link_on_both_sides_before_the_next_is_seen),
        cmocka_unit_test(pings_keep_an_idle_link_and_silence_ends_it),
        cmocka_unit_test(another_process_is_a_client_whatever_it_claims),
        cmocka_unit_test(a_frame_of_another_version_is_refused_by_its_first_byte),
        cmocka_unit_test(addresses_are_host_and_port_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
