#include "tests/sim/reader.h"

#include "proto/formats/json.h"
#include "tests/sim/settings.h"
#include "tests/sim/specimen.h"

static void release_filters(struct filter_list *filters)
{
    for (size_t i = 0; i < filters->texts.count; i++) {
        free(filters->texts.items[i]);
    }
    ARRAY_RELEASE(&filters->texts);
}

static void take_filters(struct reader *reader, struct filter_list filters)
{
    release_filters(&reader->adds);
    reader->adds = filters;
    for (size_t i = 0; i < filters.texts.count; i++) {
        PROCESS_NOTE(&reader->process, "filter %s", filters.texts.items[i]);
    }
}

static void keep_ids(struct reader *reader, uint64_t first_id)
{
    for (size_t i = 0; i < reader->adds.texts.count; i++) {
        MUST(ARRAY_PUSH(&reader->ids, first_id + i));
    }
}

static void note_opening(struct reader *reader)
{
    const struct subscription_set *set = &reader->set;
    uint64_t first_id = changer_list_id(&set->changer);
    reader->is_open = true;
    reader->position = set->inbox.position;
    PROCESS_NOTE(&reader->process, "opened %" PRIu64 " %" PRIu64 " %" PRIu64, set->incarnation,
                 reader->position, first_id);
    if (!reader->options.start.keeps_filters) {
        keep_ids(reader, first_id);
    }
}

static void note_change(struct reader *reader)
{
    const struct changer *changer = &reader->set.changer;
    reader->is_changing = false;
    PROCESS_NOTE(&reader->process, "changed %s %" PRIu64, status_name(changer->outcome.status),
                 changer->first_id);
    if (changer->outcome.status != STATUS_OK) {
        return;
    }
    bool is_swap = changer->change.removes_all;
    stage_count(reader->process.stage,
                is_swap ? HAPPENED_FILTERS_SWAPPED : HAPPENED_FILTERS_EDITED);
    size_t kept = 0;
    for (size_t i = 0; i < reader->ids.count && !is_swap; i++) {
        if (changer->change.remove_count == 0 || reader->ids.items[i] != reader->removed_id) {
            reader->ids.items[kept++] = reader->ids.items[i];
        }
    }
    reader->ids.count = kept;
    keep_ids(reader, changer->first_id);
}

static void note_position(struct process *process)
{
    struct reader *reader = reader_of(process);
    if (reader->is_open && reader->set.inbox.position != reader->position) {
        reader->position = reader->set.inbox.position;
        PROCESS_NOTE(process, "at %" PRIu64, reader->position);
    }
}

static void count_event(struct reader *reader, uint64_t n)
{
    struct stage *stage = reader->process.stage;
    const struct subscriber_start *start = &reader->options.start;
    stage_count(stage, reader->options.duty == DUTY_DEAD ? HAPPENED_DEAD_LETTER
                                                         : HAPPENED_EVENT_DELIVERED);
    if (start->set.text[0] != '\0') {
        stage_count(stage, HAPPENED_LOCKSTEP_DELIVERY);
    } else if (start->is_group) {
        stage_count(stage, HAPPENED_GROUP_DELIVERY);
    }
    reader->pause_ms =
        reader->numbers.count == 0 ? 0 : MAX(reader->pause_ms, stage->now_ms - reader->got_ms);
    reader->got_ms = stage->now_ms;
    MUST(ARRAY_PUSH(&reader->numbers, n));
}

