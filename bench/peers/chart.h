/* A report as bar charts. */
#pragma once

#include <jansson.h>

#include "proto/base/status.h"

/* Writes ROW.svg for each row, and leads.svg with Seula's lead in each row's first measure. */
MUST_USE enum status chart_save(const json_t *report, const char *folder, struct error *error);
