#include "client/cli/overview.h"

#include "client/cli/table.h"

static bool has_any(const json_t *rows, const char *key)
{
    bool has_one = false;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        has_one |= json_object_get(json_array_get(rows, i), key) != NULL;
    }
    return has_one;
}

void show_streams(struct buffer *out, json_t *answer)
{
    const char *keys[] = {"name",   "storage",    "state",       "events",
                          "bytes",  "publishers", "subscribers", "subscriptions",
                          "leader", "in_sync",    "replicas",    NULL};
    const json_t *streams = json_object_get(answer, "streams");
    if (!has_any(streams, "leader")) {
        keys[COUNT_OF(keys) - 4] = NULL;
    }
    table_write(out, streams, keys);
    for (size_t i = 0; i < json_array_size(streams); i++) {
        const char *name = NULL;
        const char *problem = NULL;
        if (json_unpack(json_array_get(streams, i), "{s:s, s:s}", "name", &name, "problem",
                        &problem) == 0) {
            buffer_print(out, "\n%s: %s\n", name, problem);
        }
    }
}

void show_nodes(struct buffer *out, json_t *answer)
{
    const char *keys[] = {"id",    "address", "roles",  "state", "filters", "events",
                          "units", "leads",   "copies", "name",  NULL};
    const json_t *nodes = json_object_get(answer, "nodes");
    if (!has_any(nodes, "name")) {
        keys[COUNT_OF(keys) - (json_array_size(nodes) < 2 ? 5 : 2)] = NULL;
    }
    table_write(out, nodes, keys);
}

void show_status(struct buffer *out, json_t *answer)
{
    buffer_append_text(out, "Nodes\n");
    show_nodes(out, answer);
    buffer_append_text(out, "\nStreams\n");
    show_streams(out, answer);
    buffer_append_text(out, "\nServer\n");
    json_t *facts = json_pack("{s:O*, s:O*, s:O*}", "version", json_object_get(answer, "version"),
                              "connections", json_object_get(answer, "connections"), "etcd",
                              json_object_get(answer, "etcd"));
    json_object_update(facts, json_object_get(answer, "limits"));
    table_write_members(out, facts);
    json_decref(facts);
}

/* Gives each its share of the events. */
static void add_loads(const json_t *rows)
{
    double total = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        total += json_number_value(json_object_get(json_array_get(rows, i), "events"));
    }
    for (size_t i = 0; i < json_array_size(rows) && total > 0; i++) {
        json_t *row = json_array_get(rows, i);
        double events = json_number_value(json_object_get(row, "events"));
        json_object_set_new(row, "load", json_sprintf("%.0f%%", 100 * events / total));
    }
}

void show_stream(struct buffer *out, json_t *answer)
{
    static const struct {
        const char *key;
        const char *title;
        const char *columns[5];
    } lists[] = {
        {"copies", "Copies", {"node", "state", "behind"}},
        {"matchers", "Matchers", {"node", "state", "events", "load"}},
        {"sequencers", "Sequencers", {"node"}},
        {"cubes", "Cubes", {"owners", "events", "load", "bounds"}},
        {"attributes", "Attributes", {"path", "kinds"}},
    };
    table_write_members(out, answer);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *rows = json_object_get(answer, lists[i].key);
        add_loads(rows);
        table_write_section(out, lists[i].title, rows, lists[i].columns);
    }
}
