#include "broker/report.h"

#include <inttypes.h>

#include "broker/map_report.h"
#include "broker/replica/lead.h"
#include "broker/retention.h"
#include "proto/base/must.h"

enum {
    FILTERS_LISTED_MAX = 100
};

static char *finish(json_t *json)
{
    char *text = must_have(json_dumps(must_have(json), JSON_COMPACT | JSON_REAL_PRECISION(15)));
    json_decref(json);
    return text;
}

static void set(json_t *object, const char *key, json_t *value)
{
    MUST(json_object_set_new(object, key, value) == 0);
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    set(object, key, json_integer((json_int_t)count));
}

static json_t *seconds_of(uint64_t span_ms)
{
    return span_ms % 1000 == 0 ? json_integer((json_int_t)(span_ms / 1000))
                               : json_real((double)span_ms / 1000);
}

const char *report_storage(const struct stream *stream)
{
    return stream_is_in_memory(stream) ? "memory" : "disk";
}

const char *report_state(const struct stream *stream, struct error *problem)
{
    if (stream->state == STREAM_STOPPED) {
        *problem = *stream->problem;
        return "stopped";
    }
    problem->status = STATUS_OK;
    if (lead_is_stalled(stream, problem)) {
        return "stalled";
    }
    return stream->is_full ? "full" : "serving";
}

static json_t *describe_stream(const struct stream *stream)
{
    const struct log *log = &stream->log;
    bool stopped = stream->state == STREAM_STOPPED;
    struct error problem;
    json_t *json = json_pack("{ss ss ss}", "name", stream->name, "storage", report_storage(stream),
                             "state", report_state(stream, &problem));
    if (problem.status != STATUS_OK) {
        set(json, "problem", json_string(problem.message));
    }
    uint64_t retain_ms = retention_ms(stream);
    uint64_t retain_bytes = retention_bytes(stream);
    set(json, "sync",
        json_string(stream->settings.sync == WIRE__SYNC__SYNC_SECOND ? "1s" : "always"));
    set(json, "retain_seconds", retain_ms == UINT64_MAX ? json_null() : seconds_of(retain_ms));
    set(json, "retain_bytes",
        retain_bytes == UINT64_MAX ? json_null() : json_integer((json_int_t)retain_bytes));
    set(json, "incarnation", json_sprintf("%016" PRIx64, log->incarnation));
    set_count(json, "first", log->first.position);
    set_count(json, "end", log->committed.position);
    set_count(json, "events", log->committed.events - log->first.events);
    set_count(json, "bytes", log->committed.bytes - log->first.bytes);
    set_count(json, "published", log->committed.events);
    set_count(json, "publishers", stream->linked_publishers);
    set_count(json, "subscribers", stream->subscribers.count);
    set_count(json, "subscriptions", stopped ? 0 : subscriptions_live(stream->subscriptions));
    if (stream->is_open) {
        map_report_add(stream, json, false);
    }
    return json;
}

static json_t *describe_streams(const struct broker *broker)
{
    json_t *list = json_array();
    for (size_t i = 0; i < broker->streams.count; i++) {
        const struct stream *stream = broker->streams.items[i];
        const struct charter *charter = stream_charter(stream);
        if (stream->is_open ||
            (stream->state == STREAM_STOPPED &&
             (charter == NULL || charter->leader == broker->cluster->self->id))) {
            MUST(json_array_append_new(list, describe_stream(stream)) == 0);
        }
    }
    return list;
}

static json_t *describe_limits(const struct broker_settings *settings)
{
    json_t *json = json_object();
    set_count(json, "max-event-size", settings->limits.event_bytes);
    set_count(json, "max-attributes", settings->limits.event_attributes);
    set_count(json, "max-event-depth", settings->limits.event_depth);
    set_count(json, "max-filter-size", settings->limits.filter_bytes);
    set_count(json, "max-filter-depth", settings->limits.filter_depth);
    set_count(json, "max-subscriptions", settings->subscriptions_max);
    set_count(json, "max-subscribers", settings->subscribers_max);
    set_count(json, "max-streams", settings->streams_max);
    set_count(json, "max-connections", settings->connections_max);
    return json;
}

json_t *report_unled_stream(const struct charter *charter)
{
    bool is_in_memory = charter->settings.storage == WIRE__STORAGE__STORAGE_MEMORY;
    return json_pack("{ss ss ss}", "name", charter->stream.text, "storage",
                     is_in_memory ? "memory" : "disk", "state", "leaderless");
}

json_t *report_site(const struct site *site)
{
    json_t *roles = json_array();
    for (enum role role = ROLE_BROKER; role <= ROLE_SEQUENCER; role++) {
        MUST(!site_has_role(site, role) ||
             json_array_append_new(roles, json_string(role_name(role))) == 0);
    }
    return json_pack("{so ss* ss so ss si si}", "id", json_sprintf("%016" PRIx64, site->id), "name",
                     site->name.text[0] == '\0' ? NULL : site->name.text, "address",
                     site->address.text, "roles", roles, "state", "unreachable", "filters", 0,
                     "events", 0);
}

static const char *describe_state(const struct broker *broker, const struct node_facts *facts)
{
    switch (broker->cluster->self->state) {
    case WIRE__STATE__STATE_SERVING:
        return "serving";
    case WIRE__STATE__STATE_DRAINING:
        return facts->has_guests || broker->streams.count > 0 ? "draining" : "drained";
    case WIRE__STATE__STATE_RESTING:
        return "quarantined";
    default:
        return "leaving";
    }
}