static void note_event(struct reader *reader, const struct arrival *arrival)
{
    struct buffer text = {0};
    uint64_t id = 0;
    for (struct cursor cursor = cursor_over(arrival->ids); cursor.rest.size > 0;) {
        id += cursor_varint(&cursor);
        buffer_print(&text, "%" PRIu64 "%c", id, cursor.rest.size > 0 ? ',' : ' ');
    }
    json_write_event(&text, &arrival->event);
    struct bytes by = event_find(&arrival->event, bytes_from_text("by")).bytes;
    PROCESS_NOTE(&reader->process, "got %" PRIu64 " %.*s %" PRIu64 " %s", arrival->position,
                 BYTES_PRINT(by), specimen_number(&arrival->event, "i"), buffer_text(&text));
    buffer_release(&text);
    if (!specimen_has_its_payload(&arrival->event)) {
        stage_fail(reader->process.stage, "[matching] %s got another payload at position %" PRIu64,
                   reader->process.label.text, arrival->position);
    }
}

static void take_event(struct reader *reader, const struct arrival *arrival)
{
    const struct reader_options *options = &reader->options;
    uint64_t n = specimen_number(&arrival->event, "n");
    note_event(reader, arrival);
    count_event(reader, n);
    if (options->start.is_group && arrival->position == reader->owed_position) {
        stage_count(reader->process.stage, HAPPENED_GROUP_REDELIVERY);
    }
    reader->position = reader->set.inbox.position;
    reader->owed_position = arrival->position;
    reader->owes = options->skips == 0 || n % options->skips != 0;
    reader->busy_until_ms = reader->process.stage->now_ms + options->work_ms;
}

/* A failure comes again from the next read. */
static void acknowledge(struct reader *reader)
{
    const struct subscriber_start *start = &reader->options.start;
    reader->owes = false;
    if (start->name.text[0] != '\0' || start->set.text[0] != '\0') {
        PROCESS_NOTE(&reader->process, "ack %" PRIu64, reader->owed_position);
        enum status status = subscription_set_ack(&reader->set, reader->owed_position, NULL);
        MUST(status == STATUS_OK || status == reader->set.failure.status);
    }
}

static void fail(struct reader *reader, const struct error *reason)
{
    if (reason->status == STATUS_EXPIRED && reader->options.start.set.text[0] != '\0') {
        stage_count(reader->process.stage, HAPPENED_LOCKSTEP_EVICTION);
    }
    process_fail(&reader->process, reason);
}

/* False if there is no more to read for now. */
static bool read_next(struct reader *reader)
{
    struct process *process = &reader->process;
    struct arrival arrival;
    struct error error;
    enum status status = subscription_set_next(&reader->set, &arrival, &error);
    if (status == STATUS_OK) {
        take_event(reader, &arrival);
    } else if (status == STATUS_GAP) {
        PROCESS_NOTE(process, "gap %" PRIu64 " %" PRIu64, arrival.position, arrival.gap_end);
        stage_count(process->stage, HAPPENED_GAP);
        reader->gaps++;
    } else {
        note_position(process);
        if (status != STATUS_TIMEOUT) {
            fail(reader, &error);
        }
    }
    return status == STATUS_OK || status == STATUS_GAP;
}

static void run(struct process *process)
{
    struct reader *reader = reader_of(process);
    const struct subscription_set *set = &reader->set;
    if (!set->is_placed) {
        if (set->failure.status != STATUS_OK) {
            fail(reader, &set->failure);
        }
        return;
    }
    if (!reader->is_open) {
        note_opening(reader);
    }
    if (reader->is_changing && !set->changer.is_changing) {
        note_change(reader);
    }
    if (reader->commit_wanted > 0 && set->receipts.committed >= reader->commit_wanted) {
        reader->commit_wanted = 0;
        PROCESS_NOTE(process, "committed");
        stage_count(process->stage, HAPPENED_CURSOR_COMMITTED);
    }
    do {
        if (process->stage->now_ms < reader->busy_until_ms) {
            process_wake(process, reader->busy_until_ms);
            return;
        }
        if (reader->owes) {
            acknowledge(reader);
        }
    } while (read_next(reader));
}

static bool is_waiting(const struct process *process)
{
    const struct reader *reader = (const struct reader *)process;
    return !reader->is_open || reader->is_changing || reader->commit_wanted > 0 ||
           reader->options.start.until_end;
}

