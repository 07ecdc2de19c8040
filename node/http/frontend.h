/* HTTP, on a thread and a loop of its own, so that parsing, TLS and slow readers never hold up the
 * roles. To the cluster it is one more client, with the node key: it checks its callers' rights
 * itself.
 *
 *     listener --> call --> screen --> endpoint --> uplink --> the node's port, and other nodes
 *
 * These functions are for the node's own thread. Each accepts a NULL frontend. */
#pragma once

#include "node/access/rules.h"
#include "node/settings.h"
#include "proto/socket/dealer.h"

struct frontend;

/* The node's port must be open. `keys` and `rules` are NULL without keys, and the settings are
 * borrowed. It leaves `*frontend` alone if this node serves no HTTP. */
MUST_USE enum status frontend_open(const struct settings *settings, const struct curve_keys *keys,
                                   const struct rules *rules, struct frontend **frontend,
                                   struct error *error);

/* Finds the faults in the settings, the certificate and its key that opening would. It binds
 * nothing. */
MUST_USE enum status frontend_check(const struct settings *settings, struct error *error);

/* Gives the calls that are under way a moment to end. */
void frontend_close(struct frontend *frontend);

/* `obstacle` is NULL for a node that is ready, or else a constant that says why it is not. */
void frontend_set_readiness(struct frontend *frontend, const char *obstacle);

/* Takes a copy. */
void frontend_set_rules(struct frontend *frontend, const struct rules *rules);
