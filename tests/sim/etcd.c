#include "tests/sim/etcd.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/base/must.h"
#include "proto/base/slice.h"

enum {
    TIMEOUT_MS = 250,
    TICK_MS = 500
};

struct etcd_entry {
    char *key;
    struct slice value; /* Empty for a deletion. */
    uint64_t lease;
};

struct etcd_request {
    struct etcd_client *client;
    uint64_t run;
    enum store_action action;
    struct etcd_entry entry;
    uint64_t revision;
    uint64_t ticket;
    uint64_t due_ms;
    const char *fence_key; /* A literal, or NULL. */
    uint64_t fence_revision;
};

struct etcd_answer {
    uint64_t ticket;
    enum store_outcome outcome;
    uint64_t due_ms;
};

static uint64_t soon_ms(struct etcd *etcd)
{
    return etcd->stage->now_ms + stage_up_to(etcd->stage, etcd->delay_ms);
}

static bool can_reach(const struct etcd_client *client)
{
    return client->etcd->stage->now_ms >= MAX(client->cut_until_ms, client->etcd->down_until_ms);
}

/* Its place among the live keys, or their count. */
static size_t find_live(const struct etcd *etcd, const char *key)
{
    size_t place = 0;
    while (place < etcd->live.count &&
           strcmp(etcd->changes.items[etcd->live.items[place]].key, key) != 0) {
        place++;
    }
    return place;
}

static void release_entry(struct etcd_entry *entry)
{
    free(entry->key);
    slice_release(&entry->value);
}

static void note_charter(struct etcd *etcd, const struct etcd_entry *entry)
{
    struct charter charter = {0};
    if (strncmp(entry->key, "streams/", strlen("streams/")) != 0 || entry->value.bytes.size == 0) {
        return;
    }
    struct charter before = {0};
    bool existed = etcd_read_charter(etcd, entry->key + strlen("streams/"), &before);
    MUST(charter_decode(bytes_after(entry->value.bytes, 1), &charter));
    if (existed && charter.epoch != before.epoch) {
        stage_count(etcd->stage,
                    charter.may_have_lost ? HAPPENED_LAST_STAND : HAPPENED_LEADER_CHANGED);
    }
    struct buffer text = {0};
    for (size_t i = 0; i < charter.replica_count; i++) {
        const struct copy *copy = charter_find_in_sync(&charter, charter.replicas[i]);
        buffer_print(&text, " %" PRIu64 "%s", charter.replicas[i],
                     copy == NULL    ? "-"
                     : copy->id == 0 ? "?"
                                     : "");
        etcd->stage->tally->counts[HAPPENED_COPY_JOINED] +=
            copy != NULL && charter_find_in_sync(&before, copy->disk) == NULL;
    }
    stage_note(etcd->stage, "#",
               "%s: epoch %" PRIu32 ", led by disk %" PRIu64 "%s, at least %" PRIu32 " of%s",
               entry->key, charter.epoch, charter.leader_disk,
               charter.leader == 0 ? " no more" : "", charter.minimum, buffer_text(&text));
    buffer_release(&text);
}

/* Takes the entry. */
static void change(struct etcd *etcd, struct etcd_entry entry)
{
    note_charter(etcd, &entry);
    size_t place = find_live(etcd, entry.key);
    if (place < etcd->live.count) {
        etcd->live.items[place] = etcd->live.items[--etcd->live.count];
    }
    MUST(entry.value.bytes.size == 0 || ARRAY_PUSH(&etcd->live, etcd->changes.count));
    MUST(ARRAY_PUSH(&etcd->changes, entry));
    for (size_t i = 0; i < etcd->clients.count; i++) {
        stage_set(etcd->stage, &etcd->clients.items[i]->alarm, soon_ms(etcd));
    }
}

static void answer(struct etcd_client *client, uint64_t ticket, enum store_outcome outcome,
                   uint64_t due_ms)
{
    if (ticket != 0) {
        MUST(FIFO_PUSH(&client->answers, (struct etcd_answer){ticket, outcome, due_ms}));
        stage_set(client->etcd->stage, &client->alarm, due_ms);
    }
}

static uint64_t revision_of(const struct etcd *etcd, const char *key)
{
    size_t place = find_live(etcd, key);
    return place < etcd->live.count ? etcd->live.items[place] + 1 : 0;
}