static void close_reader(struct process *process)
{
    subscription_set_release(&reader_of(process)->set);
}

static void free_reader(struct process *process)
{
    struct reader *reader = reader_of(process);
    release_filters(&reader->adds);
    ARRAY_RELEASE(&reader->ids);
    ARRAY_RELEASE(&reader->numbers);
    free(reader);
}

static const struct application application = {run, is_waiting, close_reader, note_position,
                                               free_reader};

static void print_name(struct buffer *text, const char *option, const struct name *name)
{
    if (name->text[0] != '\0') {
        buffer_print(text, " %s=%s", option, name->text);
    }
}

static void note_options(struct reader *reader)
{
    static const char *const duties[] = {"", " audit", " dead"};
    const struct subscriber_start *start = &reader->options.start;
    struct buffer text = {0};
    if (start->kind == WIRE__START__START_POSITION) {
        buffer_print(&text, " from=%" PRIu64, start->position);
    } else if (start->kind == WIRE__START__START_FIRST) {
        buffer_append_text(&text, " from=start");
    }
    print_name(&text, "name", &start->name);
    print_name(&text, "key", &start->key);
    print_name(&text, "lockstep", &start->set);
    PROCESS_NOTE(&reader->process, "open%s%s%s%s%s", buffer_text(&text),
                 start->is_group ? " group" : "", start->keeps_filters ? " keep" : "",
                 reader->options.is_slow ? "" : " prompt", duties[reader->options.duty]);
    buffer_release(&text);
}

struct process *reader_new(const struct berth *berth, const struct reader_options *options,
                           struct filter_list filters)
{
    struct reader *reader = must_allocate(sizeof *reader);
    struct process *process = &reader->process;
    process_begin(process, &application, berth);
    reader->options = *options;
    take_filters(reader, filters);
    note_options(reader);
    subscription_set_open(&reader->set, &process->session,
                          options->duty == DUTY_DEAD ? STREAM_NAME DEAD_SUFFIX : STREAM_NAME,
                          &options->start, (const char *const *)filters.texts.items,
                          filters.texts.count, process_watcher(process));
    process_wake(process, 0);
    return process;
}

struct reader *reader_of(struct process *process)
{
    return process->application == &application ? (struct reader *)process : NULL;
}

static void change(struct reader *reader, struct filter_change wanted)
{
    PROCESS_NOTE(&reader->process, "%s", wanted.removes_all ? "swap" : "change");
    reader->is_changing = true;
    subscription_set_change(&reader->set, &wanted);
    process_wake(&reader->process, 0);
}

void reader_add(struct reader *reader, struct filter_list filters, bool removes_all)
{
    take_filters(reader, filters);
    change(reader, (struct filter_change){.removes_all = removes_all,
                                          .adds = (const char *const *)filters.texts.items,
                                          .add_count = filters.texts.count});
}

void reader_remove(struct reader *reader, uint64_t id)
{
    take_filters(reader, (struct filter_list){0});
    reader->removed_id = id;
    PROCESS_NOTE(&reader->process, "remove %" PRIu64, id);
    change(reader, (struct filter_change){.removes = &reader->removed_id, .remove_count = 1});
}

void reader_commit(struct reader *reader)
{
    PROCESS_NOTE(&reader->process, "commit");
    reader->commit_wanted = subscription_set_commit(&reader->set);
}

void reader_pause(struct reader *reader, uint64_t duration_ms)
{
    reader->busy_until_ms = reader->process.stage->now_ms + duration_ms;
    process_wake(&reader->process, reader->busy_until_ms);
}

void reader_hurry(struct reader *reader)
{
    reader->owes |=
        reader->options.skips > 0 && reader->numbers.count > 0 && !reader->options.start.is_group;
    reader->options.work_ms = reader->options.skips = reader->busy_until_ms = 0;
    process_wake(&reader->process, 0);
}
