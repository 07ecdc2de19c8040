#include "broker/census.h"

#include "broker/report.h"
#include "broker/request.h"
#include "proto/base/must.h"

enum {
    CENSUSES_MAX = 32
};

struct census {
    struct broker *broker;
    struct link *link; /* NULL if the client has gone. */
    bool has_nodes;
    size_t awaited;
    json_t *nodes;   /* By id. */
    json_t *streams; /* By name. */
    struct roster_place place;
};

static void census_free(struct census *census)
{
    roster_leave(&census->broker->censuses, &census->place);
    json_decref(census->nodes);
    json_decref(census->streams);
    free(census);
}

void censuses_free(struct broker *broker)
{
    while (broker->censuses.count > 0) {
        census_free(roster_take(&broker->censuses));
    }
}

static void put(json_t *object, const char *field, json_t *member)
{
    const char *key = json_string_value(json_object_get(member, field));
    MUST(key == NULL || json_object_set(object, key, member) == 0);
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct census *census = owner;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_ANSWER) {
        return link_refuse(message, error);
    }
    struct bytes text = bytes_from_wire(message->envelope->answer->json);
    json_t *part = json_loadb((const char *)text.data, text.size, 0, NULL);
    put(census->nodes, "id", json_object_get(part, "node"));
    const json_t *streams = json_object_get(part, "streams");
    for (size_t i = 0; i < json_array_size(streams); i++) {
        put(census->streams, "name", json_array_get(streams, i));
    }
    json_decref(part);
    return STATUS_OK;
}

static int compare_members(const void *left, const void *right, void *field)
{
    const char *one = json_string_value(json_object_get(*(json_t *const *)left, field));
    const char *other = json_string_value(json_object_get(*(json_t *const *)right, field));
    return strcmp(one != NULL ? one : "", other != NULL ? other : "");
}

static bool may_see(const struct census *census, const char *stream)
{
    return guard_permits_any(&census->broker->cluster->config.guard, link_peer(census->link),
                             RIGHTS_OF_CLIENTS, bytes_from_text(stream));
}

static json_t *list_by(const struct census *census, json_t *object, const char *field)
{
    ARRAY(json_t *) members = {0};
    const char *key;
    json_t *member;
    json_object_foreach(object, key, member)
    {
        MUST((object == census->streams && !may_see(census, key)) || ARRAY_PUSH(&members, member));
    }
    if (members.count > 0) {
        qsort_r(members.items, members.count, sizeof(json_t *), compare_members, (void *)field);
    }
    json_t *list = json_array();
    for (size_t i = 0; i < members.count; i++) {
        MUST(json_array_append(list, members.items[i]) == 0);
    }
    ARRAY_RELEASE(&members);
    return list;
}

static void part_ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct census *census = owner;
    if (--census->awaited > 0) {
        return;
    }
    if (census->link != NULL) {
        json_t *nodes = census->has_nodes ? list_by(census, census->nodes, "address") : NULL;
        request_answer(census->link, report_census(census->broker, nodes,
                                                   list_by(census, census->streams, "name")));
    }
    census_free(census);
}

static void client_ended(void *owner, const struct error *reason)
{
    (void)reason;
    ((struct census *)owner)->link = NULL;
}

static void presume(json_t *object, const char *field, json_t *member)
{
    put(object, field, member);
    json_decref(member);
}

/* What etcd has of each stands until a node says better. */
enum status census_begin(struct broker *broker, struct link *link, bool has_nodes,
                         struct error *error)
{
    static const struct link_handler client = {link_receive_nothing, NULL, client_ended};
    static const struct link_handler part = {receive, NULL, part_ended};
    const struct cluster *cluster = broker->cluster;
    if (broker->censuses.count >= CENSUSES_MAX) {
        return FAIL(error, STATUS_UNAVAILABLE, "%d requests for status are under way already",
                    CENSUSES_MAX);
    }
    struct census *census = must_allocate(sizeof *census);
    *census = (struct census){.broker = broker,
                              .link = link,
                              .has_nodes = has_nodes,
                              .nodes = json_object(),
                              .streams = json_object()};
    roster_join(&broker->censuses, &census->place, census);
    link_adopt(link, &client, census, 0);

    size_t place = 0;
    for (const struct charter *charter; (charter = map_next(&cluster->charters, &place)) != NULL;) {
        presume(census->streams, "name", report_unled_stream(charter));
    }
    for (size_t i = 0; i < cluster->sites.count; i++) {
        struct site *site = cluster->sites.items[i];
        presume(census->nodes, "id", report_site(site));
        if (site->is_alive) {
            census->awaited++;
            site_open(site, broker->links, ROLE_BROKER,
                      ENVELOPE(REQUEST, Request, request,
                               .command = bytes_to_wire(bytes_from_text(CENSUS_COMMAND))),
                      &part, census, 0);
        }
    }
    return STATUS_OK;
}
