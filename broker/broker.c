#include "broker/burial.h"
#include "broker/census.h"
#include "broker/commit.h"
#include "broker/cursors.h"
#include "broker/greeting.h"
#include "broker/metrics/scrape.h"
#include "broker/pass/flow.h"
#include "broker/pass/pass.h"
#include "broker/publisher.h"
#include "broker/reading.h"
#include "broker/reception.h"
#include "broker/replica/following.h"
#include "broker/replica/lead.h"
#include "broker/replica/mending.h"
#include "broker/replica/steward.h"
#include "broker/retention.h"
#include "broker/router.h"
#include "broker/snapshot.h"
#include "broker/stream.h"
#include "broker/subscriber.h"
#include "broker/survey.h"
#include "broker/writer.h"
#include "proto/base/must.h"

static void charter_changed(void *owner, const char *name)
{
    struct broker *broker = owner;
    struct stream *stream = stream_find(broker, bytes_from_text(name));
    if (stream != NULL) {
        stream_wake(stream);
    } else {
        MUST(FIFO_PUSH(&broker->missing, name_of_bytes(bytes_from_text(name))));
    }
}

static void take_answer(void *broker, uint64_t ticket, enum store_outcome outcome)
{
    router_take_answer(broker, ticket, outcome);
}

struct broker *broker_new(const struct broker_config *config)
{
    struct broker *broker = must_allocate(sizeof *broker);
    broker->config = *config;
    broker->cluster = config->cluster;
    broker->cluster->observer = (struct cluster_observer){charter_changed, take_answer, broker};
    broker->random.state = random_next(&broker->cluster->random);
    broker->links = cluster_links_new(broker->cluster, ROLE_BROKER,
                                      config->settings.connections_max, reception_accept, broker);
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
    router_release(broker);
    greetings_free(broker);
    censuses_free(broker);
    scrapes_free(broker);
    burials_free(broker);
    ARRAY_RELEASE(&broker->streams);
    FIFO_RELEASE(&broker->missing);
    map_release(&broker->streams_by_id);
    names_release(&broker->names);
    links_free(broker->links);
    free(broker);
}

static void count_job(struct stream *stream, const struct disk_job *job)
{
    stream->counts[COUNT_DISK_ERRORS] += job->error.status != STATUS_OK && job->action != DISK_READ;
    histogram_add(&stream->broker->timings.syncing, job->sync_ns, job->sync_ns > 0);
}

void broker_finish_job(struct broker *broker, struct disk_job *job)
{
    broker->jobs_out--;
    struct stream *stream = map_get(&broker->streams_by_id, job->stream);
    if (stream != NULL) {
        count_job(stream, job);
    }
    bool is_tidying = job->action == DISK_UNLINK || strcmp(job->file.text, SNAPSHOT_FILE_NAME) == 0;
    if (stream != NULL && job->action == DISK_READ) {
        reading_finish_job(stream, job);
    } else if (stream != NULL && job->action != DISK_PATCH) {
        (is_tidying ? retention_finish_job : writer_finish_job)(stream, job);
    } else if (stream != NULL && job->error.status != STATUS_OK) {
        stream_notify(stream, SEVERITY_WARNING, job->error.message);
    }
    disk_job_free(job);
}

void broker_sample(struct broker *broker, struct sample *sample)
{
    for (size_t i = 0; i < broker->streams.count; i++) {
        if (broker->streams.items[i]->is_open) {
            flow_sample(broker->streams.items[i], sample);
        }
    }
}

void broker_obey(struct broker *broker, const Wire__Message *order)
{
    bool is_recut = order->body_case == WIRE__MESSAGE__BODY_RECUT;
    struct stream *stream = stream_find(
        broker, bytes_from_wire(is_recut ? order->recut->stream : order->widen->stream));
    if (stream != NULL && stream->is_open && is_recut) {
        pass_recut(stream);
    } else if (stream != NULL && stream->is_open) {
        pass_widen(stream, order->widen->widths, order->widen->n_widths);
    }
}

