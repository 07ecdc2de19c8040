#include "sequencer/crew.h"

#include "proto/base/must.h"
#include "sequencer/scoring.h"
#include "sequencer/unit.h"

enum {
    /* A worker is sent about this much work ahead, as judged by its own pace, so that a fast one
     * never waits and a slow one hoards nothing. */
    AHEAD_MS = 100,
    UNREAD_MAX = 512,
    /* A crash counts against every task that the worker had. So a task's later tries are made
     * alone, and only the one that causes the crashes runs out of them. */
    TRIES_IN_COMPANY = 2
};

struct worker {
    struct group *group;
    struct link *link;
    uint64_t until;
    uint64_t cursor_told;

    struct roster tasks; /* In the order of sending. */
    uint64_t sent;
    uint64_t taken;
    bool must_drain; /* It is sent nothing until it has taken all that it was sent. */

    uint64_t period; /* Of AHEAD_MS. */
    uint64_t taken_in_period;
    uint64_t taken_before_period;

    struct run_writer run;

    struct roster_place place;
    struct roster_place available_place;
    struct roster_place loaded_place;
};

static void keep_pace(struct worker *worker, uint64_t taken)
{
    uint64_t period = group_sequencer(worker->group)->now_ms / AHEAD_MS;
    if (period != worker->period) {
        worker->taken_before_period = period == worker->period + 1 ? worker->taken_in_period : 0;
        worker->taken_in_period = 0;
        worker->period = period;
    }
    worker->taken_in_period += taken - worker->taken;
    worker->taken = taken;
}

/* If it may be sent more, it waits its turn. */
static void line_up(struct worker *worker)
{
    uint64_t unread = worker->sent - worker->taken;
    uint64_t pace = MAX(worker->taken_in_period, worker->taken_before_period);
    worker->must_drain &= unread > 0;
    if (!worker->must_drain && unread <= pace && unread < UNREAD_MAX &&
        link_has_credit(worker->link)) {
        roster_join(&worker->group->available, &worker->available_place, worker);
    } else {
        roster_leave(&worker->group->available, &worker->available_place);
    }
}

static void tell_cursor(struct worker *worker, uint64_t question)
{
    uint64_t cursor = group_cursor(worker->group);
    if (cursor > worker->cursor_told || question != 0) {
        worker->cursor_told = cursor;
        link_send(worker->link,
                  ENVELOPE(STANDING, Standing, standing, .cursor = cursor, .question = question));
    }
}

static void send_run(struct worker *worker)
{
    if (worker->run.count == 0) {
        return;
    }
    struct slice run;
    MUST(!worker->run.out.failed && slice_copy(&run, buffer_bytes(&worker->run.out)));
    link_send_data(worker->link, ENVELOPE(DELIVERY, Delivery, delivery, .count = worker->run.count),
                   run);
    scoring_count_delivery(worker->group->unit, run.bytes, worker->run.count);
    slice_release(&run);
    buffer_release(&worker->run.out);
    run_writer_clear(&worker->run);
}

static void give(struct worker *worker, struct task *task)
{
    struct group *group = worker->group;
    const struct match *match = &task->match;
    pgbuilder_hold(&group->graph, &task->vertex);
    task->worker = worker;
    task->was_sent = true;
    task->serial = worker->sent++;
    task->sent_ms = group_sequencer(group)->now_ms;
    roster_join(&worker->tasks, &task->place, task);
    group_sequencer(group)->tasks_out++;
    if (match->is_gap) {
        link_send_data(worker->link,
                       ENVELOPE(DELIVERY, Delivery, delivery, .first = match->entry.position,
                                .end = match->end, .gap = true, .count = 1),
                       (struct slice){0});
        return;
    }
    run_write(&worker->run, &match->entry);
    roster_join(&group->loaded, &worker->loaded_place, worker);
    if (worker->run.out.size >= DELIVERY_BYTES) {
        send_run(worker);
    }
}

/* A gap is a delivery of its own, so it cannot join a run either. */
static bool goes_alone(const struct group *group, const struct task *task)
{
    uint64_t tries_max = group_sequencer(group)->config.settings.tries_max;
    return task->match.is_gap || task->tries >= MIN(tries_max - 1, TRIES_IN_COMPANY);
}

static struct worker *choose_worker(const struct group *group, const struct task *task)
{
    struct worker *worker = roster_first(&group->available);
    while (worker != NULL && (task->match.entry.position >= worker->until ||
                              (goes_alone(group, task) && worker->taken < worker->sent))) {
        worker = roster_after(&worker->available_place);
    }
    return worker;
}

