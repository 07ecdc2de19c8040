#include "controller/controller.h"

#include "controller/balance.h"
#include "proto/base/must.h"
#include "proto/base/roster.h"

/* One leader's link, and its streams. */
struct reporter {
    struct controller *controller;
    struct link *link;
    struct map balances; /* By the hash of the name. */
    struct roster_place place;
};

struct controller {
    struct cluster *cluster;
    struct links *links;
    uint64_t now_ms;
    struct roster reporters;
};

/* Streams come and go. Starting afresh costs only a little patience. */
enum {
    BALANCES_MAX = 4096
};

static void forget_balances(struct reporter *reporter)
{
    size_t place = 0;
    for (struct balance *balance; (balance = map_next(&reporter->balances, &place)) != NULL;) {
        free(balance);
    }
    map_release(&reporter->balances);
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct reporter *reporter = owner;
    forget_balances(reporter);
    roster_leave(&reporter->controller->reporters, &reporter->place);
    free(reporter);
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct reporter *reporter = owner;
    const struct cluster *cluster = reporter->controller->cluster;
    const Wire__Report *report = message->envelope->report;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_REPORT) {
        return link_refuse(message, error);
    }
    if (cluster_controller(cluster) != cluster->self) {
        return FAIL(error, STATUS_UNAVAILABLE, "this node is not the controller");
    }
    if (reporter->balances.count == BALANCES_MAX) {
        forget_balances(reporter);
    }
    uint64_t key = hash_bytes(bytes_from_wire(report->stream), cluster->self->id);
    struct balance *balance = map_get(&reporter->balances, key);
    if (balance == NULL) {
        MUST(map_put(&reporter->balances, key, balance = must_allocate(sizeof *balance)));
    }
    if (balance_judge(balance, report, reporter->controller->now_ms)) {
        link_send(reporter->link, ENVELOPE(RECUT, Recut, recut, .stream = report->stream));
    }
    return STATUS_OK;
}

static enum status accept_link(void *core, struct link *link, const struct message *message,
                               struct error *error)
{
    static const struct link_handler handler = {receive, NULL, ended};
    struct controller *controller = core;
    if (link_trusted_role(link) != ROLE_BROKER) {
        return link_refuse(message, error);
    }
    struct reporter *reporter = must_allocate(sizeof *reporter);
    *reporter = (struct reporter){.controller = controller, .link = link};
    roster_join(&controller->reporters, &reporter->place, reporter);
    link_adopt(link, &handler, reporter, 0);
    return receive(reporter, message, error);
}

struct controller *controller_new(struct cluster *cluster)
{
    struct controller *controller = must_allocate(sizeof *controller);
    controller->cluster = cluster;
    controller->links =
        cluster_links_new(cluster, ROLE_CONTROLLER, SIZE_MAX, accept_link, controller);
    return controller;
}

void controller_free(struct controller *controller)
{
    if (controller == NULL) {
        return;
    }
    while (controller->reporters.count > 0) {
        ended(roster_take(&controller->reporters), NULL);
    }
    links_free(controller->links);
    free(controller);
}

static uint64_t step(void *self, struct moment now)
{
    struct controller *controller = self;
    controller->now_ms = now.steady_ms;
    return links_step(controller->links, now.steady_ms);
}

struct core controller_core(struct controller *controller)
{
    return (struct core){controller, controller->links, step, NULL};
}
