#include "sequencer/group.h"

#include "proto/base/must.h"
#include "proto/event/identity.h"
#include "sequencer/crew.h"
#include "sequencer/scoring.h"
#include "sequencer/unit.h"

enum {
    BURY_AGAIN_MS = 1000
};

static void task_free(struct vertex *vertex)
{
    struct task *task = (struct task *)vertex;
    slice_release(&task->match.run);
    free(task);
}

void task_finish(struct group *group, struct task *task)
{
    pgbuilder_finish(&group->graph, &task->vertex);
    task_free(&task->vertex);
    group->has_finished = true;
    unit_wake(group->unit);
}

static void bury(const struct group *group, const struct task *task)
{
    const struct run_entry *entry = &task->match.entry;
    struct buffer encoded = {0};
    struct slice batch;
    buffer_append_sized(&encoded, entry->names);
    buffer_append(&encoded, entry->event);
    MUST(!encoded.failed && slice_copy(&batch, buffer_bytes(&encoded)));
    link_send_bulk(
        group->unit->feed->broker,
        ENVELOPE(BURY, Bury, bury, .subscriber = group->unit->id, .position = entry->position),
        batch);
    slice_release(&batch);
    buffer_release(&encoded);
}

void task_fail(struct group *group, struct task *task, bool was_tried)
{
    task->tries += was_tried;
    if (task->was_handled) {
        task_finish(group, task);
    } else if (task->tries < group_sequencer(group)->config.settings.tries_max ||
               task->match.is_gap) {
        scoring_count(group->unit->feed, SCORE_RETRIES, was_tried);
        pgbuilder_put_back(&group->graph, &task->vertex);
        unit_wake(group->unit);
    } else {
        task->is_dead = true;
        bury(group, task);
    }
}

void group_take_burial(struct unit *unit, const Wire__Buried *buried)
{
    struct group *group = unit->self;
    struct task *task = (struct task *)pgbuilder_find(&group->graph, buried->bury->position);
    if (task == NULL || !task->is_dead) {
        return;
    }
    if (buried->is_stored) {
        roster_leave(&group->unburied, &task->place);
        task_finish(group, task);
    } else {
        roster_join(&group->unburied, &task->place, task);
        group->bury_ms = group_sequencer(group)->now_ms + BURY_AGAIN_MS;
        chore_ask(&group_sequencer(group)->next_tick, &group->ticking);
    }
}

/* An event that lacks the key waits for nothing. Two keys that share a lane only lose speed. */
static void add_task(struct group *group)
{
    struct task *task = must_allocate(sizeof *task);
    task->match = intake_take(&group->intake);
    struct run_entry entry = task->match.entry;
    if (group->key.text[0] != '\0' && !task->match.is_gap) {
        MUST(names_load(&group->names, entry.names, NULL) == STATUS_OK);
        struct event event = event_take(&entry.event, &group->names);
        struct identity key;
        if (identity_find(&event, name_bytes(&group->key), &key)) {
            pgbuilder_link(&group->graph, &task->vertex, &task->edge, key.low);
        }
    }
    pgbuilder_add(&group->graph, &task->vertex, entry.position,
                  sizeof *task + match_bytes(&task->match));
}

/* Members report it too, but there may be none, and a server that is stopping cannot wait. */
static void tell_broker(struct group *group)
{
    if (group->has_finished) {
        group->has_finished = false;
        link_send(group->unit->feed->broker,
                  ENVELOPE(ADVANCE, Advance, advance, .subscriber = group->unit->id,
                           .cursor = group_cursor(group)));
    }
}

static void serve(void *owner)
{
    struct group *group = owner;
    for (unit_supply(group->unit); group->intake.has_next && pgbuilder_has_room(&group->graph);
         unit_supply(group->unit)) {
        add_task(group);
    }
    crew_deal(group);
    tell_broker(group);
    chore_ask(&group_sequencer(group)->next_tick, &group->ticking);
}

static void tick(void *owner)
{
    struct group *group = owner;
    struct sequencer *sequencer = group_sequencer(group);
    while (group->unburied.count > 0 && sequencer->now_ms >= group->bury_ms) {
        bury(group, roster_take(&group->unburied));
    }
    if (crew_tick(group) || group->unburied.count > 0) {
        chore_ask(&sequencer->next_tick, &group->ticking);
    }
}

/* It remembers what is finished and what has been tried, unless memory is short. */
void group_rest(struct group *group)
{
    const struct graph_budget *budget = group->graph.budget;
    if (budget->bytes > budget->bytes_max / 2) {
        unit_remove(group->unit, NULL);
    } else {
        unit_rest(group->unit);
    }
}

static bool has_room(const void *self)
{
    const struct group *group = self;
    return group->workers.count > 0 && !group->intake.has_next;
}

static void take(void *self, struct slice run, uint64_t count, uint64_t first, uint64_t end,
                 bool is_gap)
{
    (void)count;
    intake_fill(&((struct group *)self)->intake, run, first, end, is_gap);
}

static enum status attach(void *self, struct link *link, const Wire__Attach *request,
                          struct error *error)
{
    (void)error;
    struct group *group = self;
    if (group->workers.count == 0) {
        unit_rewind(group->unit, group->unit->sent);
    }
    crew_add(group, link, request->until);
    return STATUS_OK;
}

static void free_group(void *self, const struct error *reason)
{
    struct group *group = self;
    crew_end(group, reason);
    pgbuilder_clear(&group->graph, task_free);
    intake_clear(&group->intake);
    names_release(&group->names);
    roster_leave(&group_sequencer(group)->next_step, &group->serving.place);
    roster_leave(&group_sequencer(group)->next_tick, &group->ticking.place);
    free(group);
}

void group_begin(struct unit *unit, struct bytes key)
{
    static const struct taker taker = {has_room, take, attach, free_group};
    struct sequencer *sequencer = unit->feed->sequencer;
    struct group *group = must_allocate(sizeof *group);
    *group = (struct group){
        .unit = unit,
        .key = name_of_bytes(key),
        .graph = {.budget = &sequencer->graphs, .tails.seed = random_next(&sequencer->random)},
        .until = UINT64_MAX,
        .serving = {.run = serve, .owner = group},
        .ticking = {.run = tick, .owner = group},
    };
    unit->taker = &taker;
    unit->self = group;
    unit->serving = &group->serving;
    unit_rest(unit);
}
