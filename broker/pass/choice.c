#include "broker/pass/choice.h"

#include "broker/stream.h"
#include "proto/cluster/ranking.h"

enum {
    SHUNNED_MS = 10000
};

static bool is_in_use(const struct pass *pass, enum role role, uint64_t node)
{
    bool is_so = false;
    for (size_t i = 0; role == ROLE_SEQUENCER && i < pass->seat_count; i++) {
        is_so |= pass->seats[i]->node == node;
    }
    for (uint32_t i = 0; role == ROLE_MATCHER && pass->layout != NULL && i < pass->layout->count;
         i++) {
        is_so |= pass->layout->tracks[i]->node == node;
    }
    for (size_t i = 0; role == ROLE_MATCHER && i < pass->matcher_count; i++) {
        is_so |= pass->matchers[i] == node;
    }
    return is_so;
}

/* One that is shunned or draining is better than none. One that is leaving cannot be kept. */
static const struct site *find_last_resort(const struct cluster *cluster, enum role role)
{
    for (size_t i = 0; i < cluster->sites.count; i++) {
        const struct site *site = cluster->sites.items[i];
        if (site->is_alive && site_has_role(site, role) &&
            site->state != WIRE__STATE__STATE_LEAVING) {
            return site;
        }
    }
    return site_has_role(cluster->self, role) ? cluster->self : NULL;
}

void choice_order(struct pass *pass, const uint32_t *widths, size_t count)
{
    for (size_t layer = 0; layer < MIN(count, (size_t)LAYER_COUNT); layer++) {
        pass->ordered[layer] = MAX(widths[layer], 1U);
    }
    pass->generation = 0;
}

uint32_t choice_pinned_width(const struct stream *stream, enum layer layer)
{
    uint64_t width =
        layer == LAYER_MATCHERS ? stream->settings.matchers : stream->settings.sequencers;
    return width == UINT64_MAX ? 0 : (uint32_t)width;
}

/* Ranks follow addresses, so a node that restarts gets its old work back. One that has only just
 * come, and may be about to go again, takes nothing from the others. */
static size_t choose(const struct stream *stream, enum layer layer, uint64_t *nodes)
{
    const struct cluster *cluster = stream->broker->cluster;
    enum role role = layer_role(layer);
    uint64_t shunned = role == ROLE_MATCHER ? stream->pass->shunned : 0;
    uint32_t pinned = choice_pinned_width(stream, layer);
    struct ranking ranking = {.count_max = MIN(pinned != 0 ? pinned : stream->pass->ordered[layer],
                                               (uint32_t)RANKING_MAX)};
    for (size_t i = 0; i < cluster->sites.count; i++) {
        const struct site *site = cluster->sites.items[i];

        /* A parent's children go with it, so it has nobody to hand over to. */
        bool is_parent = site == cluster->self && cluster_is_alone(cluster);
        if ((site_serves(site, role) || is_parent) && site->id != shunned) {
            uint64_t score = hash_bytes(bytes_from_text(stream->name),
                                        hash_bytes(bytes_from_text(site->address.text), role));
            ranking_offer(&ranking, site->id,
                          site->is_settled || is_in_use(stream->pass, role, site->id), score);
        }
    }
    const struct site *last_resort = ranking.count == 0 ? find_last_resort(cluster, role) : NULL;
    if (last_resort != NULL) {
        ranking_offer(&ranking, last_resort->id, true, 0);
    }
    for (size_t i = 0; i < ranking.count; i++) {
        nodes[i] = ranking.best[i].id;
    }
    return ranking.count;
}

void choice_advance(struct stream *stream)
{
    struct pass *pass = stream->pass;
    const Wire__Settings *settings = &stream->settings;
    uint64_t generation = stream->broker->cluster->generation;
    if (pass->shunned != 0 && stream_is_time(stream, pass->strike_ms + SHUNNED_MS)) {
        pass->shunned = pass->generation = 0;
    }
    if (pass->generation != generation || !wire_settings_equal(&pass->widths, settings)) {
        pass->generation = generation;
        pass->widths = *settings;
        pass->matcher_count = choose(stream, LAYER_MATCHERS, pass->matchers);
        pass->sequencer_count = choose(stream, LAYER_SEQUENCERS, pass->sequencers);
    }
}
