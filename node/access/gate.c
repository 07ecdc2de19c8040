#include "node/access/gate.h"

#include <signal.h>
#include <stdio.h>
#include <sys/random.h>

#include "node/stamp.h"
#include "proto/base/array.h"
#include "proto/base/map.h"
#include "proto/base/must.h"

#define LOOK_EVERY_S 0.25
#define SAY_REFUSAL_EVERY_S 10.0

struct visitor {
    uint64_t peer;
    char key[KEY_CHARACTERS + 1];
    const struct holder *holder; /* NULL for the node key. */
    bool is_heard;               /* Since the last sweep. */
};

struct gate {
    struct gate_config config;
    struct rules rules;
    struct map visitors; /* By peer. Every peer that has links is here. */
    struct stamp read_stamp;
    struct stamp seen_stamp;
    ev_timer look;
    ev_timer sweep;
    ev_signal hangup;
    double quiet_until_s;
    void (*follow)(void *owner, const struct rules *rules);
    void *follower;
};

static bool is_node_key(const struct gate *gate, const char *key)
{
    return strcmp(key, gate->config.node_key) == 0;
}

static const struct holder *find_holder(const struct gate *gate, const char *key)
{
    return is_node_key(gate, key) ? NULL : rules_find(&gate->rules, key);
}

const struct rules *gate_rules(const struct gate *gate)
{
    return &gate->rules;
}

void gate_add_follower(struct gate *gate, void (*follow)(void *owner, const struct rules *rules),
                       void *owner)
{
    gate->follow = follow;
    gate->follower = owner;
}

bool gate_admits(void *self, const char *key, const char *address)
{
    struct gate *gate = self;
    bool is_known = is_node_key(gate, key) || find_holder(gate, key) != NULL;
    if (!is_known && ev_now(gate->config.loop) >= gate->quiet_until_s) {
        gate->quiet_until_s = ev_now(gate->config.loop) + SAY_REFUSAL_EVERY_S;
        gate->config.warn("refused the key %s from %s, which no access file lists", key, address);
    }
    return is_known;
}

static void turn_out(struct gate *gate, struct visitor *visitor, const struct error *reason)
{
    map_remove(&gate->visitors, visitor->peer);
    gate->config.end_peer(gate->config.owner, visitor->peer, reason);
    free(visitor);
}

bool gate_passes(struct gate *gate, uint64_t peer, const char *key)
{
    struct visitor *visitor = map_get(&gate->visitors, peer);
    /* A connection can choose the routing id of one that has gone, and must not inherit its links.
     */
    if (visitor != NULL && strcmp(visitor->key, key) != 0) {
        turn_out(gate, visitor, &(struct error){STATUS_UNAVAILABLE, "the connection was lost"});
        visitor = NULL;
    }
    if (visitor == NULL) {
        const struct holder *holder = find_holder(gate, key);
        if (holder == NULL && !is_node_key(gate, key)) {
            return false;
        }
        visitor = must_allocate(sizeof *visitor);
        *visitor = (struct visitor){.peer = peer, .holder = holder};
        snprintf(visitor->key, sizeof visitor->key, "%s", key);
        MUST(map_put(&gate->visitors, peer, visitor));
    }
    visitor->is_heard = true;
    return true;
}

bool gate_permits(const struct gate *gate, uint64_t peer, enum right right, struct bytes stream)
{
    const struct visitor *visitor = map_get(&gate->visitors, peer);
    return visitor != NULL &&
           (visitor->holder == NULL || holder_may(visitor->holder, right, stream));
}

/* Gives a reason to turn the visitor out, or NULL. */
typedef const struct error *verdict(const struct gate *gate, struct visitor *visitor);

static void review(struct gate *gate, verdict *judge)
{
    struct sentence {
        struct visitor *visitor;
        const struct error *reason;
    };
    ARRAY(struct sentence) sentences = {0};
    size_t place = 0;
    for (struct visitor *visitor; (visitor = map_next(&gate->visitors, &place)) != NULL;) {
        const struct error *reason = judge(gate, visitor);
        MUST(reason == NULL || ARRAY_PUSH(&sentences, (struct sentence){visitor, reason}));
    }
    for (size_t i = 0; i < sentences.count; i++) {
        turn_out(gate, sentences.items[i].visitor, sentences.items[i].reason);
    }
    ARRAY_RELEASE(&sentences);
}

