#include "broker/metrics/lag.h"

#include "broker/subscriber.h"
#include "proto/base/must.h"

enum {
    SUBSCRIBERS_AT_ONCE = 1024,
    READS_MAX = 16,

    /* Among many that keep up, each scrape would find others last, and so make new series. */
    WORTH_NAMING_S = 10
};

static bool is_behind(struct laggard one, struct laggard other)
{
    return one.cursor != other.cursor ? one.cursor < other.cursor : one.id < other.id;
}

static void consider(struct laggards *laggards, struct laggard candidate)
{
    if (laggards->count == LAGGARDS_MAX &&
        !is_behind(candidate, laggards->found[LAGGARDS_MAX - 1])) {
        return;
    }
    for (size_t i = 0; i < laggards->count; i++) {
        if (laggards->found[i].id == candidate.id) {
            return;
        }
    }
    laggards->count += laggards->count < LAGGARDS_MAX;
    size_t place = laggards->count - 1;
    for (; place > 0 && is_behind(candidate, laggards->found[place - 1]); place--) {
        laggards->found[place] = laggards->found[place - 1];
    }
    laggards->found[place] = candidate;
}

bool laggards_search(struct laggards *laggards, const struct stream *stream)
{
    for (int i = 0; i < SUBSCRIBERS_AT_ONCE; i++) {
        const struct subscriber *named = map_next(&stream->subscribers_by_name, &laggards->place);
        if (named == NULL) {
            return true;
        }
        if (named->born_at != 0) {
            consider(laggards, (struct laggard){named->reported, named->id});
        }
    }
    return false;
}

struct errand {
    struct locator locator;
    uint64_t subscriber;
    uint64_t position;
};

static void finish_errand(void *owner, const struct error *failure)
{
    struct errand *errand = owner;
    struct stream *stream = errand->locator.stream;
    struct subscriber *subscriber = map_get(&stream->subscribers, errand->subscriber);
    if (failure == NULL && subscriber != NULL && subscriber->lag.position == errand->position) {
        subscriber->lag.is_exact =
            locator_find(&errand->locator, errand->position, 0, &subscriber->lag.next);
    }
    stream->broker->lag_reads--;
    locator_release(&errand->locator);
    free(errand);
}

static void look_on_disk(struct subscriber *subscriber)
{
    struct errand *errand = must_allocate(sizeof *errand);
    *errand =
        (struct errand){{.stream = subscriber->stream, .resume = finish_errand, .owner = errand},
                        subscriber->id,
                        subscriber->lag.position};
    subscriber->stream->broker->lag_reads++;
    MUST(!locator_find(&errand->locator, errand->position, 0, &subscriber->lag.next));
}

/* An estimate will do for a cursor that moves. One that stands is looked up, for later scrapes. */
static struct location find_next(struct subscriber *subscriber)
{
    const struct stream *stream = subscriber->stream;
    uint64_t position = MAX(subscriber->reported, stream->log.first.position);
    struct location next;
    bool is_exact = locator_estimate(stream, position, &next);
    if (is_exact || subscriber->lag.position != position) {
        bool has_event = next.events_before < stream->log.committed.events;
        subscriber->lag = (struct known_lag){position, next, is_exact && has_event};
        return next;
    }
    if (subscriber->lag.is_exact) {
        return subscriber->lag.next;
    }
    if (stream->broker->lag_reads < READS_MAX) {
        look_on_disk(subscriber);
    }
    return next;
}

struct lag {
    uint64_t events;
    double seconds;
};

static struct lag measure(struct subscriber *subscriber)
{
    const struct stream *stream = subscriber->stream;
    struct location next = find_next(subscriber);
    uint64_t events = stream->log.committed.events - next.events_before;
    uint64_t now_ms = stream->broker->now.unix_ms;
    return (struct lag){events,
                        events == 0 ? 0 : (double)(now_ms - MIN(next.unix_ms, now_ms)) / 1000};
}

static void expose_subscriber(const struct subscriber *subscriber, struct lag lag,
                              struct exposition *out)
{
    const char *const *labels =
        LABELS("stream", subscriber->stream->name, "subscriber", subscriber->name.text);
    expose_count(out, METRIC("seula_subscriber_lag_events", "Events after a subscriber's cursor."),
                 labels, lag.events);
    expose(out, METRIC("seula_subscriber_lag_seconds", "Age of the first event after its cursor."),
           labels, lag.seconds);
    expose_count(out, METRIC("seula_subscriber_clients", "Clients that hold the subscriber."),
                 labels, subscriber->holders.count);
}

void laggards_expose(const struct laggards *laggards, struct stream *stream, struct exposition *out)
{
    struct lag most = {0};
    for (size_t i = 0; i < laggards->count; i++) {
        struct subscriber *subscriber = map_get(&stream->subscribers, laggards->found[i].id);
        if (subscriber == NULL || subscriber->is_closing) {
            continue;
        }
        struct lag lag = measure(subscriber);
        most = (struct lag){MAX(most.events, lag.events), MAX(most.seconds, lag.seconds)};
        if (stream->subscribers_by_name.count <= LAGGARDS_MAX || lag.seconds >= WORTH_NAMING_S) {
            expose_subscriber(subscriber, lag, out);
        }
    }
    const char *const *labels = LABELS("stream", stream->name);
    expose_count(out,
                 METRIC("seula_stream_lag_events", "Lag of the named subscriber furthest behind."),
                 labels, most.events);
    expose(out, METRIC("seula_stream_lag_seconds", "Age of the first event that it lacks."), labels,
           most.seconds);
}
