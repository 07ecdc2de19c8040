#include "controller/office.h"

#include "proto/base/must.h"

enum {
    PROPOSE_AGAIN_MS = 300
};

static void widen(void *host, uint64_t leader, struct bytes stream,
                  const uint32_t widths[LAYER_COUNT])
{
    watch_send(&((struct office *)host)->watch, leader,
               ENVELOPE(WIDEN, Widen, widen, .stream = bytes_to_wire(stream),
                        .n_widths = LAYER_COUNT, .widths = (uint32_t *)widths));
}

static void recut(void *host, uint64_t leader, struct bytes stream)
{
    watch_send(&((struct office *)host)->watch, leader,
               ENVELOPE(RECUT, Recut, recut, .stream = bytes_to_wire(stream)));
}

static void note(void *host, enum layer layer, const char *text)
{
    const struct office *office = host;
    if (office->scaler != NULL) {
        scaler_note(office->scaler, layer, text);
    }
}

static void notify(void *host, enum severity severity, const char *text)
{
    const struct cluster_config *config = &((struct office *)host)->config->cluster->config;
    config->notify(config->host, severity, text);
}

static void keep(void *host, struct bytes record)
{
    struct office *office = host;
    const struct controller_settings *settings = &office->config->settings;
    if (cluster_is_alone(office->config->cluster) && settings->keep != NULL) {
        settings->keep(settings->host, record);
        return;
    }
    office->is_keeping = true;
    office->propose_ms = 0;
    buffer_clear(&office->kept);
    buffer_append(&office->kept, record);
    MUST(!office->kept.failed);
}

static void set_duty(void *host, const char *name, enum duty duty)
{
    static const Wire__State states[] = {[DUTY_SERVE] = WIRE__STATE__STATE_SERVING,
                                         [DUTY_REST] = WIRE__STATE__STATE_RESTING,
                                         [DUTY_DRAIN] = WIRE__STATE__STATE_DRAINING};
    const struct cluster *cluster = ((struct office *)host)->config->cluster;
    for (size_t i = 0; i < cluster->sites.count; i++) {
        struct site *site = cluster->sites.items[i];
        if (site->is_alive && !site_has_role(site, ROLE_BROKER) &&
            strcmp(site->name.text, name) == 0) {
            site_become(site, states[duty]);
        }
    }
}

struct office *office_new(const struct controller_config *config, struct links *links,
                          struct bytes record)
{
    struct office *office = must_allocate(sizeof *office);
    office->config = config;
    office->term = config->cluster->term;
    office->watch = (struct watch){
        .cluster = config->cluster,
        .links = links,
        .pdetection = pdetection_new(&(struct pdetection_config){widen, recut, note, office})};
    if (scaler_new(&(struct scaler_config){.tuning = config->settings.tuning,
                                           .driver = config->settings.driver,
                                           .record = record,
                                           .keep = keep,
                                           .set_duty = set_duty,
                                           .notify = notify,
                                           .host = office},
                   &office->scaler, &office->problem) != STATUS_OK) {
        office->scaler = NULL;
        error_prefix(&office->problem, "no node will be started or stopped: ");
        notify(office, SEVERITY_ERROR, office->problem.message);
    }
    return office;
}

void office_free(struct office *office)
{
    if (office == NULL) {
        return;
    }
    watch_release(&office->watch);
    pdetection_free(office->watch.pdetection);
    scaler_free(office->scaler);
    buffer_release(&office->kept);
    free(office);
}

static void judge(struct office *office, struct moment now)
{
    struct watch *watch = &office->watch;
    struct supply supplies[LAYER_COUNT];
    struct findings findings[LAYER_COUNT];
    watch_advance(watch);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        supplies[layer] =
            (struct supply){watch->serving[layer],
                            office->scaler != NULL && scaler_awaits_nodes(office->scaler, layer)};
    }
    pdetection_judge(watch->pdetection, supplies, now.steady_ms, findings);
    if (office->scaler != NULL) {
        scaler_step(office->scaler, findings, watch->presences.items, watch->presences.count, now);
    }
}

/* Only the mirror says that a record is stored, so a lost answer does no harm. */
static uint64_t advance_keeping(struct office *office, uint64_t now_ms)
{
    struct cluster *cluster = office->config->cluster;
    while (office->is_keeping &&
           (cluster_is_alone(cluster) ||
            bytes_equal(buffer_bytes(&office->kept), buffer_bytes(&cluster->fleet)))) {
        office->is_keeping = false;
        scaler_kept(office->scaler, true);
    }
    if (!office->is_keeping || !cluster->is_reachable) {
        return DEADLINE_NEVER;
    }
    if (now_ms >= office->propose_ms) {
        office->propose_ms = now_ms + PROPOSE_AGAIN_MS;
        cluster_propose_fleet(cluster, buffer_bytes(&office->kept));
    }
    return office->propose_ms;
}

uint64_t office_step(struct office *office, struct moment now)
{
    if (now.steady_ms >= office->due_ms) {
        office->due_ms = now.steady_ms + SAMPLE_EVERY_MS;
        judge(office, now);
    }
    uint64_t keep_ms = advance_keeping(office, now.steady_ms);
    return MIN(office->due_ms, keep_ms);
}
