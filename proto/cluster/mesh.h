/* What the files of this folder share. Nothing outside it includes this. */
#pragma once

#include "proto/cluster/cluster.h"

enum status mesh_accept(void *core, struct link *link, const struct message *message,
                        struct error *error);

/* Each returns when to call it again. */
uint64_t mesh_step(struct cluster *cluster);
uint64_t registry_step(struct cluster *cluster);
