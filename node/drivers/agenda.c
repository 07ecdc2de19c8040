#include "node/drivers/agenda.h"

#include "proto/base/array.h"
#include "proto/base/must.h"

struct agenda {
    struct ev_loop *loop;
    struct backend backend;
    struct driver_listener listener;
    ARRAY(struct errand *) errands; /* Oldest first. */
    ev_timer soon;
};

static bool must_follow(const struct driver_call *call, const struct driver_call *earlier)
{
    return call->layer == earlier->layer &&
           ((call->verb != DRIVER_START && earlier->verb != DRIVER_START) ||
            strcmp(call->name, earlier->name) == 0);
}

static struct errand *find_ready(const struct agenda *agenda)
{
    for (size_t i = 0; i < agenda->errands.count; i++) {
        struct errand *errand = agenda->errands.items[i];
        bool is_ready = !errand->has_begun;
        for (size_t earlier = 0; earlier < i && is_ready; earlier++) {
            is_ready = !must_follow(&errand->call, &agenda->errands.items[earlier]->call);
        }
        if (is_ready) {
            return errand;
        }
    }
    return NULL;
}

/* One at a time, so that the roles have their turns between the starts of many processes. */
static void begin_next(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)events;
    struct agenda *agenda = watcher->data;
    struct errand *errand = find_ready(agenda);
    if (errand != NULL) {
        errand->has_begun = true;
        agenda->backend.begin(agenda->backend.self, errand);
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
    for (size_t i = 0; i < agenda->errands.count; i++) {
        free(agenda->errands.items[i]);
    }
    ARRAY_RELEASE(&agenda->errands);
    free(agenda);
}

static void submit(void *host, const struct driver_call *call)
{
    struct agenda *agenda = host;
    struct errand *errand = must_allocate(sizeof *errand);
    *errand = (struct errand){.call = *call, .agenda = agenda};
    MUST(ARRAY_PUSH(&agenda->errands, errand));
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

static void answer_and_free(struct errand *errand, const struct driver_answer *answer)
{
    struct agenda *agenda = errand->agenda;
    size_t kept = 0;
    for (size_t i = 0; i < agenda->errands.count; i++) {
        if (agenda->errands.items[i] != errand) {
            agenda->errands.items[kept++] = agenda->errands.items[i];
        }
    }
    agenda->errands.count = kept;
    free(errand);
    ev_timer_start(agenda->loop, &agenda->soon);
    agenda->listener.answer(agenda->listener.owner, answer);
}

void errand_finish(struct errand *errand, const struct error *failure)
{
    answer_and_free(errand, &(struct driver_answer){.call = errand->call, .failure = failure});
}

void errand_finish_list(struct errand *errand, const struct listed_node *nodes, size_t count)
{
    answer_and_free(errand, &(struct driver_answer){errand->call, NULL, nodes, count});
}
