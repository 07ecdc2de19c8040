/* The commands that drive a world, one to a line. A scenario is a file of them, and a seed makes
 * them up. docs/simulator.md gives the language. */
#pragma once

#include "tests/sim/world.h"

/* Notes the line in the history, and carries it out. A mistake in it fails the run. */
PRINTF_LIKE(2) void command_run(struct world *world, const char *format, ...);

/* The rest is for the files that carry out commands. */

struct command {
    struct world *world;
    char *rest;
    const struct process *awaited; /* The command ends when this one's call returns. */
};

struct verb {
    const char *name;
    void (*run)(struct command *command);
};

/* Each ends with a NULL name. */
extern const struct verb client_verbs[];
extern const struct verb fault_verbs[];
extern const struct verb cluster_verbs[];
extern const struct verb cloud_verbs[];

void command_expect(struct command *command);

#define COMMAND_REFUSE(command, ...) stage_fail(&(command)->world->stage, "[scenario] " __VA_ARGS__)

uint64_t command_parse_count(struct command *command, const char *word);
uint64_t command_parse_size(struct command *command, const char *word);
uint64_t command_parse_duration(struct command *command, const char *word);

/* "7" or "1-100". Changes `word`. */
void command_parse_range(struct command *command, char *word, uint64_t *first, uint64_t *last);

/* The process with that label. NULL fails the run. */
struct process *command_find(struct command *command, const char *label);

/* The same, of the next word, and the process must not have ended. */
struct process *command_take_process(struct command *command);

uint64_t command_take_duration(struct command *command);

/* A bit for each node that the next word stands for. Where that is a duration, it is every node. */
unsigned command_take_nodes(struct command *command);

#define FOR_EACH_NODE(name, world, bits)                                                           \
    for (struct node *const *at = (world)->nodes, *(name);                                         \
         at < (world)->nodes + (world)->node_count; at++)                                          \
        if (((bits) >> (at - (world)->nodes) & 1) != 0 && ((name) = *at) != NULL)

/* Tells the checker of a fault. The label "-" is that of any node. */
void command_declare(struct command *command, const char *label, const char *kind,
                     uint64_t duration_ms);
void command_extend(const struct command *command, uint64_t *until_ms, uint64_t duration_ms);
