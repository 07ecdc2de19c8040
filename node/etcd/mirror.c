/* Reads the keys in pages, makes sure that they are this cluster's, and then watches them. */
#include <inttypes.h>
#include <sys/random.h>

#include "node/etcd/session.h"
#include "proto/base/must.h"

enum {
    PAGE_KEYS = 500,
    ID_DIGITS = 16
};

json_t *mirror_id_value(uint64_t cluster)
{
    char text[ID_DIGITS + 1];
    snprintf(text, sizeof text, "%016" PRIx64, cluster);
    return field_of_bytes(bytes_from_text(text));
}

/* 0 if it is not as it would have been put. */
static uint64_t read_id(const json_t *pair)
{
    struct buffer value = {0};
    field_bytes(pair, "value", &value);
    const char *text = buffer_text(&value);
    bool is_id = value.size == ID_DIGITS && strspn(text, "0123456789abcdef") == ID_DIGITS;
    uint64_t id = is_id ? strtoull(text, NULL, 16) : 0;
    buffer_release(&value);
    return id;
}

/* The last that is about the key "cluster", among pairs or events. NULL if there is none. */
static const json_t *find_id(const struct etcd *etcd, const json_t *list)
{
    json_t *key = session_key(etcd, CLUSTER_KEY);
    const json_t *found = NULL;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const json_t *inner = json_object_get(item, "kv");
        const json_t *pair = inner != NULL ? inner : item;
        found = json_equal(json_object_get(pair, "key"), key) ? pair : found;
    }
    json_decref(key);
    return found;
}

static void estrange(struct etcd *etcd, const char *how)
{
    struct error line;
    error_set(&line, STATUS_CONFLICT, "etcd at %s, under %.*s, %s", etcd->gateway.url,
              BYTES_PRINT(buffer_bytes(&etcd->prefix)), how);
    session_stop(etcd);
    etcd->config.estranged(etcd->config.owner, line.message);
}

/* Stops the client if it is not. */
static bool is_ours(struct etcd *etcd, uint64_t id)
{
    if (id != 0 && id == etcd->config.cluster) {
        return true;
    }
    struct error how;
    if (etcd->config.cluster == 0) {
        error_set(&how, STATUS_CONFLICT, "has a key '" CLUSTER_KEY "' that is not a cluster's id");
    } else if (id == 0) {
        error_set(&how, STATUS_CONFLICT, "does not hold this node's cluster, %016" PRIx64,
                  etcd->config.cluster);
    } else {
        error_set(&how, STATUS_CONFLICT,
                  "holds another cluster, %016" PRIx64 ", and this node's is %016" PRIx64, id,
                  etcd->config.cluster);
    }
    estrange(etcd, how.message);
    return false;
}

static void tell_listener(struct etcd *etcd, const json_t *pair, bool is_removed)
{
    struct buffer key = {0};
    struct buffer value = {0};
    if (bytes_starts_with(field_bytes(pair, "key", &key), buffer_bytes(&etcd->prefix))) {
        const char *name = buffer_text(&key) + etcd->prefix.size;
        uint64_t revision = field_number(pair, "mod_revision");
        etcd->newest_revision = MAX(etcd->newest_revision, revision);
        if (is_removed) {
            etcd->listener.remove(etcd->listener.owner, name);
        } else if (strcmp(name, CLUSTER_KEY) != 0) {
            etcd->listener.put(etcd->listener.owner, name, field_bytes(pair, "value", &value),
                               revision);
        }
    }
    buffer_release(&key);
    buffer_release(&value);
}

static void take_events(void *self, const json_t *reply)
{
    struct etcd *etcd = self;
    if (etcd->phase == PHASE_READING) {
        session_watch_opened(etcd);
    }
    const json_t *events = json_object_get(reply, "events");
    const json_t *id = find_id(etcd, events);
    if (id != NULL && !is_ours(etcd, read_id(id))) {
        return;
    }
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        const json_t *pair = json_object_get(event, "kv");
        if (field_number(pair, "mod_revision") > etcd->revision) {
            tell_listener(etcd, pair, strcmp(field_text(event, "type"), "DELETE") == 0);
        }
    }
}

