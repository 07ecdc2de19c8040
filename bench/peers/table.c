#include "bench/peers/table.h"

#include <stdio.h>

#include "bench/peers/cell.h"
#include "proto/base/units.h"

void table_print_preface(const json_t *report)
{
    const json_t *machine = json_object_get(report, "machine");
    printf("%s, %.0f cores, %s, %s. A sync takes %.0f us, and the load was %.2f.\n",
           text_at(machine, "processor"), number_at(machine, "cores"),
           units_size((uint64_t)number_at(machine, "memory_bytes")).text,
           text_at(machine, "kernel"), number_at(machine, "sync_us"),
           number_at(machine, "load_before"));
    printf("Runs: %.0f of %g s each, in turns. A figure is their median (lowest to highest).\n"
           "Seula's lead is taken within each round. Below 1x, the other system is better.\n\n",
           number_at(report, "runs"), number_at(report, "duration_s"));
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(report, "systems"), name, value)
    {
        printf("%s %s\n  Set-up: %s.\n  Acknowledgement: %s.\n", name, text_at(value, "version"),
               text_at(value, "setup"), text_at(value, "acknowledgement"));
    }
    json_object_foreach(json_object_get(report, "skipped"), name, value)
    {
        printf("Skipped %s: %s.\n", name, json_string_value(value));
    }
    fflush(stdout);
}

static void print_measure(const json_t *measure)
{
    printf("  %s\n", text_at(measure, "title"));
    const char *name;
    json_t *system;
    json_object_foreach(json_object_get(measure, "systems"), name, system)
    {
        const json_t *lead = json_object_get(system, "lead");
        printf("    %-17s %7s  %-*s", name, short_number(number_at(system, "median")).text,
               lead != NULL ? 20 : 0, span_of(system).text);
        if (lead != NULL) {
            printf("lead %6sx  %s", short_number(number_at(lead, "median")).text,
                   span_of(lead).text);
        }
        putchar('\n');
    }
}

void table_print_row(const json_t *row)
{
    printf("\n%s: %s\n", text_at(row, "name"), text_at(row, "title"));
    size_t place;
    json_t *value;
    json_array_foreach(json_object_get(row, "measures"), place, value)
    {
        print_measure(value);
    }
    const char *name;
    size_t count = 0;
    json_object_foreach(json_object_get(row, "windows"), name, value)
    {
        printf("%s %s %.0f", count++ == 0 ? "  Events in flight, at most:" : ",", name,
               json_number_value(value));
    }
    fputs(count > 0 ? "\n" : "", stdout);
    json_object_foreach(json_object_get(row, "failures"), name, value)
    {
        printf("  FAILED %s: %s\n", name, json_string_value(value));
    }
    fflush(stdout);
}
