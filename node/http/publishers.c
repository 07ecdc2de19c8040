#include "node/http/publishers.h"

#include "proto/base/must.h"

#define IDLE_S 1.0

enum {
    IDLE_MAX = 256
};

static void close_publisher(struct publisher *publisher)
{
    ev_timer_stop(publisher->publishers->loop, &publisher->idleness);
    roster_leave(&publisher->publishers->idle, &publisher->place);
    outbox_release(&publisher->outbox);
    free(publisher);
}

static void on_idleness(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop;
    (void)events;
    close_publisher(watcher->data);
}

static struct publisher *find_idle(const struct publishers *publishers, const char *stream,
                                   const char *id)
{
    for (struct publisher *publisher = roster_first(&publishers->idle); publisher != NULL;
         publisher = roster_after(&publisher->place)) {
        const struct outbox *outbox = &publisher->outbox;
        if (outbox->is_open && strcmp(outbox->route.stream.text, stream) == 0 &&
            strcmp(outbox->id_attribute.text, id) == 0) {
            return publisher;
        }
    }
    return NULL;
}

struct publisher *publishers_lend(struct publishers *publishers, const char *stream, const char *id,
                                  struct watcher watcher)
{
    struct publisher *publisher = find_idle(publishers, stream, id);
    if (publisher == NULL) {
        publisher = must_allocate(sizeof *publisher);
        publisher->publishers = publishers;
        ev_timer_init(&publisher->idleness, on_idleness, 0, IDLE_S);
        publisher->idleness.data = publisher;
        outbox_open(&publisher->outbox, publishers->session, stream, id, watcher);
    }
    struct outbox *outbox = &publisher->outbox;
    ev_timer_stop(publishers->loop, &publisher->idleness);
    roster_leave(&publishers->idle, &publisher->place);
    outbox->watcher = watcher;
    publisher->before = (struct tally){outbox->acknowledged, outbox->acknowledged - outbox->stored};
    return publisher;
}

struct tally publisher_tally(const struct publisher *publisher)
{
    if (publisher == NULL) {
        return (struct tally){0};
    }
    const struct outbox *outbox = &publisher->outbox;
    return (struct tally){outbox->acknowledged - publisher->before.acknowledged,
                          outbox->acknowledged - outbox->stored - publisher->before.repeats};
}

void publishers_take_back(struct publisher *publisher)
{
    if (publisher == NULL) {
        return;
    }
    struct publishers *publishers = publisher->publishers;
    struct outbox *outbox = &publisher->outbox;
    if (!outbox->is_open || outbox->acknowledged < outbox->queued ||
        publishers->idle.count == IDLE_MAX) {
        outbox_hurry(outbox);
        close_publisher(publisher);
        return;
    }
    outbox->watcher = publishers->session->watcher;
    roster_join(&publishers->idle, &publisher->place, publisher);
    ev_timer_again(publishers->loop, &publisher->idleness);
}

void publishers_release(struct publishers *publishers)
{
    while (publishers->idle.count > 0) {
        close_publisher(roster_take(&publishers->idle));
    }
}
