#include "controller/parameter.h"

#include <math.h>
#include <stdio.h>

#include "proto/base/must.h"
#include "proto/base/number.h"
#include "proto/base/units.h"

const struct parameter *parameter_find(const struct parameter *table, const char *name)
{
    while (table->name != NULL && !setting_names_equal(table->name, name)) {
        table++;
    }
    return table->name != NULL ? table : NULL;
}

static struct bytes take_choice(const char **choices)
{
    struct bytes word = bytes_of(*choices, strcspn(*choices, "|"));
    *choices += word.size + ((*choices)[word.size] == '|');
    return word;
}

static enum status parse_choice(const char *choices, const char *text, double *value,
                                struct error *error)
{
    *value = 0;
    for (const char *rest = choices; *rest != '\0'; ++*value) {
        char word[64];
        struct bytes choice = take_choice(&rest);
        snprintf(word, sizeof word, "%.*s", BYTES_PRINT(choice));
        if (setting_names_equal(word, text)) {
            return STATUS_OK;
        }
    }
    return FAIL(error, STATUS_INVALID, "'%s' is not one of %s", text, choices);
}

static enum status parse_number(enum parameter_type type, const char *text, double *value,
                                struct error *error)
{
    if (type != PARAMETER_NUMBER) {
        uint64_t whole = 0;
        enum status status = type == PARAMETER_COUNT ? units_parse_count(text, &whole, error)
                                                     : units_parse_duration(text, &whole, error);
        *value = (double)whole / (type == PARAMETER_COUNT ? 1 : 1000);
        return status;
    }
    struct bytes digits = bytes_from_text(text);
    bool is_percentage = digits.size > 0 && digits.data[digits.size - 1] == '%';
    digits.size -= is_percentage;
    if (!number_parse_double(digits, value)) {
        return FAIL(error, STATUS_INVALID, "'%s' is not a number, such as 0.8 or 80%%", text);
    }
    *value /= is_percentage ? 100 : 1;
    return STATUS_OK;
}

static enum status parse_in_range(const struct parameter *parameter, const char *text,
                                  double *value, struct error *error)
{
    enum status status = parse_number(parameter->type, text, value, error);
    if (status != STATUS_OK || (*value >= parameter->least && *value <= parameter->most)) {
        return status;
    }
    const char *unit = parameter->type == PARAMETER_DURATION ? "s" : "";
    return FAIL(error, STATUS_INVALID, "'%s' is out of range; use %.12g%s to %.12g%s", text,
                parameter->least, unit, parameter->most, unit);
}

static bool is_whole(const struct parameter *parameter)
{
    return parameter->type == PARAMETER_COUNT || parameter->type == PARAMETER_CHOICE;
}

enum status parameter_set(const struct parameter *parameter, const char *text, void *values,
                          struct error *error)
{
    void *field = (char *)values + parameter->offset;
    if (parameter->type == PARAMETER_TEXT) {
        if (strlen(text) >= PARAMETER_TEXT_BYTES) {
            return FAIL(error, STATUS_INVALID, "it can have %d bytes", PARAMETER_TEXT_BYTES - 1);
        }
        snprintf(field, PARAMETER_TEXT_BYTES, "%s", text);
        return STATUS_OK;
    }
    double value;
    enum status status = parameter->type == PARAMETER_CHOICE
                             ? parse_choice(parameter->choices, text, &value, error)
                             : parse_in_range(parameter, text, &value, error);
    if (status == STATUS_OK && is_whole(parameter)) {
        *(uint32_t *)field = (uint32_t)value;
    } else if (status == STATUS_OK) {
        *(double *)field = value;
    }
    return status;
}

const struct parameter *parameter_of_pair(const struct parameter *table, const char *pair)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(pair, "="), pair);
    return parameter_find(table, name);
}

void parameters_list(const struct parameter *table, struct buffer *out)
{
    for (; table->name != NULL; table++) {
        buffer_print(out, "%s%s", out->size > 0 ? ", " : "", table->name);
    }
}

static enum status refuse_name(const struct parameter *table, struct bytes name,
                               struct error *error)
{
    struct buffer names = {0};
    parameters_list(table, &names);
    error_set(error, STATUS_INVALID, "'%.*s' is not a setting; %s%s", BYTES_PRINT(name),
              names.size > 0 ? "use one of " : "there are none", buffer_text(&names));
    buffer_release(&names);
    return STATUS_INVALID;
}

enum status parameters_assign(const struct parameter *table, const char *pair, void *values,
                              struct error *error)
{
    const char *equals = strchr(pair, '=');
    if (equals == NULL) {
        return FAIL(error, STATUS_INVALID, "'%s' is not of the form NAME=VALUE", pair);
    }
    const struct parameter *parameter = parameter_of_pair(table, pair);
    if (parameter == NULL) {
        return refuse_name(table, bytes_of(pair, (size_t)(equals - pair)), error);
    }
    enum status status = parameter_set(parameter, equals + 1, values, error);
    if (status != STATUS_OK) {
        error_prefix(error, "%s: ", parameter->name);
    }
    return status;
}

void parameters_reset(const struct parameter *table, void *values)
{
    for (; table->name != NULL; table++) {
        MUST(parameter_set(table, table->initial, values, NULL) == STATUS_OK);
    }
}

void parameter_write(const struct parameter *parameter, const void *values, struct buffer *out)
{
    const void *field = (const char *)values + parameter->offset;
    const char *choices = parameter->choices;
    switch (parameter->type) {
    case PARAMETER_TEXT:
        buffer_append_text(out, field);
        break;
    case PARAMETER_CHOICE:
        for (uint32_t skipped = 0; skipped < *(const uint32_t *)field; skipped++) {
            take_choice(&choices);
        }
        buffer_append(out, take_choice(&choices));
        break;
    case PARAMETER_COUNT:
        number_write_integer(out, *(const uint32_t *)field);
        break;
    default:
        buffer_print(out, "%.12g%s", *(const double *)field,
                     parameter->type == PARAMETER_DURATION ? "s" : "");
    }
}
