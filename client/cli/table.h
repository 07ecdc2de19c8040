/* The server's JSON answers as aligned text, for people. */
#pragma once

#include <jansson.h>

#include "proto/base/buffer.h"

/* Appends a heading, and a line for each object in `rows`. `keys` names the columns, and ends with
 * NULL. A key with "bytes" in it is written with units. */
void table_write(struct buffer *out, const json_t *rows, const char *const *keys);

/* The same, after an empty line and a title. It appends nothing if there are no rows. */
void table_write_section(struct buffer *out, const char *title, const json_t *rows,
                         const char *const *keys);

/* Appends a line for each member of `object` that is not a list: its key, and its value. */
void table_write_members(struct buffer *out, json_t *object);
