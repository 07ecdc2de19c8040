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

/* Ranks follow addresses, so a node that restarts gets its old work back. One that has only just
 * come, and may be about to go again, takes nothing from the others. */
static size_t choose(const struct stream *stream, enum role role, uint64_t width, uint64_t *nodes)
{
    const struct cluster *cluster = stream->broker->cluster;
    uint64_t shunned = role == ROLE_MATCHER ? stream->pass->shunned : 0;
    struct ranking ranking = {
        .count_max = width == 0 || width == UINT64_MAX ? 1 : MIN(width, (uint64_t)RANKING_MAX)};
    for (size_t i = 0; i < cluster->sites.count; i++) {
        const struct site *site = cluster->sites.items[i];
        if (site_serves(site, role) && site->id != shunned) {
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
        pass->matcher_count = choose(stream, ROLE_MATCHER, settings->matchers, pass->matchers);
        pass->sequencer_count =
            choose(stream, ROLE_SEQUENCER, settings->sequencers, pass->sequencers);
    }
}
