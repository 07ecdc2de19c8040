#include "node/drivers/brood.h"

#include <stdio.h>

#include "proto/base/array.h"
#include "proto/base/must.h"

/* After its drain, a node gives its last frames a second to leave. */
#define GRACE_S 2.0

struct brood {
    struct ev_loop *loop;
    struct breed breed;
    uint64_t drain_ms;
    ARRAY(struct offspring *) members;
};

/* The count, if there is none. */
static size_t find_place(const struct brood *brood, const char *name)
{
    size_t place = 0;
    while (place < brood->members.count &&
           strcmp(brood->members.items[place]->call.name, name) != 0) {
        place++;
    }
    return place;
}

static void lose_patience(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop;
    (void)events;
    struct offspring *offspring = watcher->data;
    offspring->brood->breed.stop(offspring, true);
}

static void start_node(struct brood *brood, struct errand *errand)
{
    struct offspring *offspring = must_allocate(sizeof *offspring);
    *offspring = (struct offspring){.call = errand->call, .brood = brood};
    ev_timer_init(&offspring->patience, lose_patience, (double)brood->drain_ms / 1000 + GRACE_S, 0);
    offspring->patience.data = offspring;
    struct error error;
    if (brood->breed.launch(brood->breed.self, offspring, &error) != STATUS_OK) {
        free(offspring);
        errand_finish(errand, &error);
        return;
    }
    MUST(ARRAY_PUSH(&brood->members, offspring));
    errand_finish(errand, NULL);
}

static void stop_node(struct offspring *offspring, struct errand *errand)
{
    offspring->stop = errand;
    if (!offspring->is_stopping) {
        offspring->is_stopping = true;
        offspring->brood->breed.stop(offspring, false);
        ev_now_update(offspring->brood->loop);
        ev_timer_start(offspring->brood->loop, &offspring->patience);
    }
}

static void list_nodes(const struct brood *brood, struct errand *errand)
{
    struct listed_node *nodes = must_allocate((brood->members.count + 1) * sizeof *nodes);
    size_t count = 0;
    for (size_t i = 0; i < brood->members.count; i++) {
        const struct driver_call *call = &brood->members.items[i]->call;
        if (call->layer == errand->call.layer) {
            memcpy(nodes[count++].name, call->name, sizeof call->name);
        }
    }
    errand_finish_list(errand, nodes, count);
    free(nodes);
}

static void begin(void *self, struct errand *errand)
{
    struct brood *brood = self;
    size_t place = find_place(brood, errand->call.name);
    bool is_there = place < brood->members.count;
    if (errand->call.verb == DRIVER_LIST) {
        list_nodes(brood, errand);
    } else if (errand->call.verb == DRIVER_START && !is_there) {
        start_node(brood, errand);
    } else if (errand->call.verb == DRIVER_STOP && is_there) {
        stop_node(brood->members.items[place], errand);
    } else {
        errand_finish(errand, NULL);
    }
}

void offspring_ended(struct offspring *offspring)
{
    struct brood *brood = offspring->brood;
    size_t place = find_place(brood, offspring->call.name);
    brood->members.items[place] = brood->members.items[--brood->members.count];
    ev_timer_stop(brood->loop, &offspring->patience);
    if (offspring->stop != NULL) {
        errand_finish(offspring->stop, NULL);
    }
    free(offspring);
}

static void close_brood(void *self, const bool *is_hurried)
{
    struct brood *brood = self;
    for (size_t i = 0; i < brood->members.count; i++) {
        stop_node(brood->members.items[i], NULL);
    }
    while (brood->members.count > 0) {
        for (size_t i = 0; i < brood->members.count && *is_hurried; i++) {
            brood->breed.stop(brood->members.items[i], true);
        }
        ev_run(brood->loop, EVRUN_ONCE);
    }
    brood->breed.free(brood->breed.self);
    ARRAY_RELEASE(&brood->members);
    free(brood);
}

struct backend brood_new(struct ev_loop *loop, struct breed breed, uint64_t drain_ms)
{
    struct brood *brood = must_allocate(sizeof *brood);
    *brood = (struct brood){.loop = loop, .breed = breed, .drain_ms = drain_ms};
    return (struct backend){begin, close_brood, brood, .is_local = true};
}
