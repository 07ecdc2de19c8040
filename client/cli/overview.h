/* The server's answers about nodes and streams, as text. Each has the shape of an inquiry's show.
 */
#pragma once

#include <jansson.h>

#include "proto/base/buffer.h"

void show_status(struct buffer *out, json_t *answer);
void show_nodes(struct buffer *out, json_t *answer);
void show_streams(struct buffer *out, json_t *answer);
void show_stream(struct buffer *out, json_t *answer);
