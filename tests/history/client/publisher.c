/* Publishes {by, i, v, k} in bursts, and reports how many events are acknowledged. */
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tests/history/client/actor.h"

enum {
    BURST = 5,
    US_PER_S = 1000000
};

static seula_status publish(struct actor *actor, seula_publisher *publisher, int64_t i)
{
    seula_event *event = actor->event;
    seula_error *error = actor->error;
    actor_insist(actor,
                 seula_event_set_string(event, "by", actor->label, strlen(actor->label), error));
    actor_insist(actor, seula_event_set_int(event, "i", i, error));
    actor_insist(actor, seula_event_set_int(event, "v", i % 10, error));
    actor_insist(actor, seula_event_set_int(event, "k", i % 3, error));
    actor_note(actor, "publish %s", actor_json(actor));
    return seula_publish(publisher, event, SEULA_FOREVER, error);
}

static void note_acknowledged(struct actor *actor, seula_publisher *publisher, uint64_t *noted)
{
    uint64_t count = seula_publisher_acknowledged(publisher);
    if (count != *noted) {
        *noted = count;
        actor_note(actor, "acknowledged %" PRIu64 " %" PRIu64, count,
                   seula_publisher_repeats(publisher));
        actor_report(count);
    }
}

/* One that has been held up does not make up for it. */
static void rest_until(int64_t *due_us, int64_t period_us)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_us = now.tv_sec * US_PER_S + now.tv_nsec / 1000;
    *due_us = (*due_us < now_us - period_us ? now_us : *due_us) + period_us;
    usleep((useconds_t)(*due_us - now_us));
}

seula_status publisher_run(struct actor *actor, long events_per_s)
{
    seula_publisher *publisher;
    actor_note(actor, "publisher");
    seula_status status =
        seula_publisher_open(actor->client, actor->stream, NULL, &publisher, actor->error);
    if (status != SEULA_OK) {
        return status;
    }
    uint64_t noted = 0;
    int64_t due_us = 0;
    for (int64_t i = 0; status == SEULA_OK && !actor_must_leave; i++) {
        status = publish(actor, publisher, i);
        if (i % BURST == 0) {
            rest_until(&due_us, BURST * US_PER_S / events_per_s);
        }
        note_acknowledged(actor, publisher, &noted);
    }
    if (status == SEULA_OK) {
        status = seula_flush(publisher, SEULA_FOREVER, actor->error);
    }
    note_acknowledged(actor, publisher, &noted);
    return status;
}
