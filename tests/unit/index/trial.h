/* An index on every kernel that this processor has, beside the plain evaluation that each must
 * equal. Any difference fails the test, and names the filter and the event. */
#pragma once

#include "matcher/index/index.h"
#include "proto/base/random.h"
#include "proto/event/batch.h"
#include "proto/event/builder.h"
#include "tests/unit/testing.h"

#define PICK(random, array) (array)[random_below((random), COUNT_OF(array))]

struct trial {
    struct random random;
    struct index *indexes[2];
    size_t index_count;
    ARRAY(struct filter *) filters; /* By id. NULL where it has been removed. */
    ARRAY(uint32_t) free_ids;
    size_t live_count;
    bool stages; /* New filters are loaded in bulk, a step of which is taken now and then. */
    struct event_builder *builder;
    struct buffer text; /* For the test to write a filter or an event in. */
    struct batch_writer batch;
    size_t matches_so_far; /* In events that had to be checked early, as the batch was full. */
};

struct trial *trial_new(uint64_t seed);

/* It first removes every filter, and checks that the indexes are as small as new ones. */
void trial_free(struct trial *trial);

/* Inserts the filter in `text`, which it clears, and returns its id. Ids are used again. */
uint32_t trial_insert(struct trial *trial);
uint32_t trial_insert_text(struct trial *trial, const char *text);

void trial_remove(struct trial *trial, uint32_t id);
void trial_remove_any(struct trial *trial, size_t count);

/* Adds the event in `builder`, or the JSON in `text`, to the next batch. */
void trial_add_built(struct trial *trial);
void trial_add_json(struct trial *trial);

/* Matches the batch, checks it, and returns how many matches it had. */
size_t trial_check(struct trial *trial);
size_t trial_check_json(struct trial *trial, const char *json);
