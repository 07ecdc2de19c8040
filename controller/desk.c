#include "controller/desk.h"

#include "proto/base/must.h"
#include "proto/base/utf8.h"

enum {
    CHANGES_MAX = 64
};

struct petition {
    struct office *office;
    struct link *link;
    struct roster_place place;
};

/* Takes the JSON. */
static void answer(struct link *link, json_t *json)
{
    char *text = must_have(json_dumps(must_have(json), JSON_COMPACT | JSON_REAL_PRECISION(15)));
    link_answer(link, text);
    free(text);
    json_decref(json);
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct petition *petition = owner;
    roster_leave(&petition->office->petitions, &petition->place);
    free(petition);
}

static enum status tune(struct scaler *scaler, struct bytes pairs, struct error *error)
{
    if (!utf8_is_valid(pairs)) {
        return FAIL(error, STATUS_INVALID, "the settings are not UTF-8 text");
    }
    char *text = must_have(strndup((const char *)pairs.data, pairs.size));
    const char *changes[CHANGES_MAX + 1];
    size_t count = 0;
    char *rest = NULL;
    for (char *pair = strtok_r(text, " ", &rest); pair != NULL && count <= CHANGES_MAX;
         pair = strtok_r(NULL, " ", &rest)) {
        changes[count++] = pair;
    }
    enum status status =
        count <= CHANGES_MAX
            ? scaler_tune(scaler, changes, count, error)
            : FAIL(error, STATUS_LIMIT, "%d settings can be changed at once", CHANGES_MAX);
    free(text);
    return status;
}

static enum status change(struct scaler *scaler, const Wire__Request *request, struct error *error)
{
    const Wire__Settings *given =
        request->settings != NULL ? request->settings : WIRE(Settings, settings, );
    if ((request->tuning.len > 0) + (given->matchers != 0) + (given->sequencers != 0) != 1) {
        return FAIL(error, STATUS_INVALID,
                    "scaling-set takes one of the options matchers, sequencers and tuning");
    }
    if (request->tuning.len > 0) {
        return tune(scaler, bytes_from_wire(request->tuning), error);
    }
    uint64_t nodes = MAX(given->matchers, given->sequencers);
    return scaler_pin(scaler, given->matchers != 0 ? LAYER_MATCHERS : LAYER_SEQUENCERS,
                      nodes == UINT64_MAX ? 0 : (uint32_t)MIN(nodes, (uint64_t)UINT32_MAX), error);
}

static bool is_command(const Wire__Request *request, const char *name)
{
    return bytes_equal(bytes_from_wire(request->command), bytes_from_text(name));
}

enum status desk_accept(struct office *office, struct link *link, const Wire__Request *request,
                        struct error *error)
{
    static const struct link_handler handler = {link_receive_nothing, NULL, ended};
    const struct cluster *cluster = office->config->cluster;
    if (office->scaler == NULL) {
        return FAIL(error, STATUS_DAMAGED, "%s", office->problem.message);
    }
    if (is_command(request, "scaling")) {
        answer(link, scaler_describe(office->scaler));
        return STATUS_OK;
    }
    if (is_command(request, "scaling-history")) {
        answer(link, json_pack("{so}", "decisions", scaler_describe_history(office->scaler)));
        return STATUS_OK;
    }
    if (is_command(request, "scaling-timeline")) {
        answer(link, scaler_describe_timeline(office->scaler, request->since));
        return STATUS_OK;
    }
    if (!cluster_is_alone(cluster) && !cluster->is_reachable) {
        return FAIL(error, STATUS_UNAVAILABLE,
                    "scaling's settings are kept in etcd, which the controller cannot reach; try "
                    "again once it is back");
    }
    enum status status = STATUS_OK;
    if (is_command(request, "scaling-reset")) {
        scaler_reset_tuning(office->scaler);
    } else if ((status = change(office->scaler, request, error)) != STATUS_OK) {
        return status;
    }
    struct petition *petition = must_allocate(sizeof *petition);
    *petition = (struct petition){.office = office, .link = link};
    roster_join(&office->petitions, &petition->place, petition);
    link_adopt(link, &handler, petition, 0);
    return STATUS_OK;
}

void desk_advance(struct office *office)
{
    while (office->petitions.count > 0 && scaler_is_kept(office->scaler)) {
        struct petition *petition = roster_take(&office->petitions);
        answer(petition->link, scaler_describe(office->scaler));
        free(petition);
    }
}

void desk_close(struct office *office, const struct error *reason)
{
    for (struct petition *petition; (petition = roster_take(&office->petitions)) != NULL;) {
        link_close(reason != NULL ? petition->link : NULL, reason);
        free(petition);
    }
}
