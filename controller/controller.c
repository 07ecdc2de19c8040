#include "controller/controller.h"

#include "controller/accounts.h"
#include "controller/desk.h"
#include "controller/gauge.h"
#include "proto/base/must.h"

struct controller {
    struct controller_config config;
    struct tuning usual_tuning;
    struct links *links;
    struct gauge gauge;
    struct office *office; /* NULL unless it is in charge. */
    struct accounts accounts;
};

static enum status accept_link(void *core, struct link *link, const struct message *message,
                               struct error *error)
{
    if (link_trusted_role(link) != ROLE_CONTROLLER ||
        message->envelope->body_case != WIRE__MESSAGE__BODY_WATCH) {
        return link_refuse(message, error);
    }
    return gauge_accept(&((struct controller *)core)->gauge, link, message->envelope->watch, error);
}

static bool is_in_charge(const struct controller *controller)
{
    const struct cluster *cluster = controller->config.cluster;
    return cluster_controller(cluster) == cluster->self;
}

static void take_office(struct controller *controller, struct bytes record)
{
    controller->office = office_new(&controller->config, controller->links, record);
    accounts_begin_term(&controller->accounts, controller->office->scaler);
}

struct controller *controller_new(const struct controller_config *config)
{
    struct controller *controller = must_allocate(sizeof *controller);
    controller->config = *config;
    if (config->settings.tuning == NULL) {
        parameters_reset(tuning_parameters, &controller->usual_tuning);
        MUST(tuning_finish(&controller->usual_tuning, NODES_MAX, NULL) == STATUS_OK);
        controller->config.settings.tuning = &controller->usual_tuning;
    }
    controller->gauge.config = &controller->config;
    controller->links =
        cluster_links_new(config->cluster, ROLE_CONTROLLER, SIZE_MAX, accept_link, controller);
    if (cluster_is_alone(config->cluster) && is_in_charge(controller)) {
        take_office(controller, config->settings.record);
    }
    return controller;
}

void controller_free(struct controller *controller)
{
    if (controller == NULL) {
        return;
    }
    links_mute(controller->links);
    if (controller->office != NULL) {
        desk_close(controller->office, NULL);
    }
    office_free(controller->office);
    links_free(controller->links);
    free(controller);
}

/* No other controller could stop our own children, so they go with our term. */
static void resign(struct controller *controller)
{
    const struct driver *driver = &controller->config.settings.driver;
    desk_close(controller->office,
               &(struct error){STATUS_UNAVAILABLE, "another broker has become the controller, so "
                                                   "the change may not have been made"});
    accounts_end_term(&controller->accounts, controller->office->scaler);
    office_free(controller->office);
    controller->office = NULL;
    for (enum layer layer = 0; driver->is_local && layer < LAYER_COUNT; layer++) {
        driver->submit(driver->host, &(struct driver_call){.verb = DRIVER_LIST, .layer = layer});
    }
}

static void follow_election(struct controller *controller)
{
    const struct cluster *cluster = controller->config.cluster;
    if (controller->office != NULL &&
        (!is_in_charge(controller) || controller->office->term != cluster->term)) {
        resign(controller);
    }
    if (controller->office == NULL && is_in_charge(controller)) {
        take_office(controller, buffer_bytes(&cluster->fleet));
    }
}

static void take_answer(void *owner, const struct driver_answer *answer)
{
    struct controller *controller = owner;
    const struct driver *driver = &controller->config.settings.driver;
    if (controller->office != NULL && controller->office->scaler != NULL) {
        scaler_take_answer(controller->office->scaler, answer);
        return;
    }
    for (size_t i = 0; driver->is_local && i < answer->node_count; i++) {
        struct driver_call call = {.verb = DRIVER_STOP, .layer = answer->call.layer};
        memcpy(call.name, answer->nodes[i].name, sizeof call.name);
        driver->submit(driver->host, &call);
    }
}

struct driver_listener controller_driver_listener(struct controller *controller)
{
    return (struct driver_listener){take_answer, controller};
}

void controller_kept(struct controller *controller, bool is_stored)
{
    scaler_kept(controller->office->scaler, is_stored);
}

enum status controller_ask(struct controller *controller, struct link *link,
                           const Wire__Request *request, struct error *error)
{
    follow_election(controller);
    return desk_accept(controller->office, link, request, error);
}

/* A node that is on its own, and can start no other, has nothing to decide. One that is stopping
 * must not take its own leaving for a loss. */
static bool has_choices(const struct controller *controller)
{
    const struct cluster *cluster = controller->config.cluster;
    return cluster->self->state != WIRE__STATE__STATE_LEAVING &&
           (cluster->sites.count > 1 || controller->config.settings.driver.submit != NULL ||
            controller->office->petitions.count > 0);
}

void controller_expose(const struct controller *controller, struct exposition *out)
{
    const struct office *office = controller->office;
    accounts_expose(&controller->accounts, office == NULL ? NULL : office->scaler,
                    office != NULL && has_choices(controller), out);
}

static uint64_t step(void *self, struct moment now)
{
    struct controller *controller = self;
    follow_election(controller);
    uint64_t due_ms = gauge_step(&controller->gauge, now.steady_ms);
    if (controller->office != NULL && has_choices(controller)) {
        uint64_t office_ms = office_step(controller->office, now);
        due_ms = MIN(due_ms, office_ms);
        desk_advance(controller->office);
    }
    uint64_t tick_ms = links_step(controller->links, now.steady_ms);
    return MIN(due_ms, tick_ms);
}

struct core controller_core(struct controller *controller)
{
    return (struct core){controller, controller->links, step, NULL};
}
