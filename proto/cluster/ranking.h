/* Keeps the best few of what it is offered. With scores that hash a stream and a node together,
 * this is rendezvous hashing: every node reaches the same choice with no word to the others, and a
 * node that comes or goes changes only the choices that it is in. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    RANKING_MAX = 64
};

struct ranked {
    uint64_t id;
    bool is_preferred; /* It beats any that is not. */
    uint64_t score;
};

/* Zero it, and set `count_max`. */
struct ranking {
    size_t count_max;
    size_t count;
    struct ranked best[RANKING_MAX + 1]; /* The very best first. */
};

void ranking_offer(struct ranking *ranking, uint64_t id, bool is_preferred, uint64_t score);

/* `count` if it is not among them. */
size_t ranking_find(const struct ranking *ranking, uint64_t id);
