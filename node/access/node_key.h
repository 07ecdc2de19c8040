/* The pair of keys that all nodes of a cluster share. */
#pragma once

#include "proto/socket/dealer.h"

/* From a secret file in zcert's format. A node is its own kind of server, so all three are set. */
MUST_USE enum status node_key_read(const char *path, struct curve_keys *keys, struct error *error);
