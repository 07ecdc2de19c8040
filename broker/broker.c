#include "broker/broker.h"

#include "broker/admission.h"
#include "broker/backlog.h"
#include "broker/burial.h"
#include "broker/commit.h"
#include "broker/cursors.h"
#include "broker/pass.h"
#include "broker/publisher.h"
#include "broker/reading.h"
#include "broker/request.h"
#include "broker/retention.h"
#include "broker/snapshot.h"
#include "broker/stream.h"
#include "broker/survey.h"
#include "proto/base/must.h"

static void ignore_end(void *owner, const struct error *reason)
{
    (void)owner;
    (void)reason;
}

/* The link stays, so that a client with nothing else open still counts, and is still watched. */
static void welcome(struct broker *broker, struct link *link)
{
    static const struct link_handler handler = {link_receive_nothing, NULL, ignore_end};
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
        return admission_accept(broker, link, envelope->open_subscriber, error);
    case WIRE__MESSAGE__BODY_SEEK:
        return survey_seek(broker, link, envelope->seek, error);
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
    case WIRE__MESSAGE__BODY_EVICT:
        subscriber_evict(owner, message->envelope->evict);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_ADVANCE:
        cursors_advance_group(owner, message->envelope->advance);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_BURY:
        burial_begin(owner, message->envelope->bury, message->bulk.bytes);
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
    links_mute(broker->links);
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
    bool is_tidying = job->action == DISK_UNLINK || strcmp(job->file.text, SNAPSHOT_FILE_NAME) == 0;
    if (stream != NULL && job->action == DISK_READ) {
        reading_finish_job(stream, job);
    } else if (stream != NULL) {
        (is_tidying ? retention_finish_job : commit_finish_job)(stream, job);
    }
    disk_job_free(job);
}

void broker_drain(struct broker *broker)
{
    broker->draining = true;
    for (size_t i = 0; i < broker->streams.count; i++) {
        stream_wake(broker->streams.items[i]);
    }
}

/* Only catch-up reads these filters, and it needs none that a cursor has passed. */
static void sweep(struct stream *stream)
{
    const struct snapshot *snapshot = stream->tidier.snapshot;
    if (stream->sweep_due && (snapshot == NULL || snapshot->unwritten.count == 0)) {
        stream->sweep_due = subscriptions_sweep(stream->subscriptions, POSITION_NEVER);
        if (stream->sweep_due) {
            stream_wake(stream);
        }
    }
}

static void work_on(struct stream *stream)
{
    stream->due_ms = DEADLINE_NEVER;
    if (stream->state == STREAM_SERVING) {
        publishers_expire(stream);
        subscribers_expire(stream);
        cursors_advance(stream);
    }
    commit_advance(stream);
    if (stream->state == STREAM_SERVING) {
        pass_advance(stream);
        surveys_advance(stream);
        retention_advance(stream);
        sweep(stream);
    }
}

static void wake_streams_that_are_due(struct broker *broker)
{
    broker->due_ms = DEADLINE_NEVER;
    for (size_t i = 0; i < broker->streams.count; i++) {
        struct stream *stream = broker->streams.items[i];
        if (stream_is_time(stream, stream->due_ms)) {
            stream_wake(stream);
        }
    }
}

static uint64_t step(void *self, struct moment now)
{
    struct broker *broker = self;
    broker->now = now;
    broker->started_ms = broker->started_ms == 0 ? now.steady_ms : broker->started_ms;
    uint64_t tick_ms = links_step(broker->links, now.steady_ms);
    if (now.steady_ms >= broker->due_ms) {
        wake_streams_that_are_due(broker);
    }
    for (size_t left = broker->busy.count; left > 0; left--) {
        work_on(roster_take(&broker->busy));
    }
    return broker->busy.count > 0 ? now.steady_ms : MIN(tick_ms, broker->due_ms);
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
