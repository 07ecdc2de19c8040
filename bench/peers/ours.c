/* Seula, with its default settings. */
#include <limits.h>
#include <stdio.h>

#include "bench/common/caller.h"
#include "bench/common/scratch_cluster.h"
#include "bench/peers/contender.h"
#include "bench/run/seula_system.h"
#include "proto/base/must.h"

/* The server's own key has every right, so it serves the clients too. */
#define KEY "node"
#define MAKE_KEY "\"$0\" keygen " KEY " && exec \"$@\""

const struct program etcd_program = {"etcd-server", "ETCD_UNSUPPORTED_ARCH=arm64 etcd --version",
                                     "etcd Version: "};

static enum status add_node(struct site *site, const char *flag, bool has_key, struct error *error)
{
    char *seula = scratch_program("seula");
    char *seulad = scratch_program("seulad");
    const char *const command[] = {"/bin/sh",    "-c",   (MAKE_KEY),
                                   seula,        seulad, "--listen=127.0.0.1:0",
                                   "--http=off", flag,   NULL};
    enum status status =
        site_add(site, NULL, has_key ? command : command + 4, "listening on ", error);
    free(seula);
    free(seulad);
    return status;
}

static enum status start(struct site *site, struct error *error)
{
    if (site->replicas <= 1) {
        return add_node(site, NULL, false, error);
    }
    struct url url = {0};
    char flag[2 * sizeof url];
    enum status status = scratch_start_etcd(&site->servers[0], &url, error);
    site->server_count = status == STATUS_OK;
    snprintf(flag, sizeof flag, "--etcd=%s", url.text);
    for (uint32_t i = 0; status == STATUS_OK && i < site->replicas; i++) {
        status = add_node(site, flag, false, error);
    }
    return status == STATUS_OK
               ? scratch_await_nodes(&site->servers[1], site->replicas, site->replicas, error)
               : status;
}

static enum status start_with_key(struct site *site, struct error *error)
{
    return add_node(site, "--node-key=" KEY ".key", true, error);
}

static const struct scratch *last_node(const struct site *site)
{
    return &site->servers[site->server_count - 1];
}

struct inspector {
    const struct site *site;
    const char *stream;
    seula_client *client;
};

/* A leader goes on without a follower that is too slow, and a run must not gain by that. */
static enum status check_copies(void *context, double elapsed_s, struct error *error)
{
    struct inspector *inspector = context;
    char *text = NULL;
    if ((inspector->client == NULL && seula_connect(last_node(inspector->site)->address, NULL,
                                                    &inspector->client, NULL) != SEULA_OK) ||
        seula_request(inspector->client, "stream-info", inspector->stream, NULL, &text, NULL) !=
            SEULA_OK) {
        return FAIL(error, STATUS_UNAVAILABLE, "cannot ask for the stream's copies");
    }
    json_t *info = json_loads(text, 0, NULL);
    int count = (int)json_integer_value(json_object_get(info, "in_sync"));
    json_decref(info);
    free(text);
    return count == (int)inspector->site->replicas
               ? STATUS_OK
               : FAIL(error, STATUS_CONFLICT, "only %d of the copies were in sync after %.1f s",
                      count, elapsed_s);
}

static enum status run(struct site *site, const struct plan *plan, const struct oracle *oracle,
                       struct result *result, struct error *error)
{
    char replicas[16];
    char secret[PATH_MAX];
    char public[PATH_MAX];
    snprintf(replicas, sizeof replicas, "%u", MAX(site->replicas, 1));
    snprintf(secret, sizeof secret, "/proc/%d/cwd/" KEY ".key", last_node(site)->pid);
    snprintf(public, sizeof public, "/proc/%d/cwd/" KEY ".pub", last_node(site)->pid);
    bool has_key = site->contender == &curve_contender;
    struct name stream = site_name_stream(site);
    struct seula_settings settings = {.server = last_node(site)->address,
                                      .client_key = has_key ? secret : NULL,
                                      .server_key = has_key ? public : NULL,
                                      .stream = stream.text,
                                      .storage = site->replicas > 0 ? "disk" : "memory",
                                      .replicas = replicas};
    struct inspector inspector = {site, stream.text, NULL};
    struct plan watched = *plan;
    watched.watch = site->replicas > 1 ? check_copies : NULL;
    watched.context = &inspector;
    enum status status = load_run(&seula_system, &settings, &watched, oracle, result, error);
    seula_close(inspector.client);
    return status;
}

static enum status add_stream(struct site *site, struct error *error)
{
    static const uint8_t payload[STAMP_BYTES];
    seula_error *failure = NULL;
    seula_event *event = NULL;
    MUST(seula_error_new(&failure) == SEULA_OK && seula_event_new(&event) == SEULA_OK &&
         seula_event_set_payload(event, payload, sizeof payload, NULL) == SEULA_OK);
    seula_client *client = NULL;
    seula_publisher *publisher = NULL;
    bool is_stored = seula_connect(last_node(site)->address, NULL, &client, failure) == SEULA_OK &&
                     seula_publisher_open(client, site_name_stream(site).text, NULL, &publisher,
                                          failure) == SEULA_OK &&
                     seula_publish(publisher, event, PATIENCE_MS, failure) == SEULA_OK &&
                     seula_flush(publisher, PATIENCE_MS, failure) == SEULA_OK;
    enum status status =
        is_stored ? STATUS_OK : FAIL(error, STATUS_UNAVAILABLE, "%s", seula_error_message(failure));
    seula_close(client);
    seula_event_free(event);
    seula_error_free(failure);
    return status;
}

const struct contender seula_contender = {
    .name = "seula",
    .setup = "Default settings, through libseula; three replicas are three nodes and an etcd",
    .acknowledgement = "Synced by every replica. In memory, it is in the stream's log",
    .start = start,
    .run = run,
    .add_stream = add_stream,
};

const struct contender curve_contender = {
    .name = "seula-curve",
    .setup = "As seula, with every connection encrypted and authenticated by CURVE",
    .acknowledgement = "The event is in the stream's log, in memory",
    .start = start_with_key,
    .run = run,
};