static json_t *range_end(struct etcd *etcd)
{
    etcd->prefix.data[etcd->prefix.size - 1]++;
    json_t *end = session_key(etcd, "");
    etcd->prefix.data[etcd->prefix.size - 1]--;
    return end;
}

/* From the reading's own revision, not the next: etcd accepts a watch from the very revision that
 * it was compacted at, but has by then forgotten that revision's deletions. */
static void watch(struct etcd *etcd)
{
    gateway_post(&etcd->gateway, LANE_WATCH, "watch",
                 json_pack("{s{so so so}}", "create_request", "key", session_key(etcd, ""),
                           "range_end", range_end(etcd), "start_revision",
                           field_of_number(etcd->revision)),
                 0, take_events);
    session_await_watch(etcd);
}

static void read_again(void *self, const json_t *reply)
{
    (void)reply;
    mirror_read(self);
}

static void found_cluster(struct etcd *etcd)
{
    uint64_t id;
    MUST(getrandom(&id, sizeof id, 0) == sizeof id);
    gateway_post(&etcd->gateway, LANE_SESSION, "kv/txn",
                 json_pack("{s[{so ss ss}] s[{s{so so}}]}", "compare", "key",
                           session_key(etcd, CLUSTER_KEY), "target", "MOD", "mod_revision", "0",
                           "success", "request_put", "key", session_key(etcd, CLUSTER_KEY), "value",
                           mirror_id_value(id | 1)),
                 etcd->timeout_ms, read_again);
}

static void finish_reading(struct etcd *etcd)
{
    const json_t *pair = find_id(etcd, etcd->reading);
    uint64_t id = read_id(pair);
    if (etcd->config.cluster == 0 && pair == NULL) {
        found_cluster(etcd);
        return;
    }
    if (etcd->config.cluster == 0 && id != 0) {
        etcd->config.cluster = id;
        if (!etcd->config.join(etcd->config.owner, id)) {
            session_stop(etcd);
            return;
        }
    }
    if (!is_ours(etcd, id)) {
        return;
    }
    if (etcd->revision < etcd->newest_revision) {
        estrange(etcd, "has gone back to an earlier state, as from a backup");
        return;
    }
    etcd->listener.begin(etcd->listener.owner);
    for (size_t i = 0; i < json_array_size(etcd->reading); i++) {
        tell_listener(etcd, json_array_get(etcd->reading, i), false);
    }
    etcd->listener.end(etcd->listener.owner);
    json_array_clear(etcd->reading);
    watch(etcd);
}

static reply_handler take_page;

static void ask_for_page(struct etcd *etcd, json_t *first_key)
{
    gateway_post(&etcd->gateway, LANE_SESSION, "kv/range",
                 json_pack("{so so si so}", "key", first_key, "range_end", range_end(etcd), "limit",
                           PAGE_KEYS, "revision", field_of_number(etcd->revision)),
                 etcd->timeout_ms, take_page);
}

static void take_page(void *self, const json_t *reply)
{
    struct etcd *etcd = self;
    if (etcd->revision == 0) {
        etcd->revision = field_number(json_object_get(reply, "header"), "revision");
    }
    json_t *pairs = json_object_get(reply, "kvs");
    MUST(!json_is_array(pairs) || json_array_extend(etcd->reading, pairs) == 0);
    if (!field_is_true(reply, "more")) {
        finish_reading(etcd);
        return;
    }
    struct buffer next = {0};
    field_bytes(json_array_get(pairs, json_array_size(pairs) - 1), "key", &next);
    buffer_append_u8(&next, 0);
    ask_for_page(etcd, field_of_bytes(buffer_bytes(&next)));
    buffer_release(&next);
}

void mirror_read(struct etcd *etcd)
{
    etcd->phase = PHASE_READING;
    etcd->revision = 0;
    json_decref(etcd->reading);
    etcd->reading = must_have(json_array());
    ask_for_page(etcd, session_key(etcd, ""));
}
