#include "broker/broker.h"

#include "broker/backlog.h"
#include "broker/commit.h"
#include "broker/pass.h"
#include "broker/publisher.h"
#include "broker/request.h"
#include "broker/stream.h"
#include "broker/subscriber.h"
#include "proto/base/must.h"

static enum status receive_nothing(void *owner, const struct message *message, struct error *error)
{
    (void)owner;
    return link_refuse(message, error);
}

static void ignore_end(void *owner, const struct error *reason)
{
    (void)owner;
    (void)reason;
}

/* The link stays, so that a client with nothing else open still counts, and is still watched. */
static void welcome(struct broker *broker, struct link *link)
{
    static const struct link_handler handler = {receive_nothing, NULL, ignore_end};
    const struct limits *limits = &broker->config.settings.limits;
    link_adopt(link, &handler, broker, 0);
    link_send(link,
              ENVELOPE(WELCOME, Welcome, welcome, .event_bytes = limits->event_bytes,
                       .event_attributes = limits->event_attributes,
                       .event_depth = limits->event_depth, .filter_bytes = limits->filter_bytes,
                       .filter_depth = limits->filter_depth));
}

static enum status accept_link(void *core, struct link *link, const struct message *message,
                               struct error *error)
{
    struct broker *broker = core;
    const Wire__Message *envelope = message->envelope;
    if (broker->draining) {
        return FAIL(error, STATUS_UNAVAILABLE, "the server at %s is shutting down",
                    broker->config.settings.address.text);
    }
    switch (envelope->body_case) {
    case WIRE__MESSAGE__BODY_HELLO:
        welcome(broker, link);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_REQUEST:
        return request_accept(broker, link, envelope->request, error);
    case WIRE__MESSAGE__BODY_OPEN_PUBLISHER:
        return publisher_accept(broker, link, envelope->open_publisher, error);
    case WIRE__MESSAGE__BODY_OPEN_SUBSCRIBER:
        return subscriber_accept(broker, link, envelope->open_subscriber, error);
    default:
        return link_refuse(message, error);
    }
}

static enum status receive_from_matcher(void *owner, const struct message *message,
                                        struct error *error)
{
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_SAMPLE) {
        return link_refuse(message, error);
    }
    requests_take_sample(owner, message->envelope->sample);
    return STATUS_OK;
}

static void feed_starved(void *owner)
{
    struct broker *broker = owner;
    while (broker->starved.count > 0 && link_has_credit(broker->matcher)) {
        pass_advance(roster_take(&broker->starved));
    }
}

static enum status receive_from_sequencer(void *owner, const struct message *message,
                                          struct error *error)
{
    switch (message->envelope->body_case) {
    case WIRE__MESSAGE__BODY_PROGRESS:
        pass_take_progress(owner, message->envelope->progress);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_LOAD:
        backlog_load(owner, message->envelope->load);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_READ:
        backlog_read(owner, message->envelope->read);
        return STATUS_OK;
    default:
        return link_refuse(message, error);
    }
}

struct broker *broker_new(const struct broker_config *config)
{
    static const struct link_handler matcher = {receive_from_matcher, feed_starved,
                                                core_link_ended};
    static const struct link_handler sequencer = {receive_from_sequencer, NULL, core_link_ended};
    struct broker *broker = must_allocate(sizeof *broker);
    broker->config = *config;
    broker->random.state = config->core.seed;
    broker->node_id = random_next(&broker->random);
    broker->links = core_links_new(ROLE_BROKER, config->core.outlet, random_next(&broker->random),
                                   config->settings.connections_max, accept_link, broker);
    broker->matcher = core_join(broker->links, ROLE_MATCHER, &matcher, broker);
    broker->sequencer = core_join(broker->links, ROLE_SEQUENCER, &sequencer, broker);
    return broker;
}

void broker_free(struct broker *broker)
{
    if (broker == NULL) {
        return;
    }
    while (broker->streams.count > 0) {
        stream_free(broker->streams.items[broker->streams.count - 1]);
    }
    requests_fail(&broker->probing, NULL);
    ARRAY_RELEASE(&broker->streams);
    map_release(&broker->streams_by_id);
    names_release(&broker->names);
    links_free(broker->links);
    free(broker);
}

void broker_finish_job(struct broker *broker, struct disk_job *job)
{
    broker->jobs_out--;
    struct stream *stream = map_get(&broker->streams_by_id, job->stream);
    if (stream != NULL && job->action == DISK_READ) {
        backlog_finish_job(stream, job);
    } else if (stream != NULL) {
        commit_finish_job(stream, job);
    }
    disk_job_free(job);
}

void broker_drain(struct broker *broker)
{
    broker->draining = true;
}

static void work_on(struct stream *stream)
{
    commit_advance(stream);
    if (stream->state != STREAM_SERVING) {
        return;
    }
    pass_advance(stream);
    /* Only catch-up reads these filters, and it needs none that a cursor has passed. */
    if (stream->sweep_due) {
        stream->sweep_due = subscriptions_sweep(stream->subscriptions, POSITION_NEVER);
    }
    if (stream->sweep_due) {
        stream_wake(stream);
    }
}

static uint64_t step(void *self, struct moment now)
{
    struct broker *broker = self;
    broker->unix_ms = now.unix_ms;
    uint64_t deadline_ms = links_step(broker->links, now.steady_ms);
    for (size_t left = broker->busy.count; left > 0; left--) {
        work_on(roster_take(&broker->busy));
    }
    return broker->busy.count > 0 ? now.steady_ms : deadline_ms;
}

static bool is_idle(const void *self)
{
    const struct broker *broker = self;
    return broker->busy.count == 0 && broker->jobs_out == 0 && broker->backlog_bytes == 0;
}

struct core broker_core(struct broker *broker)
{
    return (struct core){broker, broker->links, step, is_idle};
}
