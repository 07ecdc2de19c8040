#include "broker/drain.h"

#include <inttypes.h>
#include <stdio.h>

#include "broker/replica/amendment.h"
#include "proto/base/utf8.h"

static struct site *find_node(const struct cluster *cluster, struct bytes node)
{
    for (size_t i = 0; i < cluster->sites.count; i++) {
        struct site *site = cluster->sites.items[i];
        char id[17];
        snprintf(id, sizeof id, "%016" PRIx64, site->id);
        if (site->is_alive && (bytes_equal(node, bytes_from_text(id)) ||
                               bytes_equal(node, bytes_from_text(site->address.text)) ||
                               (node.size > 0 && bytes_equal(node, name_bytes(&site->name))))) {
            return site;
        }
    }
    return NULL;
}

static uint64_t count_others(const struct site *site, enum role role)
{
    uint64_t count = 0;
    for (size_t i = 0; i < site->cluster->sites.count; i++) {
        count += site->cluster->sites.items[i] != site &&
                 site_serves(site->cluster->sites.items[i], role);
    }
    return count;
}

static enum status check_copies(const struct broker *broker, const struct site *site,
                                struct error *error)
{
    uint64_t others = count_others(site, ROLE_BROKER);
    size_t place = 0;
    for (const struct charter *charter;
         (charter = map_next(&broker->cluster->charters, &place)) != NULL;) {
        uint64_t copies =
            MIN(amendment_replicas(broker, &charter->settings), charter->replica_count);
        if (charter_has_replica(charter, site->disk) && others < copies) {
            return FAIL(error, STATUS_CONFLICT,
                        "%s cannot be drained: stream '%s' has %" PRIu64
                        " replicas, and only %" PRIu64
                        " other brokers serve; add a broker, or lower the stream's --replicas",
                        site->address.text, charter->stream.text, copies, others);
        }
    }
    return STATUS_OK;
}

enum status drain_node(struct broker *broker, struct bytes node, struct error *error)
{
    struct site *site = find_node(broker->cluster, node);
    if (site == NULL) {
        node = utf8_cut(node, ADDRESS_TEXT_BYTES);
        return FAIL(error, STATUS_NOT_FOUND,
                    "no node that answers has the id, address or name '%.*s'", BYTES_PRINT(node));
    }
    for (enum role role = ROLE_BROKER; role <= ROLE_SEQUENCER; role++) {
        if (site_serves(site, role) && count_others(site, role) == 0) {
            return FAIL(error, STATUS_CONFLICT, "%s cannot be drained: it is the only %s",
                        site->address.text, role_name(role));
        }
    }
    enum status status = check_copies(broker, site, error);
    if (status == STATUS_OK) {
        site_become(site, WIRE__STATE__STATE_DRAINING);
    }
    return status;
}
