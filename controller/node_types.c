#include "controller/node_types.h"

#include <ctype.h>
#include <stdio.h>

#define FIELD(name) offsetof(struct node_type, name)

static const struct parameter traits[] = {
    {"speed", PARAMETER_NUMBER, FIELD(speed), .least = 0.001, .most = 1000},
    {"price", PARAMETER_NUMBER, FIELD(hour_price), .least = 0, .most = 1e9},
    {"watts", PARAMETER_NUMBER, FIELD(watts), .least = 0, .most = 1e9},
    {"billing", PARAMETER_DURATION, FIELD(billing_s), .least = 0.001, .most = BILLING_S_MAX},
    {"billing-minimum", PARAMETER_DURATION, FIELD(billing_minimum_s), .most = BILLING_S_MAX},
    {"startup", PARAMETER_DURATION, FIELD(startup_s), .most = STARTUP_S_MAX},
    {0},
};

bool name_is_plain(const char *name, const char *marks, size_t bytes_max)
{
    size_t size = 0;
    while (name[size] != '\0' && isascii(name[size]) &&
           (isalnum(name[size]) || (size > 0 && strchr(marks, name[size]) != NULL))) {
        size++;
    }
    return name[size] == '\0' && size > 0 && size <= bytes_max;
}

size_t node_types_find(const struct node_type *types, size_t count, const char *name)
{
    size_t place = 0;
    while (place < count && strcmp(types[place].name, name) != 0) {
        place++;
    }
    return place;
}

static enum status parse_type(char *text, struct node_type *type, struct error *error)
{
    const char *name = strsep(&text, ":");
    if (!name_is_plain(name, "-_.", sizeof type->name - 1)) {
        return FAIL(error, STATUS_INVALID,
                    "'%s' is not a type's name; use up to %zu letters, digits, '-', '_' and '.', "
                    "as in small:price=0.02,large:speed=4:price=0.07",
                    name, sizeof type->name - 1);
    }
    snprintf(type->name, sizeof type->name, "%s", name);
    while (text != NULL) {
        if (parameters_assign(traits, strsep(&text, ":"), type, error) != STATUS_OK) {
            error_prefix(error, "%s: ", name);
            return STATUS_INVALID;
        }
    }
    return STATUS_OK;
}

enum status node_types_parse(const char *text, const struct node_type *usual,
                             struct node_type types[NODE_TYPES_MAX], size_t *count,
                             struct error *error)
{
    char copy[PARAMETER_TEXT_BYTES];
    snprintf(copy, sizeof copy, "%s", text[0] != '\0' ? text : "default");
    *count = 0;
    for (char *rest = copy; rest != NULL; ++*count) {
        if (*count == NODE_TYPES_MAX) {
            return FAIL(error, STATUS_INVALID, "there can be %d types", NODE_TYPES_MAX);
        }
        struct node_type *type = &types[*count];
        *type = *usual;
        type->speed = 1;
        if (parse_type(strsep(&rest, ","), type, error) != STATUS_OK) {
            return STATUS_INVALID;
        }
        if (node_types_find(types, *count, type->name) < *count) {
            return FAIL(error, STATUS_INVALID, "'%s' is named twice", type->name);
        }
    }
    for (size_t i = *count; i-- > 0;) {
        types[i].speed /= types[0].speed;
    }
    return STATUS_OK;
}
