#include "broker/metrics/stream_metrics.h"

#include "broker/pass/flow.h"
#include "broker/replica/amendment.h"
#include "broker/report.h"

static const char *const states[] = {"serving", "full", "stalled", "stopped", "leaderless"};

static const struct metric own_counters[STREAM_COUNT_COUNT] = {
    [COUNT_PUBLISHED] = {"seula_published_events_total", "Events committed to the log."},
    [COUNT_PUBLISHED_BYTES] = {"seula_published_bytes_total", "Their size in wire form."},
    [COUNT_REPEATS] = {"seula_repeated_events_total", "Events left out for an id seen before."},
    [COUNT_EXAMINED] = {"seula_examined_events_total",
                        "Events that have passed the matchers and the sequencers."},
    [COUNT_DEAD_LETTERS] = {"seula_dead_letters_total", "Events that a group has given up on."},
    [COUNT_EVICTIONS] = {"seula_evictions_total",
                         "Members put out of a lockstep set after ack-timeout."},
    [COUNT_ELECTIONS] = {"seula_leader_elections_total",
                         "Times that this broker has taken the stream over."},
    [COUNT_PASS_BREAKS] = {"seula_pass_breaks_total",
                           "Times that matching began again after losing a node or a link."},
    [COUNT_DISK_ERRORS] = {"seula_disk_errors_total", "Failed writes to this copy's files."},
};

static const struct metric score_counters[SCORE_COUNT] = {
    [SCORE_MATCHED] = {"seula_matched_events_total",
                       "Live matches: an event counts once for each subscriber."},
    [SCORE_MATCHED_BYTES] = {"seula_matched_bytes_total", "Their size in wire form."},
    [SCORE_DELIVERED] = {"seula_delivered_events_total",
                         "Events sent to subscribers, with catch-up and retries."},
    [SCORE_DELIVERED_BYTES] = {"seula_delivered_bytes_total", "The size of those deliveries."},
    [SCORE_RETRIES] = {"seula_retried_events_total",
                       "Events that a member of a group failed at, and that go out again."},
    [SCORE_OVERFLOWS] = {"seula_queue_overflows_total",
                         "Times that a slow subscriber's queue was dropped for catch-up."},
    [SCORE_CATCH_UPS] = {"seula_catch_ups_total",
                         "Times that a subscriber began to be served from the log."},
    [SCORE_GAPS] = {"seula_gaps_total", "Gaps: events had gone before a subscriber got to them."},
};

/* NULL if another node answers for it. As for `status`, it has no leader until it takes clients. */
static const char *state_of(const struct stream *stream)
{
    const struct charter *charter = stream_charter(stream);
    if (!stream->is_open && stream->state != STREAM_STOPPED && charter == NULL) {
        return NULL;
    }
    if (charter != NULL && charter->leader != stream->broker->cluster->self->id) {
        return NULL;
    }
    struct error problem;
    const char *state = report_state(stream, &problem);
    return stream->is_open || problem.status != STATUS_OK ? state : "leaderless";
}

static void expose_state(const char *stream, const char *state, struct exposition *out)
{
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        expose_count(out, METRIC("seula_stream_state", "1 for the state that the stream is in."),
                     LABELS("stream", stream, "state", states[i]), strcmp(state, states[i]) == 0);
    }
}

static void expose_contents(const struct stream *stream, struct exposition *out)
{
    const struct log *log = &stream->log;
    const char *const *labels = LABELS("stream", stream->name);
    expose_count(out, METRIC("seula_stream_events", "Events that the log holds."), labels,
                 log->committed.events - log->first.events);
    expose_count(out, METRIC("seula_stream_bytes", "The size of one copy of the log."), labels,
                 log->committed.bytes - log->first.bytes);
    expose_count(out, METRIC("seula_stream_publishers", "Connected publishers."), labels,
                 stream->linked_publishers);
    expose_count(out, METRIC("seula_stream_subscribers", "Subscribers, connected or not."), labels,
                 stream->subscribers.count);
    expose_count(out, METRIC("seula_stream_filters", "Their filters."), labels,
                 subscriptions_live(stream->subscriptions));
    expose_count(out,
                 METRIC("seula_stream_backlog_events",
                        "Committed events that have yet to pass the matchers and the sequencers."),
                 labels, log->committed.events - pass_done(stream).events);
    expose(out, METRIC("seula_stream_backlog_seconds", "How long the oldest of them has waited."),
           labels, (double)flow_oldest_ms(stream) / 1000);
}

static void expose_replicas(const struct stream *stream, struct exposition *out)
{
    const struct charter *charter = stream_charter(stream);
    const char *const *labels = LABELS("stream", stream->name);
    expose_count(out, METRIC("seula_stream_replicas_wanted", "Copies that the stream should have."),
                 labels,
                 charter == NULL ? 1 : amendment_replicas(stream->broker, &charter->settings));
    expose_count(out,
                 METRIC("seula_stream_replicas_in_sync", "Copies that have every committed event."),
                 labels, charter == NULL ? 1 : charter_count_sound(charter));
}

void stream_metrics_expose(const struct stream *stream, struct exposition *out)
{
    const char *const *labels = LABELS("stream", stream->name);
    for (size_t i = 0; i < COUNT_OF(own_counters); i++) {
        expose_count(out, own_counters[i], labels, stream->counts[i]);
    }
    for (size_t i = 0; i < COUNT_OF(score_counters); i++) {
        expose_count(out, score_counters[i], labels, stream->scores[i]);
    }
    const char *state = state_of(stream);
    if (state != NULL) {
        expose_state(stream->name, state, out);
    }
    if (state != NULL && stream->is_open) {
        expose_contents(stream, out);
        expose_replicas(stream, out);
    }
}

static void count_state(const char *state, uint64_t counts[COUNT_OF(states)])
{
    for (size_t i = 0; state != NULL && i < COUNT_OF(states); i++) {
        counts[i] += strcmp(state, states[i]) == 0;
    }
}

void stream_metrics_expose_states(const struct broker *broker, struct exposition *out)
{
    const struct cluster *cluster = broker->cluster;
    uint64_t counts[COUNT_OF(states)] = {0};
    uint64_t stopped = 0;
    for (size_t i = 0; i < broker->streams.count; i++) {
        count_state(state_of(broker->streams.items[i]), counts);
        stopped += broker->streams.items[i]->state == STREAM_STOPPED;
    }
    size_t place = 0;
    for (const struct charter *charter; cluster_controller(cluster) == cluster->self &&
                                        (charter = map_next(&cluster->charters, &place)) != NULL;) {
        if (cluster_find_alive(cluster, charter->leader) == NULL) {
            expose_state(charter->stream.text, "leaderless", out);
            count_state("leaderless", counts);
        }
    }
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        expose_count(out, METRIC("seula_streams", "Streams that this broker answers for."),
                     LABELS("state", states[i]), counts[i]);
    }
    expose_count(out, METRIC("seula_stopped_copies", "Copies here that have stopped for damage."),
                 NULL, stopped);
}
