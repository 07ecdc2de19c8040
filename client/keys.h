/* Reads keys from the files that `seula keygen` writes, which are czmq's certificates. */
#pragma once

#include "proto/socket/dealer.h"

/* Sets our own pair from the secret file. */
MUST_USE enum status keys_read_own(struct curve_keys *keys, const char *path, struct error *error);

/* `given` is a file, or the key itself. */
MUST_USE enum status keys_read_server(struct curve_keys *keys, const char *given,
                                      struct error *error);

/* Fails unless it has both or neither. */
MUST_USE enum status keys_check(const struct curve_keys *keys, struct error *error);
