#include "bench/workload/tape.h"

#include <math.h>
#include <time.h>

#include "bench/common/file.h"
#include "proto/base/must.h"

enum {
    PASSES = 3
};

void tape_release(struct tape *tape)
{
    buffer_release(&tape->batches);
    batch_writer_release(&tape->writer);
}

void tape_finish(struct tape *tape)
{
    if (tape->writer.count == 0) {
        return;
    }
    struct buffer batch = {0};
    batch_writer_take(&tape->writer, &batch);
    buffer_append_sized(&tape->batches, buffer_bytes(&batch));
    MUST(!batch.failed && !tape->batches.failed);
    buffer_release(&batch);
}

void tape_add(struct tape *tape, const struct event *event)
{
    if (batch_writer_add(&tape->writer, event) != STATUS_OK) {
        tape_finish(tape);
        MUST(batch_writer_add(&tape->writer, event) == STATUS_OK);
    }
    tape->count++;
}

static enum status take_event(void *tape, const struct event *event, uint64_t line,
                              struct error *error)
{
    (void)line;
    (void)error;
    tape_add(tape, event);
    return STATUS_OK;
}

static void warn(void *tape, const char *message)
{
    (void)tape;
    fprintf(stderr, "seula-bench: %s\n", message);
}

struct recording {
    struct tape *tape;
    struct reader_options options;
};

static enum status take_events(void *context, const char *path, struct bytes text,
                               struct error *error)
{
    struct recording *recording = context;
    struct tape *tape = recording->tape;
    struct reader_options options = recording->options;
    options.name = path;
    struct reader_sink sink = {tape, take_event, warn, warn};
    struct reader *reader;
    enum status status = reader_new(&options, &LIMITS_DEFAULT, &sink, &reader, error);
    if (status == STATUS_OK) {
        status = reader_push(reader, text, error);
    }
    if (status == STATUS_OK) {
        status = reader_finish(reader, error);
    }
    reader_free(reader);
    tape_finish(tape);
    return status == STATUS_OK && tape->count == 0
               ? FAIL(error, STATUS_INVALID, "%s has no events", path)
               : status;
}

enum status tape_read(struct tape *tape, const char *folder, struct error *error)
{
    return file_read(folder, "events.jsonl", take_events,
                     &(struct recording){tape, {.format = FORMAT_JSONL}}, error);
}

enum status tape_read_file(struct tape *tape, const struct reader_options *options,
                           struct error *error)
{
    return file_read(NULL, options->name, take_events, &(struct recording){tape, *options}, error);
}

double thread_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static uint64_t match_all(const struct tape *tape, struct index *index, struct names *names,
                          struct index_matches *matches)
{
    uint64_t total = 0;
    for (struct cursor cursor = cursor_over(buffer_bytes(&tape->batches)); cursor.rest.size > 0;) {
        struct batch batch = batch_open(cursor_sized(&cursor));
        MUST(names_load(names, batch.names, NULL) == STATUS_OK);
        while (batch.events.size > 0) {
            struct event events[INDEX_BATCH_MAX];
            size_t count = 0;
            while (count < INDEX_BATCH_MAX && batch.events.size > 0) {
                events[count++] = event_take(&batch.events, names);
            }
            index_match(index, events, count, matches);
            total += matches->starts[count];
        }
    }
    return total;
}

double tape_time(const struct tape *tape, struct index *index, uint64_t *matches)
{
    struct names names = {0};
    struct index_matches found = {0};
    double best_s = INFINITY;
    for (int pass = 0; pass < PASSES; pass++) {
        double start_s = thread_seconds();
        *matches = match_all(tape, index, &names, &found);
        best_s = fmin(best_s, thread_seconds() - start_s);
    }
    names_release(&names);
    ARRAY_RELEASE(&found.ids);
    return best_s;
}

struct event player_next(struct player *player)
{
    if (player->events.size == 0) {
        if (player->batches.rest.size == 0) {
            player->batches = cursor_over(buffer_bytes(&player->tape->batches));
        }
        struct batch batch = batch_open(cursor_sized(&player->batches));
        MUST(names_load(&player->names, batch.names, NULL) == STATUS_OK);
        player->events = batch.events;
    }
    return event_take(&player->events, &player->names);
}

void player_release(struct player *player)
{
    names_release(&player->names);
}
