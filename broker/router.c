#include "broker/router.h"

#include "broker/replica/amendment.h"
#include "broker/request.h"
#include "broker/stream.h"
#include "proto/base/must.h"
#include "proto/cluster/ranking.h"

/* A client's link, while etcd is asked on its behalf. */
struct petition {
    struct broker *broker;
    struct link *link;
    uint64_t ticket;
    struct name stream;
    uint64_t revision;
    struct error refusal; /* STATUS_OK for a deletion. */
    bool is_answered;
    enum store_outcome outcome;
};

struct site *router_guess(const struct broker *broker, struct bytes name)
{
    const struct cluster *cluster = broker->cluster;
    const struct charter *charter = cluster_charter(cluster, name);
    if (charter != NULL) {
        /* A node that is no broker does not ask who is alive. */
        bool is_broker = site_has_role(cluster->self, ROLE_BROKER);
        return (is_broker ? cluster_find_alive : cluster_find)(cluster, charter->leader);
    }
    struct name text = name_of_bytes(name);
    struct ranking ranking = {.count_max = 1};
    for (size_t i = 0; i < cluster->sites.count; i++) {
        const struct site *site = cluster->sites.items[i];
        bool is_listed = cluster_lists_broker(cluster, site);

        /* Drains that were asked for at once can leave no other. */
        if (is_listed || (site->is_alive && site->state == WIRE__STATE__STATE_DRAINING &&
                          site_has_role(site, ROLE_BROKER))) {
            ranking_offer(&ranking, site->id, is_listed, amendment_score(text.text, site->disk));
        }
    }
    return ranking.count == 0 ? NULL : cluster_find(cluster, ranking.best[0].id);
}

static void send_moved(struct link *link, const struct site *site)
{
    link_send(link, ENVELOPE(MOVED, Moved, moved,
                             .address = bytes_to_wire(
                                 bytes_from_text(site != NULL ? site->address.text : ""))));
    link_close(link, NULL);
}

void router_send_on(struct link *link, const struct site *site)
{
    send_moved(link, site != NULL && site != site->cluster->self ? site : NULL);
}

void router_locate(const struct broker *broker, struct link *link, struct bytes name)
{
    send_moved(link,
               cluster_charter(broker->cluster, name) != NULL ? router_guess(broker, name) : NULL);
}

enum status router_admit(struct broker *broker, struct link *link, struct bytes name,
                         const Wire__Settings *creation, struct error *error)
{
    const struct cluster *cluster = broker->cluster;
    enum status status = stream_name_check(name, error);
    if (status != STATUS_OK || cluster_is_alone(cluster)) {
        return status;
    }
    const struct charter *charter = cluster_charter(cluster, name);
    struct stream *stream = stream_find(broker, name);
    struct site *site = cluster->has_read ? router_guess(broker, name) : NULL;
    bool is_stopped = stream != NULL && stream->state == STREAM_STOPPED;
    if (charter != NULL
            ? site == cluster->self && stream != NULL &&
                  (stream->is_open || (is_stopped && charter->in_sync_count == 1))
            : cluster->has_read && (is_stopped || (stream == NULL && creation == NULL))) {
        return STATUS_OK;
    }
    if (charter == NULL && stream == NULL && site == cluster->self) {
        if ((status = stream_make(broker, name, creation, &stream, error)) != STATUS_OK) {
            return status;
        }
        stream->writer.wants_settings_file = stream->writer.wants_copy_file = true;
    }
    router_send_on(link, charter == NULL && stream != NULL ? NULL : site);
    return STATUS_END;
}

static void petition_free(struct petition *petition)
{
    map_remove(&petition->broker->petitions, petition->ticket);
    free(petition);
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    petition_free(owner);
}

static void petition(struct broker *broker, struct link *link, enum store_action action,
                     const struct charter *charter, const struct error *refusal)
{
    static const struct link_handler handler = {link_receive_nothing, NULL, ended};
    struct petition *made = must_allocate(sizeof *made);
    *made = (struct petition){
        broker,   link,  ++broker->ticket_count, charter->stream, charter->revision,
        *refusal, false, STORE_UNKNOWN};
    MUST(map_put(&broker->petitions, made->ticket, made));
    link_adopt(link, &handler, made, 0);
    cluster_propose(broker->cluster, action, charter, made->ticket);
}

bool router_confirm(struct broker *broker, struct link *link, struct bytes name,
                    const struct error *refusal)
{
    static const unsigned doubtful = 1U << STATUS_INVALID | 1U << STATUS_NOT_FOUND |
                                     1U << STATUS_CONFLICT | 1U << STATUS_RESET |
                                     1U << STATUS_EXPIRED | 1U << STATUS_SUPERSEDED;
    if (cluster_is_alone(broker->cluster) || (doubtful & 1U << refusal->status) == 0) {
        return false;
    }
    const struct charter *charter = cluster_charter(broker->cluster, name);
    petition(broker, link, STORE_CHECK,
             charter != NULL ? charter : &(struct charter){.stream = name_of_bytes(name)}, refusal);
    return true;
}

void router_delete(struct broker *broker, struct link *link, const struct charter *charter)
{
    petition(broker, link, STORE_DELETE, charter, &(struct error){STATUS_OK, ""});
}

void router_take_answer(struct broker *broker, uint64_t ticket, enum store_outcome outcome)
{
    struct petition *answered = map_get(&broker->petitions, ticket);
    if (answered != NULL) {
        answered->is_answered = true;
        answered->outcome = outcome;
    }
}

/* False while it has to wait. */
static bool settle(const struct petition *petition)
{
    const struct charter *charter =
        cluster_charter(petition->broker->cluster, name_bytes(&petition->stream));
    if (!petition->is_answered) {
        return false;
    }
    if (petition->outcome != STORE_DONE) {
        router_send_on(petition->link, NULL);
    } else if (petition->refusal.status != STATUS_OK) {
        link_close(petition->link, &petition->refusal);
    } else if (charter == NULL || charter->revision != petition->revision) {
        request_answer(petition->link, must_have(strdup("{}")));
    } else {
        return false;
    }
    return true;
}

void router_advance(struct broker *broker)
{
    ARRAY(struct petition *) settled = {0};
    size_t place = 0;
    for (struct petition *one;
         broker->petitions.count > 0 && (one = map_next(&broker->petitions, &place)) != NULL;) {
        MUST(!settle(one) || ARRAY_PUSH(&settled, one));
    }
    for (size_t i = 0; i < settled.count; i++) {
        petition_free(settled.items[i]);
    }
    ARRAY_RELEASE(&settled);
}

void router_release(struct broker *broker)
{
    size_t place = 0;
    for (struct petition *one; (one = map_next(&broker->petitions, &place)) != NULL;) {
        free(one);
    }
    map_release(&broker->petitions);
}
