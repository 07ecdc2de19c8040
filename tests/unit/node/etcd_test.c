/* The store's contract, against a real etcd. Keys are numbers, and each test has its own prefix. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "node/etcd/session.h"
#include "tests/unit/node/scratch.h"
#include "tests/unit/testing.h"

enum {
    KEY_COUNT = 10000
};

struct node {
    struct etcd *etcd;
    uint64_t revisions[KEY_COUNT];
    size_t key_count;
    size_t readings;
    size_t outcomes[STORE_UNKNOWN + 1];
    size_t answers;
    bool is_reachable;
    bool is_estranged;
    void (*after_reading)(struct node *node); /* Once, before the watch opens. */
};

static struct scratch scratch;
static struct etcd_settings settings;
static pid_t server;
static struct node nodes[2];

#define RUN_UNTIL(condition)                                                                       \
    while (!(condition)) {                                                                         \
        ev_run(EV_DEFAULT, EVRUN_ONCE);                                                            \
    }

static void begin(void *owner)
{
    struct node *node = owner;
    memset(node->revisions, 0, sizeof node->revisions);
    node->key_count = 0;
}

static void put(void *owner, const char *key, struct bytes value, uint64_t revision)
{
    struct node *node = owner;
    uint64_t *known = &node->revisions[strtoul(key, NULL, 10)];
    assert_true(bytes_equal(value, bytes_of(key, strlen(key) + 1)));
    assert_true(revision > *known);
    node->key_count += *known == 0;
    *known = revision;
}

static void remove_key(void *owner, const char *key)
{
    struct node *node = owner;
    node->revisions[strtoul(key, NULL, 10)] = 0;
    node->key_count--;
}

static void end(void *owner)
{
    struct node *node = owner;
    if (node->readings++ == 0 && node->after_reading != NULL) {
        node->after_reading(node);
    }
}

static void answer(void *owner, uint64_t ticket, enum store_outcome outcome)
{
    struct node *node = owner;
    assert_int_not_equal(ticket, 0);
    node->outcomes[outcome]++;
    node->answers++;
}

static void set_reach(void *owner, bool is_reachable)
{
    ((struct node *)owner)->is_reachable = is_reachable;
}

static bool join(void *owner, uint64_t cluster)
{
    assert_true(cluster != 0 && ((struct node *)owner)->readings == 0);
    return true;
}

static void estranged(void *owner, const char *how)
{
    (void)how;
    ((struct node *)owner)->is_estranged = true;
}

static void notify(void *owner, enum severity severity, const char *text)
{
    (void)severity;
    (void)owner;
    print_message("%s\n", text);
}

static struct node *start(struct node *node)
{
    assert_ok(
        etcd_new(&(struct etcd_config){EV_DEFAULT, &settings, 0, join, estranged, notify, node},
                 &node->etcd, NULL));
    node->etcd->timeout_ms = 20000; /* A busy machine must not make outcomes unknown. */
    etcd_start(node->etcd,
               (struct store_listener){begin, put, remove_key, end, answer, set_reach, node});
    RUN_UNTIL(node->is_reachable);
    return node;
}

static void submit_change(struct node *node, unsigned number, struct store_change change)
{
    char key[16];
    int size = snprintf(key, sizeof key, "%u", number);
    struct store store = etcd_store(node->etcd);
    change.key = key;
    change.value = bytes_of(key, (size_t)size + 1);
    change.ticket = 1;
    store.submit(store.host, &change);
}

static void submit(struct node *node, enum store_action action, unsigned number, uint64_t revision)
{
    submit_change(node, number, (struct store_change){.action = action, .revision = revision});
}

static void ask_etcd(const char *path, json_t *request)
{
    struct gateway gateway = {.settings = &settings, .url = settings.urls};
    gateway_open(&gateway, EV_DEFAULT);
    gateway_post_last(&gateway, path, request, 0);
    gateway_close(&gateway);
}

TEST(a_change_is_made_only_at_its_revision)
{
    struct node *node = start(&nodes[0]);
    submit(node, STORE_PUT, 1, 0);
    submit(node, STORE_PUT, 1, 0);
    submit(node, STORE_CHECK, 1, 0);
    submit(node, STORE_DELETE, 1, 1);
    RUN_UNTIL(node->answers == 4 && node->key_count == 1);
    assert_int_equal(node->outcomes[STORE_REFUSED], 3);

    submit(node, STORE_CHECK, 1, node->revisions[1]);
    submit(node, STORE_DELETE, 1, node->revisions[1]);
    RUN_UNTIL(node->answers == 6 && node->key_count == 0);
    assert_int_equal(node->outcomes[STORE_DONE], 3);
}

TEST(a_fenced_change_is_made_only_at_the_revision_of_its_fence)
{
    struct node *node = start(&nodes[0]);
    submit(node, STORE_PUT, 1, 0);
    RUN_UNTIL(node->key_count == 1);
    struct store_change change = {.action = STORE_PUT, .fence_key = "1"};
    change.fence_revision = node->revisions[1] - 1;
    submit_change(node, 2, change);
    change.fence_revision++;
    submit_change(node, 3, change);
    RUN_UNTIL(node->answers == 3 && node->revisions[3] != 0);
    assert_int_equal(node->outcomes[STORE_REFUSED], 1);
    assert_int_equal(node->revisions[2], 0);
}

