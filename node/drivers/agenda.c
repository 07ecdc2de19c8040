#include "node/drivers/agenda.h"

#include "proto/base/array.h"
#include "proto/base/must.h"

struct agenda {
    struct ev_loop *loop;
    struct backend backend;
    struct driver_listener listener;
    ARRAY(struct task *) tasks; /* Oldest first. */
    ev_timer soon;
};

static bool must_follow(const struct driver_call *call, const struct driver_call *earlier)
{
    return call->layer == earlier->layer &&
           ((call->verb != DRIVER_START && earlier->verb != DRIVER_START) ||
            strcmp(call->name, earlier->name) == 0);
}

static struct task *find_ready(const struct agenda *agenda)
{
    for (size_t i = 0; i < agenda->tasks.count; i++) {
        struct task *task = agenda->tasks.items[i];
        bool is_ready = !task->has_begun;
        for (size_t earlier = 0; earlier < i && is_ready; earlier++) {
            is_ready = !must_follow(&task->call, &agenda->tasks.items[earlier]->call);
        }
        if (is_ready) {
            return task;
        }
    }
    return NULL;
}

/* One at a time, so that the roles have their turns between the starts of many processes. */
static void begin_next(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)events;
    struct agenda *agenda = watcher->data;
    struct task *task = find_ready(agenda);
    if (task != NULL) {
        task->has_begun = true;
        agenda->backend.begin(agenda->backend.self, task);
        ev_timer_start(loop, watcher);
    }
}

struct agenda *agenda_new(struct ev_loop *loop, struct backend backend)
{
    struct agenda *agenda = must_allocate(sizeof *agenda);
    *agenda = (struct agenda){.loop = loop, .backend = backend};
    ev_timer_init(&agenda->soon, begin_next, 0, 0);
    agenda->soon.data = agenda;
    return agenda;
}

void agenda_free(struct agenda *agenda, const bool *is_hurried)
{
    if (agenda == NULL) {
        return;
    }
    ev_timer_stop(agenda->loop, &agenda->soon);
    agenda->backend.close(agenda->backend.self, is_hurried);
    for (size_t i = 0; i < agenda->tasks.count; i++) {
        free(agenda->tasks.items[i]);
    }
    ARRAY_RELEASE(&agenda->tasks);
    free(agenda);
}

static void submit(void *host, const struct driver_call *call)
{
    struct agenda *agenda = host;
    struct task *task = must_allocate(sizeof *task);
    *task = (struct task){.call = *call, .agenda = agenda};
    MUST(ARRAY_PUSH(&agenda->tasks, task));
    ev_timer_start(agenda->loop, &agenda->soon);
}

struct driver agenda_driver(struct agenda *agenda, const char *name)
{
    return (struct driver){submit, agenda, name, agenda->backend.is_local};
}

void agenda_listen(struct agenda *agenda, struct driver_listener listener)
{
    agenda->listener = listener;
}

static void answer_and_free(struct task *task, const struct driver_answer *answer)
{
    struct agenda *agenda = task->agenda;
    size_t kept = 0;
    for (size_t i = 0; i < agenda->tasks.count; i++) {
        if (agenda->tasks.items[i] != task) {
            agenda->tasks.items[kept++] = agenda->tasks.items[i];
        }
    }
    agenda->tasks.count = kept;
    free(task);
    ev_timer_start(agenda->loop, &agenda->soon);
    agenda->listener.answer(agenda->listener.owner, answer);
}

void task_finish(struct task *task, const struct error *failure)
{
    answer_and_free(task, &(struct driver_answer){.call = task->call, .failure = failure});
}

void task_finish_list(struct task *task, const struct listed_node *nodes, size_t count)
{
    answer_and_free(task, &(struct driver_answer){task->call, NULL, nodes, count});
}
