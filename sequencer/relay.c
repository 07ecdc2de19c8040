#include "sequencer/relay.h"

#include "proto/base/must.h"

struct relay {
    struct sequencer *sequencer;
    struct link *client;
    struct link *source;
    struct roster_place place;
};

static void relay_free(struct relay *relay)
{
    roster_leave(&relay->sequencer->relays, &relay->place);
    free(relay);
}

void relays_free(struct sequencer *sequencer)
{
    while (sequencer->relays.count > 0) {
        relay_free(roster_take(&sequencer->relays));
    }
}

static void pass_credit(void *owner)
{
    const struct relay *relay = owner;
    link_set_window(relay->source, link_credit_bytes(relay->client));
}

static enum status pass_up(void *owner, const struct message *message, struct error *error)
{
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_RECEIPT) {
        return link_refuse(message, error);
    }
    link_send(((struct relay *)owner)->source, message->envelope);
    return STATUS_OK;
}

static enum status pass_down(void *owner, const struct message *message, struct error *error)
{
    (void)error;
    struct relay *relay = owner;
    if (message->cost == 0) {
        link_send(relay->client, message->envelope);
        return STATUS_OK;
    }
    link_send_data(relay->client, message->envelope, message->bulk);
    pass_credit(relay);
    link_release(relay->source, message->cost);
    return STATUS_OK;
}

static void client_ended(void *owner, const struct error *reason)
{
    link_close(((struct relay *)owner)->source, reason);
    relay_free(owner);
}

static void source_ended(void *owner, const struct error *reason)
{
    link_close(((struct relay *)owner)->client, reason);
    relay_free(owner);
}

enum status relay_begin(struct sequencer *sequencer, struct link *client,
                        const Wire__Attach *attach, struct error *error)
{
    static const struct link_handler from_client = {pass_up, pass_credit, client_ended};
    static const struct link_handler from_source = {pass_down, NULL, source_ended};
    const struct cluster *cluster = sequencer->config.cluster;
    struct site *site = cluster_find_alive(cluster, attach->relay);
    if (site == NULL || site == cluster->self || !cluster_is_alone(cluster)) {
        return FAIL(error, STATUS_UNAVAILABLE, "the subscriber's sequencer is not here");
    }
    Wire__Attach passed = *attach;
    passed.relay = 0;
    struct relay *relay = must_allocate(sizeof *relay);
    *relay = (struct relay){.sequencer = sequencer, .client = client};
    roster_join(&sequencer->relays, &relay->place, relay);
    link_adopt(client, &from_client, relay, 0);
    relay->source =
        site_open(site, sequencer->links, ROLE_SEQUENCER, ENVELOPE_OF(ATTACH, attach, &passed),
                  &from_source, relay, link_credit_bytes(client));
    return STATUS_OK;
}