static void wake_all(struct broker *broker)
{
    for (size_t i = 0; i < broker->streams.count; i++) {
        stream_wake(broker->streams.items[i]);
    }
}

void broker_leave(struct broker *broker)
{
    broker->is_leaving = true;
    broker->draining = cluster_is_alone(broker->cluster);
    cluster_set_state(broker->cluster, WIRE__STATE__STATE_LEAVING);
}

static void drain_if_free(struct broker *broker)
{
    for (size_t i = 0; i < broker->streams.count; i++) {
        if (!steward_may_leave(broker->streams.items[i])) {
            return;
        }
    }
    broker->draining = true;
    wake_all(broker);
}

/* Only catch-up reads these filters, and it needs none that a cursor has passed. */
static void sweep(struct stream *stream)
{
    if (stream->sweep_due && stream->portraits.count == 0) {
        stream->sweep_due = subscriptions_sweep(stream->subscriptions, POSITION_NEVER);
        if (stream->sweep_due) {
            stream_wake(stream);
        }
    }
}

static void serve(struct stream *stream)
{
    if (stream->is_open) {
        publishers_expire(stream);
        subscribers_expire(stream);
        cursors_advance(stream);
    }
    commit_advance(stream);
    if (stream->replica.lead != NULL) {
        lead_advance(stream);
    } else if (stream->replica.following != NULL) {
        following_advance(stream);
    }
    if (stream->is_open) {
        pass_advance(stream);
        surveys_advance(stream);
    }
    if (!stream_is_in_memory(stream)) {
        log_evict(&stream->log, pass_done(stream));
    }
    retention_advance(stream);
    sweep(stream);
    mendings_advance(stream);
}

static void work_on(struct stream *stream)
{
    stream->due_ms = DEADLINE_NEVER;
    uint64_t done = pass_done(stream).position;
    bool was_settled = stream->is_open && pass_is_settled(stream);
    if (!stream_is_alone(stream)) {
        steward_advance(stream);
    }
    if (stream->state == STREAM_SERVING) {
        serve(stream);
    }
    writer_advance(stream);

    /* A joiner, or a handover, may have been waiting for just that. */
    bool has_settled = !was_settled && stream->is_open && pass_is_settled(stream);
    if (stream->replica.lead != NULL && (has_settled || pass_done(stream).position != done)) {
        stream_wake(stream);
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
    links_step(broker->links, now.steady_ms);
    for (; broker->missing.count > 0; FIFO_DROP(&broker->missing)) {
        steward_find_missing(broker, FIFO_FIRST(&broker->missing).text);
    }
    if (broker->generation != broker->cluster->generation) {
        broker->generation = broker->cluster->generation;
        wake_all(broker);
    }
    if (now.steady_ms >= broker->due_ms) {
        wake_streams_that_are_due(broker);
    }
    for (size_t left = broker->busy.count; left > 0; left--) {
        work_on(roster_take(&broker->busy));
    }
    router_advance(broker);
    scrapes_advance(broker);
    if (broker->is_leaving && !broker->draining) {
        drain_if_free(broker);
    }
    uint64_t greet_ms = greetings_advance(broker);
    uint64_t tick_ms = links_step(broker->links, now.steady_ms);
    bool has_more = broker->busy.count > 0 || broker->scrapes.count > 0;
    return has_more ? now.steady_ms : MIN(MIN(tick_ms, greet_ms), broker->due_ms);
}

/* In a cluster a backlog may have no matcher to go to, and the next leader sees to it. */
static bool is_idle(const void *self)
{
    const struct broker *broker = self;
    return broker->draining && broker->generation == broker->cluster->generation &&
           broker->busy.count == 0 && broker->jobs_out == 0 &&
           (broker->backlog_bytes == 0 || !cluster_is_alone(broker->cluster));
}

struct core broker_core(struct broker *broker)
{
    return (struct core){broker, broker->links, step, is_idle};
}
