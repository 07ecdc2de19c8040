/* The queue of changes. All that wait go in one transaction, so etcd syncs once for them:
 *
 *     if the key "cluster" holds our id
 *         if key 1 has its revision, change it
 *         if key 2 has its revision, change it
 *         ... */
#include <inttypes.h>

#include "node/etcd/session.h"
#include "proto/base/must.h"

enum {
    CHANGES_MAX = 8192,
    BATCH_CHANGES_MAX = 64 /* etcd allows 128 operations, with those nested in them. */
};
#define BATCH_BYTES_MAX (512 * KIB)

static void answer(const struct etcd *etcd, uint64_t ticket, enum store_outcome outcome)
{
    if (ticket != 0) {
        etcd->listener.answer(etcd->listener.owner, ticket, outcome);
    }
}

/* Returns its ticket. */
static uint64_t drop_oldest(struct etcd *etcd)
{
    struct queued_change change = FIFO_FIRST(&etcd->changes);
    FIFO_DROP(&etcd->changes);
    json_decref(change.key);
    json_decref(change.value);
    json_decref(change.fence_key);
    return change.ticket;
}

void changes_give_up(struct etcd *etcd, size_t count)
{
    etcd->sent_count = 0;
    for (size_t i = 0; i < count; i++) {
        answer(etcd, drop_oldest(etcd), STORE_UNKNOWN);
    }
}

static void take_outcomes(void *self, const json_t *reply)
{
    struct etcd *etcd = self;
    const json_t *responses = json_object_get(reply, "responses");
    if (json_array_size(responses) != etcd->sent_count) {
        session_give_up(etcd, TROUBLE_STALE, "the cluster's id has changed");
        return;
    }
    for (size_t i = 0; i < etcd->sent_count; i++) {
        const json_t *outcome = json_object_get(json_array_get(responses, i), "response_txn");
        answer(etcd, drop_oldest(etcd),
               field_is_true(outcome, "succeeded") ? STORE_DONE : STORE_REFUSED);
    }
    etcd->sent_count = 0;
    etcd->said_refusal.message[0] = '\0';
    changes_send(etcd);
}

static json_t *describe_action(const struct etcd *etcd, const struct queued_change *change)
{
    switch (change->action) {
    case STORE_CHECK:
        return json_array();
    case STORE_DELETE:
        return json_pack("[{s{sO}}]", "request_delete_range", "key", change->key);
    default:
        return json_pack("[{s{sO sO so}}]", "request_put", "key", change->key, "value",
                         change->value, "lease",
                         field_of_number(change->action == STORE_PUT_LEASED ? etcd->lease : 0));
    }
}

static json_t *describe_comparison(json_t *key, uint64_t revision)
{
    return key == NULL ? NULL
                       : json_pack("{sO ss so}", "key", key, "target", "MOD", "mod_revision",
                                   field_of_number(revision));
}

/* etcd refuses a transaction that could change one key twice, and makes every comparison before any
 * change. */
static bool is_in_batch(const struct etcd *etcd, const json_t *key)
{
    for (size_t i = 0; i < etcd->sent_count; i++) {
        if (json_equal(FIFO_AT(&etcd->changes, i).key, key)) {
            return true;
        }
    }
    return false;
}

void changes_send(struct etcd *etcd)
{
    if (etcd->phase != PHASE_LIVE || etcd->sent_count > 0 || etcd->changes.count == 0) {
        return;
    }
    json_t *batch = json_array();
    size_t batch_bytes = 0;
    while (etcd->sent_count < MIN(etcd->changes.count, (size_t)BATCH_CHANGES_MAX) &&
           batch_bytes < BATCH_BYTES_MAX &&
           !is_in_batch(etcd, FIFO_AT(&etcd->changes, etcd->sent_count).key)) {
        const struct queued_change *change = &FIFO_AT(&etcd->changes, etcd->sent_count);
        json_t *one = json_pack("{s{s[oo*] so}}", "request_txn", "compare",
                                describe_comparison(change->key, change->revision),
                                describe_comparison(change->fence_key, change->fence_revision),
                                "success", describe_action(etcd, change));
        MUST(json_array_append_new(batch, one) == 0);
        batch_bytes += json_string_length(change->value);
        etcd->sent_count++;
    }
    gateway_post(&etcd->gateway, LANE_CHANGES, "kv/txn",
                 json_pack("{s[{so ss so}] so}", "compare", "key", session_key(etcd, CLUSTER_KEY),
                           "target", "VALUE", "value", mirror_id_value(etcd->config.cluster),
                           "success", batch),
                 etcd->timeout_ms, take_outcomes);
}

static void on_flush(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop;
    (void)events;
    struct etcd *etcd = watcher->data;
    for (size_t left = etcd->overflow.count; left > 0; left--) {
        answer(etcd, etcd->overflow.items[--etcd->overflow.count], STORE_UNKNOWN);
        etcd->overflow_count++;
        if ((etcd->overflow_count & (etcd->overflow_count - 1)) == 0) {
            struct error line;
            error_set(&line, STATUS_FULL, "etcd is behind; changes put off so far: %" PRIu64,
                      etcd->overflow_count);
            etcd->config.notify(etcd->config.owner, SEVERITY_WARNING, line.message);
        }
    }
    changes_send(etcd);
}

static void submit(void *host, const struct store_change *change)
{
    struct etcd *etcd = host;
    if (etcd->changes.count == CHANGES_MAX) {
        MUST(ARRAY_PUSH(&etcd->overflow, change->ticket));
    } else {
        MUST(FIFO_PUSH(&etcd->changes,
                       (struct queued_change){
                           change->action, change->revision, change->ticket,
                           session_key(etcd, change->key), field_of_bytes(change->value),
                           change->fence_key == NULL ? NULL : session_key(etcd, change->fence_key),
                           change->fence_revision}));
    }
    ev_timer_start(etcd->config.loop, &etcd->flush);
}

struct store etcd_store(struct etcd *etcd)
{
    return (struct store){submit, etcd};
}

void changes_open(struct etcd *etcd)
{
    ev_timer_init(&etcd->flush, on_flush, 0, 0);
    etcd->flush.data = etcd;
}

void changes_close(struct etcd *etcd)
{
    ev_timer_stop(etcd->config.loop, &etcd->flush);
    while (etcd->changes.count > 0) {
        drop_oldest(etcd);
    }
    FIFO_RELEASE(&etcd->changes);
    ARRAY_RELEASE(&etcd->overflow);
}
