/* The clients' calls that a seed makes up. None is awaited, so they race with what follows. */
#include "tests/sim/improviser.h"

#define EVERYTHING "n >= 0"
#define PUBLISHED_BYTES_MAX (12 * MIB)

enum {
    CLIENTS_MAX = 12
};

/* A stopped process makes no calls. */
static bool can_act(const struct process *process)
{
    return process->is_alive && process->endpoint.stalled_until_ms <= process->stage->now_ms;
}

static bool is_writer(struct process *process)
{
    return process->is_alive && writer_of(process) != NULL;
}

static bool is_witness(struct process *process)
{
    return process->is_alive && process->label.text[0] == 'w';
}

static bool is_free(struct process *process)
{
    return can_act(process) && !process_is_waiting(process) && !is_witness(process);
}

static bool can_close(struct process *process)
{
    return is_free(process) || (can_act(process) && is_writer(process));
}

static bool can_change(struct process *process)
{
    return is_free(process) && reader_of(process) && !reader_of(process)->options.start.is_group;
}

static bool can_commit(struct process *process)
{
    return is_free(process) && reader_of(process) &&
           reader_of(process)->options.start.name.text[0] != '\0';
}

static bool can_pause(struct process *process)
{
    return process->is_alive && reader_of(process) && reader_of(process)->options.is_slow;
}

static bool has_bookmark(struct process *process)
{
    return reader_of(process) && reader_of(process)->is_open;
}

static bool has_room(const struct improviser *improviser)
{
    size_t count = 0;
    for (size_t i = 0; i < improviser->world->processes.count; i++) {
        count += improviser->world->processes.items[i]->is_alive;
    }
    return count < CLIENTS_MAX;
}

static void print_filter(struct stage *stage, struct buffer *text)
{
    static const char *const openings[] = {
        "v < ",
        "v = ",
        "v >= ",
        "k = 1 OR v = ",
        "k <> 2 AND v > ",
        "word LIKE 'a%' OR h < ",
        "h BETWEEN 5 AND 7",
        "k IS NULL OR v = ",
        "word IN ('fir', 'birch') AND v <> ",
    };
    buffer_append_text(text, STAGE_PICK(stage, openings));
    buffer_print(text, "%" PRIu64, stage_between(stage, 0, 9));
}

static void print_filters(struct improviser *improviser, struct buffer *text)
{
    struct stage *stage = improviser->stage;
    print_filter(stage, text);
    for (uint64_t more = stage_up_to(stage, 3); more > 0; more--) {
        buffer_append_text(text, "; ");
        print_filter(stage, text);
    }
    bool is_crowd = improviser->has_crowds && stage_one_in(stage, 8);
    for (size_t i = 0; i < CHUNK_FILTERS_MAX && is_crowd; i++) {
        buffer_print(text, "; n = %zu", 7 * i);
    }
}

static void print_habits(struct improviser *improviser, struct buffer *text)
{
    struct stage *stage = improviser->stage;
    const struct process *marker = improviser_pick(improviser, has_bookmark);
    if (marker != NULL && stage_one_in(stage, 4)) {
        buffer_print(text, " from=%s", marker->label.text);
    } else if (stage_one_in(stage, 3)) {
        buffer_append_text(text, stage_one_in(stage, 4) ? " from=0" : " from=start");
    }
    if (stage_one_in(stage, 3)) {
        buffer_print(text, " work=%" PRIu64 "ms", stage_up_to(stage, 200));
    }
    if (stage_one_in(stage, 6)) {
        buffer_print(text, " skips=%" PRIu64, stage_between(stage, 5, 40));
    }
}

/* Takes the text, which holds its kind. With `usual` filters, it has those more often than not. */
static void subscribe(struct improviser *improviser, struct buffer text, const char *usual)
{
    struct stage *stage = improviser->stage;
    print_habits(improviser, &text);
    if (usual != NULL && stage_one_in(stage, 10)) {
        buffer_append_text(&text, " keep");
    }
    if (usual != NULL && !stage_one_in(stage, 4)) {
        buffer_print(&text, " where %s", usual);
    } else if (!stage_one_in(stage, 8)) {
        buffer_append_text(&text, " where ");
        print_filters(improviser, &text);
    }
    if (has_room(improviser)) {
        command_run(improviser->world, "subscriber s%zu%s &", improviser->world->processes.count,
                    buffer_text(&text));
    }
    buffer_release(&text);
}

static void open_unnamed(struct improviser *improviser)
{
    subscribe(improviser, (struct buffer){0}, NULL);
}

