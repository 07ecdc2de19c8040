/* Finds the events in a stream of JSON, and hands each one's text to the parser.
 *
 * Following only strings and brackets is enough to find where an object ends. That keeps one event
 * in memory at a time, and lets reading go on after a bad one, which yajl alone cannot. */
#pragma once

#include "proto/formats/intake.h"

struct json_reader;

/* `one_a_line` says that JSON Lines is expected. NULL when out of memory. */
struct json_reader *json_reader_new(struct intake *intake, bool one_a_line);
void json_reader_free(struct json_reader *reader);

MUST_USE enum status json_reader_push(struct json_reader *reader, struct bytes text);
MUST_USE enum status json_reader_finish(struct json_reader *reader);
