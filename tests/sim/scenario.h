/* Runs a file of commands. The seed still decides every delay, and what each fault loses. */
#pragma once

#include "tests/sim/world.h"

/* A failure names the line that was being run. It finishes the world. */
void scenario_run(struct world *world, const char *text);
