/* Reads a table line by line: what comes before it, a sample that settles its layout, and then its
 * rows, starting again from the header. */
#pragma once

#include "proto/formats/intake.h"

struct csv_reader;

/* `usual_delimiter` holds if the text shows no other. NULL when out of memory. */
struct csv_reader *csv_reader_new(struct intake *intake, char usual_delimiter);
void csv_reader_free(struct csv_reader *reader);

MUST_USE enum status csv_reader_push(struct csv_reader *reader, struct bytes text);
MUST_USE enum status csv_reader_finish(struct csv_reader *reader);
