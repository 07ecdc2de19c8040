/* Events in their wire form, to be played any number of times. */
#pragma once

#include "matcher/index/index.h"
#include "proto/event/batch.h"
#include "proto/formats/reader.h"

/* A zeroed one is empty. */
struct tape {
    struct batch_writer writer;
    struct buffer batches; /* Each after its size. */
    size_t count;
};

void tape_release(struct tape *tape);
void tape_add(struct tape *tape, const struct event *event);

/* Call it after the last tape_add. */
void tape_finish(struct tape *tape);

/* Fills and finishes it from FOLDER/events.jsonl, which must have an event. */
MUST_USE enum status tape_read(struct tape *tape, const char *folder, struct error *error);

/* The same from the file that `options` names, in any format. Warnings go to stderr. */
MUST_USE enum status tape_read_file(struct tape *tape, const struct reader_options *options,
                                    struct error *error);

/* This thread's CPU seconds for the best of three passes through the index. `*matches` takes the
 * pairs of an event and a filter that match in one. */
double tape_time(const struct tape *tape, struct index *index, uint64_t *matches);

double thread_seconds(void);

/* Set `tape` and zero the rest. End with player_release. */
struct player {
    const struct tape *tape;
    struct cursor batches;
    struct bytes events;
    struct names names;
};

/* The first event follows the last. Each is valid until the next call. */
struct event player_next(struct player *player);
void player_release(struct player *player);
