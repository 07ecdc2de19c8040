/* Makes an event of a table's row, and warns of rows that may not be data. */
#pragma once

#include "proto/formats/csv_table.h"

/* Gives the row's event, or rejects it. */
MUST_USE enum status csv_event_from_row(struct csv_table *table, const struct csv_row *row,
                                        uint64_t line);
