#include "broker/metrics/scrape.h"

#include "broker/metrics/lag.h"
#include "broker/metrics/node_metrics.h"
#include "broker/metrics/stream_metrics.h"
#include "proto/base/must.h"

enum {
    SCRAPES_MAX = 16,
    STREAMS_AT_ONCE = 16
};

struct scrape {
    struct broker *broker;
    struct link *link;
    struct exposition out;
    FIFO(uint64_t) streams;   /* The ids of those that are yet to be done. */
    struct laggards laggards; /* Of the first of them. */
    struct roster_place place;
};

static void scrape_free(struct scrape *scrape)
{
    roster_leave(&scrape->broker->scrapes, &scrape->place);
    exposition_release(&scrape->out);
    FIFO_RELEASE(&scrape->streams);
    free(scrape);
}

void scrapes_free(struct broker *broker)
{
    while (broker->scrapes.count > 0) {
        scrape_free(roster_take(&broker->scrapes));
    }
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    scrape_free(owner);
}

enum status scrape_begin(struct broker *broker, struct link *link, struct error *error)
{
    static const struct link_handler handler = {link_receive_nothing, NULL, ended};
    if (broker->scrapes.count >= SCRAPES_MAX) {
        return FAIL(error, STATUS_UNAVAILABLE, "%d requests for metrics are under way already",
                    SCRAPES_MAX);
    }
    struct scrape *scrape = must_allocate(sizeof *scrape);
    *scrape = (struct scrape){.broker = broker, .link = link};
    for (size_t i = 0; i < broker->streams.count; i++) {
        MUST(FIFO_PUSH(&scrape->streams, broker->streams.items[i]->id));
    }
    roster_join(&broker->scrapes, &scrape->place, scrape);
    link_adopt(link, &handler, scrape, 0);
    return STATUS_OK;
}

/* False if it has more subscribers to look through. */
static bool add_stream(struct scrape *scrape, struct stream *stream)
{
    if (stream == NULL || stream->state == STREAM_DELETING) {
        return true;
    }
    if (stream->is_open) {
        if (!laggards_search(&scrape->laggards, stream)) {
            return false;
        }
        laggards_expose(&scrape->laggards, stream, &scrape->out);
    }
    stream_metrics_expose(stream, &scrape->out);
    return true;
}

static void finish(struct scrape *scrape)
{
    const struct broker *broker = scrape->broker;
    struct buffer text = {0};
    stream_metrics_expose_states(broker, &scrape->out);
    node_metrics_expose(broker, &scrape->out);
    broker->config.expose_scaling(broker->config.host, &scrape->out);
    exposition_write(&scrape->out, &text);
    link_answer(scrape->link, buffer_text(&text));
    buffer_release(&text);
    scrape_free(scrape);
}

void scrapes_advance(struct broker *broker)
{
    struct scrape *scrape = roster_first(&broker->scrapes);
    if (scrape == NULL) {
        return;
    }
    for (int i = 0; i < STREAMS_AT_ONCE && scrape->streams.count > 0; i++) {
        if (!add_stream(scrape, map_get(&broker->streams_by_id, FIFO_FIRST(&scrape->streams)))) {
            return;
        }
        scrape->laggards = (struct laggards){0};
        FIFO_DROP(&scrape->streams);
    }
    if (scrape->streams.count == 0) {
        finish(scrape);
    }
}