TEST(a_flood_is_answered_in_full_and_read_back_in_pages)
{
    struct node *node = start(&nodes[0]);
    for (unsigned key = 0; key < KEY_COUNT; key++) {
        submit(node, STORE_PUT, key, 0);
    }
    assert_int_equal(node->answers, 0);
    RUN_UNTIL(node->answers == KEY_COUNT && node->key_count == node->outcomes[STORE_DONE]);
    assert_in_range(node->key_count, 1000, KEY_COUNT - 1);
    assert_int_equal(node->outcomes[STORE_UNKNOWN], KEY_COUNT - node->key_count);
    assert_memory_equal(start(&nodes[1])->revisions, node->revisions, sizeof node->revisions);
}

TEST(a_lost_lease_is_granted_again_and_revoked_at_the_end)
{
    struct node *node = start(&nodes[0]);
    uint64_t lost = node->etcd->lease;
    ask_etcd("lease/revoke", json_pack("{so}", "ID", field_of_number(lost)));
    RUN_UNTIL(node->etcd->lease != 0 && node->etcd->lease != lost);
    submit(node, STORE_PUT_LEASED, 1, 0);
    submit(node, STORE_PUT, 2, 0);
    RUN_UNTIL(node->key_count == 2);
    etcd_free(node->etcd);
    node->etcd = NULL;
    assert_int_equal(start(&nodes[1])->key_count, 1);
    assert_int_equal(nodes[1].revisions[1], 0);
}

static void delete_and_compact(struct node *node)
{
    ask_etcd("kv/deleterange", json_pack("{so}", "key", session_key(node->etcd, "1")));
    ask_etcd("kv/compaction", json_pack("{so sb}", "revision",
                                        field_of_number(node->etcd->revision + 1), "physical", 1));
}

TEST(a_deletion_that_is_compacted_before_the_watch_is_not_missed)
{
    submit(start(&nodes[0]), STORE_PUT, 1, 0);
    RUN_UNTIL(nodes[0].key_count == 1);
    nodes[1].after_reading = delete_and_compact;
    start(&nodes[1]);
    RUN_UNTIL(nodes[1].key_count == 0);
    assert_int_equal(nodes[1].readings, 2);
}

TEST(the_listener_is_not_told_when_everything_is_deleted)
{
    struct node *node = start(&nodes[0]);
    submit(node, STORE_PUT, 1, 0);
    RUN_UNTIL(node->key_count == 1);
    ask_etcd("kv/deleterange", json_pack("{so so}", "key", session_key(node->etcd, ""), "range_end",
                                         session_key(node->etcd, "~")));
    RUN_UNTIL(node->is_estranged || node->key_count == 0);
    assert_int_equal(node->key_count, 1);
}

static int next_test(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        etcd_free(nodes[i].etcd);
    }
    memset(nodes, 0, sizeof nodes);
    settings.prefix[0]++;
    return 0;
}

/* On a loopback address that is this process's own. */
static int start_server(void **state)
{
    (void)state;
    unsigned id = (unsigned)getpid();
    char host[32];
    char peer[64];
    snprintf(host, sizeof host, "http://127.%u.%u.%u", 64 + (id >> 16), id >> 8 & 255, id & 255);
    snprintf(settings.urls, sizeof settings.urls, "%s:19379", host);
    snprintf(peer, sizeof peer, "%s:19380", host);
    settings.prefix[0] = 'a';
    scratch_make(&scratch);
    if ((server = fork()) == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setenv("ETCD_UNSUPPORTED_ARCH", "arm64", 0);
        setenv("NO_PROXY", "*", 1);
        execlp("etcd", "etcd", "--data-dir", scratch_path(&scratch, "etcd"), "--listen-client-urls",
               settings.urls, "--advertise-client-urls", settings.urls, "--listen-peer-urls", peer,
               "--logger=zap", "--log-level=error", NULL);
        perror("cannot start etcd");
        kill(getppid(), SIGTERM);
        _exit(EXIT_FAILURE);
    }
    return 0;
}

static int stop_server(void **state)
{
    (void)state;
    kill(server, SIGKILL);
    waitpid(server, NULL, 0);
    scratch_remove(&scratch);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_change_is_made_only_at_its_revision, next_test),
        cmocka_unit_test_teardown(a_fenced_change_is_made_only_at_the_revision_of_its_fence,
                                  next_test),
        cmocka_unit_test_teardown(a_flood_is_answered_in_full_and_read_back_in_pages, next_test),
        cmocka_unit_test_teardown(a_lost_lease_is_granted_again_and_revoked_at_the_end, next_test),
        cmocka_unit_test_teardown(a_deletion_that_is_compacted_before_the_watch_is_not_missed,
                                  next_test),
        cmocka_unit_test_teardown(the_listener_is_not_told_when_everything_is_deleted, next_test),
    };
    return cmocka_run_group_tests(tests, start_server, stop_server);
}
