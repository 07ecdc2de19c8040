/* What group.c and crew.c share: a group's tasks, and its crew of workers. */
#pragma once

#include "proto/base/stream_name.h"
#include "proto/event/names.h"
#include "sequencer/intake.h"

struct task {
    struct vertex vertex; /* First, so that the graph's vertex is the task. */
    struct edge edge;
    struct match match;
    uint64_t tries;
    bool was_sent;
    bool was_handled; /* By another worker than the one that has it now. */
    bool is_dead;

    struct worker *worker; /* NULL unless it is out. */
    uint64_t serial;       /* Among those sent to that worker. */
    uint64_t sent_ms;
    struct roster_place place; /* Among its worker's tasks, or the unburied. */
};

struct group {
    struct unit *unit;
    struct name key;
    struct names names;
    struct intake intake;
    struct pgbuilder graph;
    struct roster unburied; /* Dead letters that the broker could not store. */
    uint64_t bury_ms;
    bool has_finished; /* A task, since the broker was last told the cursor. */

    struct roster workers;
    struct roster available; /* Workers that may be sent more, the longest waiting first. */
    struct roster loaded;    /* Workers that have a run to be sent. */
    uint64_t until;          /* No worker waits for the cursor to reach less than this. */

    struct chore serving;
    struct chore ticking;
};

static inline struct sequencer *group_sequencer(const struct group *group)
{
    return group->unit->feed->sequencer;
}

/* Every task below this is finished. */
static inline uint64_t group_cursor(const struct group *group)
{
    return MIN(pgbuilder_floor(&group->graph), intake_position(&group->intake, group->unit));
}

/* These three are group.c's. The task is with no worker. `was_tried` counts against it. */
void task_finish(struct group *group, struct task *task);
void task_fail(struct group *group, struct task *task, bool was_tried);

/* Its last worker has gone. It may be freed. */
void group_rest(struct group *group);

void crew_add(struct group *group, struct link *link, uint64_t until);

/* Sends the tasks that are ready to the workers that are available, in turn. */
void crew_deal(struct group *group);

/* Takes back overdue tasks, and tells the workers the cursor. True while any task is out. */
bool crew_tick(struct group *group);

/* Frees the workers, and tells them unless `reason` is NULL. Their tasks are left. */
void crew_end(struct group *group, const struct error *reason);
