/* The controller role. Every broker has one, and the one that etcd names is at work. Leaders report
 * to it, and it tells them when to cut their cubes again. It keeps nothing that matters. */
#pragma once

#include "proto/cluster/cluster.h"

struct controller;

struct controller *controller_new(struct cluster *cluster);
void controller_free(struct controller *controller);
struct core controller_core(struct controller *controller);