static void carry_out(struct etcd *etcd, struct etcd_request *request)
{
    bool is_same = request->revision == revision_of(etcd, request->entry.key) &&
                   (request->fence_key == NULL ||
                    request->fence_revision == revision_of(etcd, request->fence_key));
    bool is_running = request->run == request->client->run;
    if (is_running) {
        answer(request->client, request->ticket, is_same ? STORE_DONE : STORE_REFUSED,
               soon_ms(etcd));
    }
    if (is_same && request->action != STORE_CHECK &&
        (is_running || request->action != STORE_PUT_LEASED)) {
        change(etcd, request->entry);
    } else {
        release_entry(&request->entry);
    }
}

static void end_lease(struct etcd *etcd, uint64_t lease)
{
    for (size_t i = etcd->live.count; i-- > 0;) {
        const struct etcd_entry *entry = &etcd->changes.items[etcd->live.items[i]];
        if (entry->lease == lease) {
            change(etcd, (struct etcd_entry){.key = must_have(strdup(entry->key))});
        }
    }
}

/* A lease that its node no longer renews ends within about ETCD_LEASE_MS. */
static void end_old_leases(struct etcd *etcd)
{
    uint64_t now_ms = etcd->stage->now_ms;
    for (size_t i = etcd->live.count; i-- > 0;) {
        uint64_t lease = i < etcd->live.count ? etcd->changes.items[etcd->live.items[i]].lease : 0;
        bool is_held = lease == 0;
        for (size_t j = 0; j < etcd->clients.count; j++) {
            const struct etcd_client *client = etcd->clients.items[j];
            is_held |= client->run == lease && now_ms < client->renewed_ms + ETCD_LEASE_MS;
        }
        if (!is_held && stage_one_in(etcd->stage, 4)) {
            end_lease(etcd, lease);
        }
    }
}

static void work(void *owner)
{
    struct etcd *etcd = owner;
    uint64_t now_ms = etcd->stage->now_ms;
    bool is_tick = true;
    size_t kept = 0;
    for (size_t i = 0; i < etcd->requests.count; i++) {
        struct etcd_request request = etcd->requests.items[i];
        if (request.due_ms <= now_ms) {
            carry_out(etcd, &request);
            is_tick = false;
        } else {
            etcd->requests.items[kept++] = request;
            stage_set(etcd->stage, &etcd->alarm, request.due_ms);
        }
    }
    etcd->requests.count = kept;
    if (is_tick && now_ms >= etcd->down_until_ms) {
        end_old_leases(etcd);
    }
    stage_set(etcd->stage, &etcd->alarm, now_ms + TICK_MS);
}

static void submit(void *host, const struct store_change *wanted)
{
    struct etcd_client *client = host;
    struct etcd *etcd = client->etcd;
    struct stage *stage = etcd->stage;
    struct etcd_request request = {client,        client->run,       wanted->action,
                                   {0},           wanted->revision,  wanted->ticket,
                                   soon_ms(etcd), wanted->fence_key, wanted->fence_revision};
    if (!can_reach(client) || stage->now_ms < etcd->doubtful_until_ms) {
        answer(client, wanted->ticket, STORE_UNKNOWN, stage->now_ms + TIMEOUT_MS);
        if (!can_reach(client) || stage_one_in(stage, 2)) {
            return;
        }
        request.ticket = 0;
        request.due_ms += stage_up_to(stage, ETCD_LATE_MS_MAX);
        stage_count(stage, HAPPENED_REQUEST_LATE);
    }
    request.entry.key = must_have(strdup(wanted->key));
    request.entry.lease = wanted->action == STORE_PUT_LEASED ? client->run : 0;
    MUST(wanted->value.size == 0 || slice_copy(&request.entry.value, wanted->value));
    MUST(ARRAY_PUSH(&etcd->requests, request));
    stage_set(stage, &etcd->alarm, request.due_ms);
}

struct store etcd_store(struct etcd_client *client)
{
    return (struct store){submit, client};
}

static void tell_change(struct etcd_client *client, size_t place)
{
    const struct etcd_entry *entry = &client->etcd->changes.items[place];
    if (entry->value.bytes.size == 0) {
        client->listener.remove(client->listener.owner, entry->key);
    } else {
        client->listener.put(client->listener.owner, entry->key, entry->value.bytes, place + 1);
    }
}