static void open_named(struct improviser *improviser)
{
    struct buffer text = {0};
    buffer_print(&text, " name=a%" PRIu64, stage_between(improviser->stage, 1, 2));
    subscribe(improviser, text, "v < 5; k = 0");
}

static void join_group(struct improviser *improviser)
{
    struct buffer text = {0};
    buffer_append_text(&text, stage_one_in(improviser->stage, 4) ? " name=loose group"
                                                                 : " name=keyed group key=k");
    subscribe(improviser, text, "v > 2; h < 20");
}

/* Now and then a name moves into the set, or out of it. */
static void join_set(struct improviser *improviser)
{
    struct stage *stage = improviser->stage;
    struct buffer text = {0};
    buffer_print(&text, " lockstep=%s", stage_one_in(stage, 8) ? "other" : "set");
    bool is_named = stage_one_in(stage, 2);
    if (is_named) {
        buffer_print(&text, " name=a%" PRIu64, stage_between(stage, 2, 5));
    }
    subscribe(improviser, text, is_named ? "v < 5; k = 0" : NULL);
}

static void open_publisher(struct improviser *improviser)
{
    if (has_room(improviser) || improviser_pick(improviser, is_writer) == NULL) {
        command_run(improviser->world, "publisher p%zu%s &", improviser->world->processes.count,
                    stage_one_in(improviser->stage, 3) ? " id=n" : "");
    }
}

/* Some numbers are published again, which a publisher with ids must not store twice. */
static void publish(struct improviser *improviser)
{
    struct stage *stage = improviser->stage;
    const struct process *process = improviser_pick(improviser, is_writer);
    uint64_t first = improviser->next_n;
    first -= stage_one_in(stage, 4) ? stage_up_to(stage, first - 1) : 0;
    uint64_t last = first + stage_up_to(stage, 30);
    uint64_t size = stage_between(stage, 0, improviser->payload_bytes);
    uint64_t every_ms = stage_one_in(stage, 2) ? 0 : stage_up_to(stage, 100);
    size = improviser->published_bytes > PUBLISHED_BYTES_MAX ? 0 : size;
    improviser->published_bytes += size * (last - first + 1);
    improviser->next_n = MAX(improviser->next_n, last + 1);
    if (process != NULL) {
        command_run(improviser->world,
                    "publish %s %" PRIu64 "-%" PRIu64 " size=%" PRIu64 " every=%" PRIu64 "ms &",
                    process->label.text, first, last, size, every_ms);
    }
}

static void change(struct improviser *improviser)
{
    struct stage *stage = improviser->stage;
    struct process *process = improviser_pick(improviser, can_change);
    if (process == NULL) {
        return;
    }
    const struct reader *reader = reader_of(process);
    if (reader->ids.count > 0 && stage_one_in(stage, 3)) {
        command_run(improviser->world, "remove %s %" PRIu64 " &", process->label.text,
                    reader->ids.items[stage_between(stage, 0, reader->ids.count - 1)]);
        return;
    }
    struct buffer text = {0};
    print_filters(improviser, &text);
    command_run(improviser->world, "%s %s %s &", stage_one_in(stage, 2) ? "add" : "swap",
                process->label.text, buffer_text(&text));
    buffer_release(&text);
}

static void commit(struct improviser *improviser)
{
    const struct process *process = improviser_pick(improviser, can_commit);
    if (process != NULL) {
        command_run(improviser->world, "commit %s &", process->label.text);
    }
}

static void pause_reading(struct improviser *improviser)
{
    const struct process *process = improviser_pick(improviser, can_pause);
    if (process != NULL) {
        command_run(improviser->world, "pause %s %" PRIu64 "ms", process->label.text,
                    stage_between(improviser->stage, 0, 30000));
    }
}

static void close_client(struct improviser *improviser)
{
    const struct process *process = improviser_pick(improviser, can_close);
    if (process != NULL) {
        command_run(improviser->world, "close %s", process->label.text);
    }
}

void workload_keep_up(struct improviser *improviser)
{
    if (improviser_pick(improviser, is_writer) == NULL) {
        open_publisher(improviser);
    }
    if (improviser_pick(improviser, is_witness) == NULL) {
        command_run(improviser->world, "subscriber w%zu from=start where " EVERYTHING " &",
                    improviser->world->processes.count);
    }
}

const struct move workload_moves[] = {
    {publish, 12},      {open_publisher, 2}, {open_unnamed, 3}, {open_named, 4},
    {join_group, 4},    {join_set, 4},       {change, 6},       {commit, 4},
    {pause_reading, 2}, {close_client, 4},   {NULL, 0},
};
