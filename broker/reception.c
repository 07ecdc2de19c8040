#include "broker/reception.h"

#include "broker/admission.h"
#include "broker/burial.h"
#include "broker/greeting.h"
#include "broker/publisher.h"
#include "broker/replica/following.h"
#include "broker/replica/mending.h"
#include "broker/request.h"
#include "broker/router.h"
#include "broker/survey.h"

struct visit {
    struct request_terms terms;
    struct bytes stream;
    Wire__Settings creation;
};

static enum status read_visit(const struct message *message, struct visit *visit,
                              struct error *error)
{
    const Wire__Message *envelope = message->envelope;
    *visit = (struct visit){
        .terms = {.rights = 1U << RIGHT_SUBSCRIBE, .is_of_stream = true, .creates = true},
        .creation = *WIRE(Settings, settings, )};
    switch (envelope->body_case) {
    case WIRE__MESSAGE__BODY_OPEN_PUBLISHER:
        visit->stream = bytes_from_wire(envelope->open_publisher->stream);
        visit->terms.rights = 1U << RIGHT_PUBLISH;
        visit->terms.creates = envelope->open_publisher->resume == NULL;
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_OPEN_SUBSCRIBER:
        visit->stream = bytes_from_wire(envelope->open_subscriber->stream);
        visit->terms.creates = envelope->open_subscriber->resume == NULL;
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_SEEK:
        visit->stream = bytes_from_wire(envelope->seek->stream);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_DEPOSIT:
        visit->stream = bytes_from_wire(envelope->deposit->stream);
        visit->terms.rights = 1U << RIGHT_NODE;
        visit->creation.storage = envelope->deposit->storage;
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_REQUEST:
        visit->stream = bytes_from_wire(envelope->request->name);
        visit->creation =
            envelope->request->settings == NULL ? visit->creation : *envelope->request->settings;
        return request_find_terms(envelope->request, &visit->terms, error);
    case WIRE__MESSAGE__BODY_LEAD:
    case WIRE__MESSAGE__BODY_FETCH:
        visit->terms = (struct request_terms){.rights = 1U << RIGHT_NODE};
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_HELLO:
    case WIRE__MESSAGE__BODY_LOCATE:
        visit->terms = (struct request_terms){0};
        return STATUS_OK;
    default:
        return link_refuse(message, error);
    }
}

static enum status check_rights(const struct broker *broker, const struct link *link,
                                const struct visit *visit, struct error *error)
{
    static const char *const names[] = {"publish", "subscribe", "admin"};
    const struct guard *guard = &broker->cluster->config.guard;
    unsigned rights = visit->terms.rights;
    if (rights == 1U << RIGHT_NODE) {
        return link_trusted_role(link) == ROLE_BROKER
                   ? STATUS_OK
                   : FAIL(error, STATUS_DENIED, "only a node of this cluster may ask that");
    }
    struct bytes stream = visit->terms.is_of_stream ? visit->stream : (struct bytes){0};
    enum status status = visit->terms.is_of_stream ? stream_name_check(stream, error) : STATUS_OK;
    if (status != STATUS_OK || rights == 0 ||
        guard_permits_any(guard, link_peer(link), rights, stream)) {
        return status;
    }
    const char *right = names[__builtin_ctz(rights)];
    return stream.size == 0
               ? FAIL(error, STATUS_DENIED, "this key lacks the right %s over every stream", right)
               : FAIL(error, STATUS_DENIED, "this key lacks the right %s over stream '%.*s'", right,
                      BYTES_PRINT(stream));
}

static enum status locate(struct broker *broker, struct link *link, struct bytes stream,
                          struct error *error)
{
    struct visit visit = {.stream = stream,
                          .terms = {.rights = RIGHTS_OF_CLIENTS, .is_of_stream = true}};
    enum status status = check_rights(broker, link, &visit, error);
    if (status == STATUS_OK) {
        router_locate(broker, link, stream);
    }
    return status;
}

static enum status pass_on(struct broker *broker, struct link *link, const Wire__Message *envelope,
                           struct error *error)
{
    switch (envelope->body_case) {
    case WIRE__MESSAGE__BODY_OPEN_PUBLISHER:
        return publisher_accept(broker, link, envelope->open_publisher, error);
    case WIRE__MESSAGE__BODY_OPEN_SUBSCRIBER:
        return admission_accept(broker, link, envelope->open_subscriber, error);
    case WIRE__MESSAGE__BODY_SEEK:
        return survey_seek(broker, link, envelope->seek, error);
    case WIRE__MESSAGE__BODY_DEPOSIT:
        return burial_accept(broker, link, envelope->deposit, error);
    case WIRE__MESSAGE__BODY_REQUEST:
        return request_accept(broker, link, envelope->request, error);
    case WIRE__MESSAGE__BODY_LEAD:
        return following_accept(broker, link, envelope->lead, error);
    case WIRE__MESSAGE__BODY_FETCH:
        return mending_accept(broker, link, envelope->fetch, error);
    case WIRE__MESSAGE__BODY_LOCATE:
        return locate(broker, link, bytes_from_wire(envelope->locate->stream), error);
    default:
        greeting_accept(broker, link);
        return STATUS_OK;
    }
}

/* Only a broker knows which nodes are alive. */
static bool needs_broker(const struct broker *broker, const Wire__Message *envelope,
                         const struct visit *visit)
{
    const struct cluster *cluster = broker->cluster;
    return envelope->body_case == WIRE__MESSAGE__BODY_REQUEST &&
           visit->terms.rights != 1U << RIGHT_NODE && !visit->terms.is_local &&
           (!site_has_role(cluster->self, ROLE_BROKER) ||
            !(cluster_is_alone(cluster) || cluster->has_read));
}

enum status reception_accept(void *core, struct link *link, const struct message *message,
                             struct error *error)
{
    struct broker *broker = core;
    struct visit visit;
    if (broker->draining) {
        return FAIL(error, STATUS_UNAVAILABLE, "the server at %s is shutting down",
                    broker->cluster->self->address.text);
    }
    enum status status = read_visit(message, &visit, error);
    if (status != STATUS_OK || (status = check_rights(broker, link, &visit, error)) != STATUS_OK) {
        return status;
    }
    if (needs_broker(broker, message->envelope, &visit)) {
        router_send_on(link, router_guess(broker, (struct bytes){0}));
        return STATUS_OK;
    }
    bool is_leaderless = cluster_charter(broker->cluster, visit.stream) != NULL &&
                         router_guess(broker, visit.stream) == NULL;
    if (visit.terms.is_of_stream && !(visit.terms.is_for_anyone && is_leaderless)) {
        status = router_admit(broker, link, visit.stream,
                              visit.terms.creates ? &visit.creation : NULL, error);
    }
    if (status != STATUS_OK) {
        return status == STATUS_END ? STATUS_OK : status;
    }
    status = pass_on(broker, link, message->envelope, error);
    return status != STATUS_OK && visit.terms.is_of_stream &&
                   router_confirm(broker, link, visit.stream, error)
               ? STATUS_OK
               : status;
}