static const struct error *judge_silence(const struct gate *gate, struct visitor *visitor)
{
    (void)gate;
    static const struct error silent = {STATUS_UNAVAILABLE, "the connection went silent"};
    bool was_heard = visitor->is_heard;
    visitor->is_heard = false;
    return was_heard ? NULL : &silent;
}

/* A client that is told "unavailable" comes back, and is checked against its new rights. */
static const struct error *judge_rights(const struct gate *gate, struct visitor *visitor)
{
    static const struct error revoked = {STATUS_DENIED, "this key has been revoked"};
    static const struct error changed = {STATUS_UNAVAILABLE, "this key's rights have changed"};
    if (visitor->holder == NULL) {
        return NULL;
    }
    const struct holder *holder = find_holder(gate, visitor->key);
    if (holder == NULL || !holder_equals(holder, visitor->holder)) {
        return holder == NULL ? &revoked : &changed;
    }
    visitor->holder = holder;
    return NULL;
}

static enum status read_rules(struct gate *gate, struct error *error)
{
    gate->read_stamp = gate->seen_stamp = stamp_of(gate->config.access_path);
    struct rules old = gate->rules;
    enum status status = rules_read(gate->config.access_path, &gate->rules, error);
    if (status != STATUS_OK) {
        gate->rules = old;
        return status;
    }
    review(gate, judge_rights);
    rules_release(&old);
    if (gate->follow != NULL) {
        gate->follow(gate->follower, &gate->rules);
    }
    return STATUS_OK;
}

static void read_again(struct gate *gate)
{
    struct error error;
    if (read_rules(gate, &error) == STATUS_OK) {
        gate->config.say("read %s again; keys listed: %zu", gate->config.access_path,
                         gate->rules.key_count);
    } else {
        gate->config.warn("keeping the old rules: %s", error.message);
    }
}

/* It waits for two looks to agree, since a file that is half written would revoke keys. */
static void on_look(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)events;
    struct gate *gate = watcher->data;
    struct stamp stamp = stamp_of(gate->config.access_path);
    bool is_still = stamp_equals(stamp, gate->seen_stamp);
    gate->seen_stamp = stamp;
    if (is_still && !stamp_equals(stamp, gate->read_stamp)) {
        read_again(gate);
    }
    ev_timer_again(loop, watcher);
}

static void on_hangup(struct ev_loop *loop, ev_signal *watcher, int events)
{
    (void)loop;
    (void)events;
    read_again(watcher->data);
}

static void on_sweep(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)events;
    review(watcher->data, judge_silence);
    ev_timer_again(loop, watcher); /* After a pause, libev would make up for lost time. */
}

enum status gate_new(const struct gate_config *config, struct gate **gate, struct error *error)
{
    struct gate *made = must_allocate(sizeof *made);
    made->config = *config;
    MUST(getrandom(&made->visitors.seed, sizeof(uint64_t), 0) == sizeof(uint64_t));
    ev_timer_init(&made->look, on_look, 0, LOOK_EVERY_S);
    ev_timer_init(&made->sweep, on_sweep, 0, config->forget_s);
    ev_signal_init(&made->hangup, on_hangup, SIGHUP);
    made->look.data = made->sweep.data = made->hangup.data = made;
    if (config->access_path[0] != '\0') {
        if (read_rules(made, error) != STATUS_OK) {
            free(made);
            return STATUS_INVALID;
        }
        ev_timer_again(config->loop, &made->look);
        ev_signal_start(config->loop, &made->hangup);
    }
    ev_timer_again(config->loop, &made->sweep);
    *gate = made;
    return STATUS_OK;
}

void gate_free(struct gate *gate)
{
    if (gate == NULL) {
        return;
    }
    ev_timer_stop(gate->config.loop, &gate->look);
    ev_timer_stop(gate->config.loop, &gate->sweep);
    ev_signal_stop(gate->config.loop, &gate->hangup);
    size_t place = 0;
    for (struct visitor *visitor; (visitor = map_next(&gate->visitors, &place)) != NULL;) {
        free(visitor);
    }
    map_release(&gate->visitors);
    rules_release(&gate->rules);
    free(gate);
}
