#include "bench/elastic/roll.h"

#include "controller/node_types.h"
#include "proto/base/must.h"

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static const struct node_type *type_of(const struct roll *roll, const json_t *node)
{
    const struct tuning *tuning = &roll->outcome->contender->tuning;
    size_t type = node_types_find(tuning->types, tuning->type_count, text_at(node, "type"));
    return &tuning->types[type < tuning->type_count ? type : 0];
}

static void count_node(struct roll *roll, const json_t *node)
{
    const char *state = text_at(node, "state");
    bool is_counted = strcmp(state, "serving") == 0; /* In the layer's own figure. */
    bool serves = is_counted || (strcmp(state, "quarantined") == 0 &&
                                 roll->outcome->contender->tuning.quarantined == QUARANTINED_SERVE);
    struct headcount *nodes = &roll->nodes;
    double speed = type_of(roll, node)->speed;
    nodes->serving += serves && !is_counted;
    nodes->running += !is_counted;
    nodes->starting += strcmp(state, "starting") == 0;
    nodes->serving_speed += (serves ? speed : 0) - is_counted;
    nodes->running_speed += speed - is_counted;
}

/* Returns how many are not among those that are `left`. */
static uint32_t end_rentals(struct roll *roll, const json_t *left, double now_s)
{
    uint32_t count = 0;
    const char *name;
    json_t *node;
    json_object_foreach(roll->rented, name, node)
    {
        if (json_object_get(left, name) == NULL) {
            outcome_add_rental(roll->outcome, type_of(roll, node),
                               now_s - number_at(node, "since"));
            count++;
        }
    }
    json_decref(roll->rented);
    return count;
}

void roll_call(struct roll *roll, double now_s, struct second *second)
{
    json_t *scaling = caller_ask(roll->caller, "scaling", NULL, NULL);
    const json_t *layer =
        json_array_get(json_object_get(scaling, "layers"), roll->outcome->options->layer);
    uint32_t serving = (uint32_t)number_at(layer, "serving");
    roll->nodes = (struct headcount){serving, 0, serving, serving, serving};
    roll->utilisation = number_at(layer, "utilisation");

    json_t *rented = must_have(json_object());
    size_t place;
    json_t *node;
    json_array_foreach(json_object_get(scaling, "nodes"), place, node)
    {
        if (strcmp(text_at(node, "layer"), text_at(layer, "layer")) != 0) {
            continue;
        }
        count_node(roll, node);
        const json_t *known = json_object_get(roll->rented, text_at(node, "name"));
        second->started += known == NULL && roll->rented != NULL;
        json_object_set_new(node, "since",
                            json_real(known != NULL ? number_at(known, "since") : now_s));
        json_object_set(rented, text_at(node, "name"), node);
    }
    second->stopped += end_rentals(roll, rented, now_s);
    roll->rented = rented;
    json_decref(scaling);
}

void roll_close(struct roll *roll, double now_s)
{
    end_rentals(roll, NULL, now_s);
}
