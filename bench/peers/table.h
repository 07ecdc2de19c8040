/* The parts of a report, as text on stdout. */
#pragma once

#include <jansson.h>

void table_print_preface(const json_t *report);
void table_print_row(const json_t *row);
