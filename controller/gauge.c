#include "controller/gauge.h"

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    const struct gauge *gauge = owner;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_RECUT &&
        message->envelope->body_case != WIRE__MESSAGE__BODY_WIDEN) {
        return link_refuse(message, error);
    }
    gauge->config->obey(gauge->config->host, message->envelope);
    return STATUS_OK;
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    ((struct gauge *)owner)->link = NULL;
}

enum status gauge_accept(struct gauge *gauge, struct link *link, const Wire__Watch *watch,
                         struct error *error)
{
    static const struct link_handler handler = {receive, NULL, ended};
    if (gauge->link != NULL && watch->term < gauge->term) {
        return FAIL(error, STATUS_UNAVAILABLE, "there is a later controller");
    }
    link_close(gauge->link, NULL);
    *gauge = (struct gauge){gauge->config, link, watch->term, 0};
    link_adopt(link, &handler, gauge, 0);
    return STATUS_OK;
}

/* The first has no period, and says only that the node is there. */
static void send_sample(const struct gauge *gauge, uint64_t period_ms)
{
    struct sample sample = {0};
    gauge->config->read_sample(gauge->config->host, &sample);
    unsigned layers = 0;
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        layers |= site_serves(gauge->config->cluster->self, layer_role(layer)) ? 1U << layer : 0;
    }
    link_send(gauge->link, ENVELOPE(SAMPLE, Sample, sample, .period_ms = period_ms,
                                    .n_works = period_ms > 0 ? sample.works.count : 0,
                                    .works = sample.works.items,
                                    .n_flows = period_ms > 0 ? sample.flows.count : 0,
                                    .flows = sample.flows.items, .layers = layers,
                                    .is_loading = sample.is_loading, .has_work = sample.has_work));
    sample_release(&sample);
}

uint64_t gauge_step(struct gauge *gauge, uint64_t now_ms)
{
    if (gauge->link == NULL) {
        return DEADLINE_NEVER;
    }
    if (gauge->sampled_ms == 0 || now_ms >= gauge->sampled_ms + SAMPLE_EVERY_MS) {
        send_sample(gauge, gauge->sampled_ms == 0 ? 0 : now_ms - gauge->sampled_ms);
        gauge->sampled_ms = now_ms;
    }
    return gauge->sampled_ms + SAMPLE_EVERY_MS;
}
