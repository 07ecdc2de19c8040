/* The options of `seula-bench peers`, and the rows and systems that they pick. */
#pragma once

#include "bench/common/flag.h"
#include "bench/peers/contest.h"

struct choice {
    struct terms terms;
    const char *rows; /* Names with commas between, or NULL for all. */
    const char *systems;
    uint64_t filters; /* 0 leaves each row its own. */
    uint64_t streams;
    bool wants_json;
    const char *folder;
};

MUST_USE enum status choice_parse(struct choice *choice, int count, char **arguments,
                                  struct error *error);
void choice_describe(struct buffer *out);

/* The row as it was asked for. It has no contender if it was not. */
struct row choice_apply(const struct choice *choice, const struct row *row);
