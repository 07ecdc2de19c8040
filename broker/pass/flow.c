#include "broker/pass/flow.h"

#include "broker/pass/choice.h"
#include "broker/stream.h"

enum {
    REPORT_EVERY_MS = 1000,

    /* Commits within this share of the oldest one's age count as one, which bounds the marks. */
    MARK_PRECISION = 64
};

uint64_t flow_oldest_ms(const struct stream *stream)
{
    const struct flow *flow = &stream->pass->flow;
    return flow->marks.count == 0 ? 0
                                  : stream->broker->now.steady_ms - FIFO_FIRST(&flow->marks).at_ms;
}

static void mark_commits(struct stream *stream)
{
    struct flow *flow = &stream->pass->flow;
    uint64_t now_ms = stream->broker->now.steady_ms;
    uint64_t events = stream->log.committed.events;
    if (flow->marks.count > 0 &&
        now_ms - FIFO_LAST(&flow->marks).at_ms <= flow_oldest_ms(stream) / MARK_PRECISION) {
        FIFO_LAST(&flow->marks).events_end = events;
    } else if (events > flow->marked) {
        MUST(FIFO_PUSH(&flow->marks, (struct commit_mark){events, now_ms}));
    }
    flow->arrived += events - flow->marked;
    flow->marked = events;
}

void flow_advance(struct stream *stream)
{
    struct pass *pass = stream->pass;
    struct flow *flow = &pass->flow;
    mark_commits(stream);
    while (flow->counted < pass->done.events) {
        uint64_t end = MIN(FIFO_FIRST(&flow->marks).events_end, pass->done.events);
        flow->passed += end - flow->counted;
        flow->waited_ms += (end - flow->counted) * flow_oldest_ms(stream);
        flow->counted = end;
        if (end == FIFO_FIRST(&flow->marks).events_end) {
            FIFO_DROP(&flow->marks);
        }
    }
}

static Wire__Report *report_cubes(struct stream *stream, struct sample *sample)
{
    struct pass *pass = stream->pass;
    const struct layout *layout = pass->layout;
    uint64_t now_ms = stream->broker->now.steady_ms;
    if (!pass_is_settled(stream) || pass->reported_position == pass->sent.position ||
        now_ms < pass->report_ms) {
        return NULL;
    }
    pass->report_ms = now_ms + REPORT_EVERY_MS;
    pass->recent_position = pass->reported_position;
    pass->reported_position = pass->sent.position;
    if (!pass->is_running || layout->count == 1) {
        return NULL;
    }
    uint64_t events[OWNERS_MAX];
    for (uint32_t i = 0; i < layout->count; i++) {
        events[i] = layout->tracks[i]->events - layout->tracks[i]->events_reported;
        layout->tracks[i]->events_reported = layout->tracks[i]->events;
    }
    return SAMPLE_WIRE(sample, Report, report, .n_events = layout->count,
                       .events = sample_keep(sample, events, layout->count * sizeof *events),
                       .filters = subscriptions_live(stream->subscriptions),
                       .planned_filters = layout->planned_filters,
                       .planned_events = layout->planned_events,
                       .stream_events = stream->log.committed.events);
}

static Wire__Width *describe_width(const struct stream *stream, enum layer layer,
                                   struct sample *sample)
{
    const struct pass *pass = stream->pass;
    uint32_t pinned = choice_pinned_width(stream, layer);
    size_t nodes = pass->seat_count;
    size_t most = MIN(MAX(stream->subscribers.count, (size_t)1), (size_t)SEATS_MAX);
    if (layer == LAYER_MATCHERS) {
        nodes = pass->layout == NULL ? 0 : pass->layout->count;
        most = OWNERS_MAX;
    }
    return SAMPLE_WIRE(sample, Width, width, .nodes = (uint32_t)nodes,
                       .wanted = pinned != 0 ? pinned : pass->ordered[layer],
                       .most = pinned != 0 ? pinned : (uint32_t)most, .is_pinned = pinned != 0);
}

void flow_sample(struct stream *stream, struct sample *sample)
{
    struct pass *pass = stream->pass;
    struct flow *flow = &pass->flow;
    flow_advance(stream);
    Wire__Report *report = report_cubes(stream, sample);
    if (flow->passed == 0 && flow->marks.count == 0 && report == NULL &&
        pass->ordered[LAYER_MATCHERS] == 1 && pass->ordered[LAYER_SEQUENCERS] == 1) {
        return;
    }
    Wire__Flow *made = SAMPLE_WIRE(
        sample, Flow, flow, .stream = bytes_to_wire(bytes_from_text(stream->name)),
        .arrived = flow->arrived, .passed = flow->passed, .backlog = flow->marked - flow->counted,
        .backlog_bytes = stream->log.committed.bytes - pass->done.bytes,
        .waiting_ms = flow->waited_ms / MAX(flow->passed, UINT64_C(1)),
        .oldest_ms = flow_oldest_ms(stream),
        .matchers = describe_width(stream, LAYER_MATCHERS, sample),
        .sequencers = describe_width(stream, LAYER_SEQUENCERS, sample),
        .is_moving = !pass_is_settled(stream), .report = report);
    MUST(ARRAY_PUSH(&sample->flows, made));
    flow->arrived = flow->passed = flow->waited_ms = 0;
}