static void tell_those_that_are_done(struct group *group)
{
    group->until = UINT64_MAX;
    for (struct worker *worker = roster_first(&group->workers); worker != NULL;
         worker = roster_after(&worker->place)) {
        if (worker->until <= group_cursor(group)) {
            tell_cursor(worker, 0);
        } else {
            group->until = MIN(group->until, worker->until);
        }
    }
}

void crew_deal(struct group *group)
{
    struct worker *worker;
    for (struct task *task; (task = (struct task *)pgbuilder_next(&group->graph)) != NULL &&
                            (worker = choose_worker(group, task)) != NULL;) {
        give(worker, task);
        worker->must_drain = goes_alone(group, task);
        keep_pace(worker, worker->taken);
        roster_leave(&group->available, &worker->available_place);
        line_up(worker);
    }
    while ((worker = roster_take(&group->loaded)) != NULL) {
        send_run(worker);
        line_up(worker);
    }
    if (group_cursor(group) >= group->until) {
        tell_those_that_are_done(group);
    }
}

static void take_back(struct task *task)
{
    group_sequencer(task->worker->group)->tasks_out--;
    roster_leave(&task->worker->tasks, &task->place);
    task->worker = NULL;
}

/* While a worker has a task, or has yet to read it, the next of its key must wait for that one. */
static void acknowledge(struct worker *worker, uint64_t position)
{
    struct task *task = (struct task *)pgbuilder_find(&worker->group->graph, position);
    if (task == NULL || !task->was_sent || task->is_dead) {
        return;
    }
    if (task->worker == worker && task->serial < worker->taken) {
        take_back(task);
    }
    task->was_handled = true;
    if (task->worker == NULL) {
        task_finish(worker->group, task);
    }
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct worker *worker = owner;
    const Wire__Receipt *receipt = message->envelope->receipt;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_RECEIPT ||
        receipt->taken < worker->taken || receipt->taken > worker->sent) {
        return link_refuse(message, error);
    }
    keep_pace(worker, receipt->taken);
    for (size_t i = 0; i < receipt->n_positions; i++) {
        acknowledge(worker, receipt->positions[i]);
    }
    if (receipt->question != 0) {
        tell_cursor(worker, receipt->question);
    }
    line_up(worker);
    unit_wake(worker->group->unit);
    return STATUS_OK;
}

static void resume(void *owner)
{
    struct worker *worker = owner;
    line_up(worker);
    unit_wake(worker->group->unit);
}

static void worker_free(struct worker *worker)
{
    group_sequencer(worker->group)->tasks_out -= worker->tasks.count;
    roster_leave(&worker->group->workers, &worker->place);
    roster_leave(&worker->group->available, &worker->available_place);
    free(worker);
}

/* Only a worker that leaves cleanly has said exactly what it had begun on. */
static void ended(void *owner, const struct error *reason)
{
    struct worker *worker = owner;
    struct group *group = worker->group;
    for (struct task *task; (task = roster_first(&worker->tasks)) != NULL;) {
        take_back(task);
        task_fail(group, task, reason->status != STATUS_END || task->serial < worker->taken);
    }
    worker_free(worker);
    if (group->workers.count == 0) {
        group_rest(group);
    }
}

void crew_add(struct group *group, struct link *link, uint64_t until)
{
    static const struct link_handler handler = {receive, resume, ended};
    struct worker *worker = must_allocate(sizeof *worker);
    *worker = (struct worker){.group = group, .link = link, .until = until};
    roster_join(&group->workers, &worker->place, worker);
    group->until = MIN(group->until, until);
    link_adopt(link, &handler, worker, 0);
    resume(worker);
}

/* The worker may be stuck on the first task that it has not said it has taken, but on none after.
 */
static void take_back_overdue(struct worker *worker)
{
    const struct sequencer *sequencer = group_sequencer(worker->group);
    for (struct task *task;
         (task = roster_first(&worker->tasks)) != NULL &&
         sequencer->now_ms - task->sent_ms >= sequencer->config.settings.ack_timeout_ms;) {
        take_back(task);
        task_fail(worker->group, task, task->serial <= worker->taken);
        worker->must_drain = true;
        line_up(worker);
    }
}

bool crew_tick(struct group *group)
{
    bool has_tasks_out = false;
    for (struct worker *worker = roster_first(&group->workers); worker != NULL;
         worker = roster_after(&worker->place)) {
        take_back_overdue(worker);
        tell_cursor(worker, 0);
        has_tasks_out |= worker->tasks.count > 0;
    }
    return has_tasks_out;
}

void crew_end(struct group *group, const struct error *reason)
{
    for (struct worker *worker; (worker = roster_take(&group->workers)) != NULL;) {
        if (reason != NULL) {
            link_close(worker->link, reason);
        }
        worker_free(worker);
    }
}