char *report_own(const struct broker *broker)
{
    const struct cluster *cluster = broker->cluster;
    struct node_facts facts = broker->config.read_facts(broker->config.host);
    json_t *streams = describe_streams(broker);
    json_t *node = report_site(cluster->self);
    set(node, "state", json_string(describe_state(broker, &facts)));
    set_count(node, "filters", facts.filters);
    set_count(node, "events", facts.events);
    set(node, "matching_seconds", json_real((double)facts.matching_ns * 1e-9));
    set(node, "cpu_seconds", json_real((double)facts.cpu_ns * 1e-9));
    set_count(node, "resident_bytes", facts.resident_bytes);
    set_count(node, "units", facts.units);
    set_count(node, "leads", json_array_size(streams));
    set_count(node, "copies", broker->streams.count);
    set(node, "controller", json_boolean(cluster_controller(cluster) == cluster->self));
    return finish(json_pack("{so so}", "node", node, "streams", streams));
}

char *report_census(const struct broker *broker, json_t *nodes, json_t *streams)
{
    if (nodes == NULL) {
        return finish(json_pack("{so}", "streams", streams));
    }
    json_t *json =
        json_pack("{ss so so}", "version", SEULA_BUILD_VERSION, "nodes", nodes, "streams", streams);
    set_count(json, "connections", broker->greetings.count);
    if (!cluster_is_alone(broker->cluster)) {
        set(json, "etcd", json_string(broker->cluster->is_reachable ? "reachable" : "unreachable"));
    }
    set(json, "limits", describe_limits(&broker->config.settings));
    return finish(json);
}

char *report_stream(const struct stream *stream)
{
    return finish(describe_stream(stream));
}

static json_t *describe_attribute(struct bytes path, unsigned kinds)
{
    json_t *names = json_array();
    for (unsigned kind = 1; kind <= kinds; kind <<= 1) {
        if ((kinds & kind) != 0) {
            MUST(json_array_append_new(names, json_string(value_kind_name(kind))) == 0);
        }
    }
    return json_pack("{ss% so}", "path", path.size > 0 ? (const char *)path.data : "", path.size,
                     "kinds", names);
}

char *report_stream_in_full(const struct stream *stream, uint64_t since)
{
    const struct catalog *catalog = &stream->catalog;
    json_t *attributes = json_array();
    for (uint32_t number = 0; number < interner_count(&catalog->paths); number++) {
        struct bytes path = interner_get(&catalog->paths, number);
        unsigned kinds = catalog_kinds(catalog, number, since);
        /* Many readers of JSON refuse a NUL, and no filter can name one. */
        if (kinds != 0 && (path.size == 0 || memchr(path.data, '\0', path.size) == NULL)) {
            MUST(json_array_append_new(attributes, describe_attribute(path, kinds)) == 0);
        }
    }
    json_t *json = describe_stream(stream);
    if (stream->is_open) {
        map_report_add(stream, json, true);
    }
    set_count(json, "events_end", stream->log.committed.events_end);
    set(json, "attributes", attributes);
    set(json, "attributes_complete", json_boolean(!catalog->is_incomplete));
    return finish(json);
}

static json_t *name_or_null(const struct name *name)
{
    return name->text[0] == '\0' ? json_null() : json_string(name->text);
}

static json_t *describe_filters(const struct subscriber *subscriber)
{
    const struct stream *stream = subscriber->stream;
    const struct subscription *held = subscriptions_slots(stream->subscriptions);
    json_t *list = json_array();
    uint32_t slot;
    for (uint64_t id = subscriber->next_id >> 32 << 32;
         json_array_size(list) < FILTERS_LISTED_MAX &&
         subscriptions_list(stream->subscriptions, subscriber->id, id, &slot, 1) > 0;
         id = held[slot].id + 1) {
        struct bytes text = stream->filters.items[slot];
        if (held[slot].until == POSITION_NEVER) {
            MUST(json_array_append_new(
                     list, json_pack("{sI ss%}", "id", (json_int_t)held[slot].id, "text",
                                     text.size > 0 ? (const char *)text.data : "", text.size)) ==
                 0);
        }
    }
    return list;
}

char *report_subscriber(const struct subscriber *subscriber, uint64_t cursor,
                        const struct location *next, bool lists_filters)
{
    const struct stream *stream = subscriber->stream;
    uint64_t lag = stream->log.committed.events - next->events_before;
    uint64_t now_ms = stream->broker->now.unix_ms;
    json_t *json =
        json_pack("{ss ss so so}", "name", subscriber->name.text, "kind",
                  subscriber->is_group ? "group" : "plain", "key", name_or_null(&subscriber->key),
                  "lockstep", name_or_null(&subscriber->set));
    set_count(json, "connected", subscriber->holders.count);
    set_count(json, "filters", subscriptions_of(stream->subscriptions, subscriber->id).live);
    set_count(json, "cursor", cursor);
    set_count(json, "lag_events", lag);
    set(json, "lag_seconds", seconds_of(lag == 0 ? 0 : now_ms - MIN(next->unix_ms, now_ms)));
    if (lists_filters) {
        set(json, "filter_list", describe_filters(subscriber));
    }
    return finish(json);
}
