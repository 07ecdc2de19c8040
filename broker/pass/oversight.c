#include "broker/pass/oversight.h"

#include "broker/stream.h"

enum {
    REPORT_EVERY_MS = 1000
};

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_RECUT) {
        return link_refuse(message, error);
    }
    struct stream *stream = stream_find(owner, bytes_from_wire(message->envelope->recut->stream));
    if (stream != NULL && stream->is_open) {
        pass_recut(stream);
    }
    return STATUS_OK;
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    ((struct broker *)owner)->controller = NULL;
}

static void report(struct stream *stream, struct site *controller)
{
    static const struct link_handler handler = {receive, NULL, ended};
    struct broker *broker = stream->broker;
    const struct layout *layout = stream->pass->layout;
    uint64_t events[OWNERS_MAX];
    for (uint32_t i = 0; i < layout->count; i++) {
        events[i] = layout->tracks[i]->events - layout->tracks[i]->events_reported;
        layout->tracks[i]->events_reported = layout->tracks[i]->events;
    }
    const Wire__Message *envelope = ENVELOPE(
        REPORT, Report, report, .stream = bytes_to_wire(bytes_from_text(stream->name)),
        .n_events = layout->count, .events = events,
        .filters = subscriptions_live(stream->subscriptions),
        .planned_filters = layout->planned_filters, .planned_events = layout->planned_events,
        .stream_events = stream->log.committed.events);
    if (broker->controller == NULL) {
        broker->controller =
            site_open(controller, broker->links, ROLE_CONTROLLER, envelope, &handler, broker, 0);
    } else {
        link_send(broker->controller, envelope);
    }
}

void oversight_advance(struct stream *stream)
{
    struct pass *pass = stream->pass;
    if (stream_is_alone(stream) || !pass_is_settled(stream) ||
        pass->reported_position == pass->sent.position ||
        !stream_is_time(stream, pass->report_ms)) {
        return;
    }
    pass->report_ms = stream->broker->now.steady_ms + REPORT_EVERY_MS;
    pass->recent_position = pass->reported_position;
    pass->reported_position = pass->sent.position;
    struct site *controller = cluster_controller(stream->broker->cluster);
    if (controller != NULL && pass->is_running && pass->layout->count > 1) {
        report(stream, controller);
    }
}