static void read_all(struct etcd_client *client)
{
    const struct etcd *etcd = client->etcd;
    client->listener.begin(client->listener.owner);
    for (size_t i = 0; i < etcd->live.count; i++) {
        tell_change(client, etcd->live.items[i]);
    }
    client->listener.end(client->listener.owner);
    client->has_read = true;
    client->seen = etcd->changes.count;
}

static void serve_client(void *owner)
{
    struct etcd_client *client = owner;
    struct etcd *etcd = client->etcd;
    struct stage *stage = etcd->stage;
    if (client->run == 0) {
        return;
    }
    stage_set(stage, &client->alarm, stage->now_ms + TICK_MS);
    client->renewed_ms = can_reach(client) ? stage->now_ms : client->renewed_ms;
    bool has_news = can_reach(client) && stage->now_ms >= client->lagging_until_ms &&
                    (!client->has_read || client->seen < etcd->changes.count);
    if (!has_news && client->answers.count == 0 && client->is_reachable == can_reach(client)) {
        return;
    }
    client->prepare(client->owner);
    if (client->is_reachable != can_reach(client)) {
        client->is_reachable = can_reach(client);
        client->has_read &= stage_one_in(stage, 2);
        client->listener.set_reach(client->listener.owner, client->is_reachable);
    }
    if (has_news && !client->has_read) {
        read_all(client);
    } else if (has_news) {
        tell_change(client, client->seen++);
    }
    for (; client->answers.count > 0 && FIFO_FIRST(&client->answers).due_ms <= stage->now_ms;
         FIFO_DROP(&client->answers)) {
        client->listener.answer(client->listener.owner, FIFO_FIRST(&client->answers).ticket,
                                FIFO_FIRST(&client->answers).outcome);
    }
    if (client->answers.count > 0) {
        stage_set(stage, &client->alarm, FIFO_FIRST(&client->answers).due_ms);
    }
    if (has_news) {
        stage_set(stage, &client->alarm, soon_ms(etcd));
    }
}

void etcd_add_client(struct etcd_client *client)
{
    client->alarm = (struct alarm){serve_client, client, client->stalled_until_ms, 0, 0};
    MUST(ARRAY_PUSH(&client->etcd->clients, client));
}

void etcd_connect(struct etcd_client *client, struct store_listener listener)
{
    client->listener = listener;
    client->run = ++client->etcd->run_count;
    client->is_reachable = client->has_read = false;
    alarm_cancel(&client->alarm);
    stage_set(client->etcd->stage, &client->alarm, soon_ms(client->etcd));
}

void etcd_disconnect(struct etcd_client *client, bool is_clean)
{
    if (is_clean && client->run != 0 && can_reach(client)) {
        end_lease(client->etcd, client->run);
    }
    client->run = 0;
    FIFO_RELEASE(&client->answers);
}

struct etcd *etcd_new(struct stage *stage, uint64_t delay_ms)
{
    struct etcd *etcd = must_allocate(sizeof *etcd);
    *etcd = (struct etcd){.stage = stage, .delay_ms = delay_ms, .alarm = {work, etcd, NULL, 0, 0}};
    return etcd;
}

void etcd_free(struct etcd *etcd)
{
    if (etcd == NULL) {
        return;
    }
    for (size_t i = 0; i < etcd->changes.count; i++) {
        release_entry(&etcd->changes.items[i]);
    }
    for (size_t i = 0; i < etcd->requests.count; i++) {
        release_entry(&etcd->requests.items[i].entry);
    }
    ARRAY_RELEASE(&etcd->changes);
    ARRAY_RELEASE(&etcd->live);
    ARRAY_RELEASE(&etcd->requests);
    ARRAY_RELEASE(&etcd->clients);
    free(etcd);
}

bool etcd_read_charter(const struct etcd *etcd, const char *stream, struct charter *charter)
{
    char key[sizeof "streams/" + STREAM_NAME_BYTES_MAX];
    snprintf(key, sizeof key, "streams/%s", stream);
    size_t place = find_live(etcd, key);
    return place < etcd->live.count &&
           charter_decode(bytes_after(etcd->changes.items[etcd->live.items[place]].value.bytes, 1),
                          charter);
}
