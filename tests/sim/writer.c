#include "tests/sim/writer.h"

#include "proto/formats/json.h"
#include "tests/sim/settings.h"

static void note_acknowledgements(struct writer *writer)
{
    const struct outbox *outbox = &writer->outbox;
    uint64_t repeats = outbox->acknowledged - outbox->stored;
    if (outbox->acknowledged != writer->acknowledged || repeats != writer->repeats) {
        writer->process.stage->tally->counts[HAPPENED_REPEAT_DROPPED] += repeats - writer->repeats;
        writer->acknowledged = outbox->acknowledged;
        writer->repeats = repeats;
        PROCESS_NOTE(&writer->process, "acknowledged %" PRIu64 " %" PRIu64, writer->acknowledged,
                     repeats);
    }
}

/* False if there is no room. The note can follow the call, since no frame moves in between. */
static bool publish_next(struct writer *writer)
{
    struct process *process = &writer->process;
    struct request request = FIFO_FIRST(&writer->requests);
    struct event event = specimen_build(writer->builder, process->label.text, writer->outbox.queued,
                                        request.specimen);
    enum status status = outbox_add(&writer->outbox, &event, NULL);
    if (status != STATUS_OK) {
        MUST(status == STATUS_TIMEOUT);
        return false;
    }
    struct buffer json = {0};
    json_write_event(&json, &event);
    PROCESS_NOTE(process, "publish %s", buffer_text(&json));
    buffer_release(&json);
    stage_count(process->stage, HAPPENED_EVENT_PUBLISHED);
    FIFO_DROP(&writer->requests);
    writer->resting_until_ms = process->stage->now_ms + request.rest_ms;
    return true;
}

static void run(struct process *process)
{
    struct writer *writer = writer_of(process);
    note_acknowledgements(writer);
    if (writer->outbox.failure.status != STATUS_OK) {
        process_fail(process, &writer->outbox.failure);
        return;
    }
    writer->is_open |= writer->outbox.is_registered;
    while (writer->is_open && writer->requests.count > 0) {
        if (process->stage->now_ms < writer->resting_until_ms) {
            process_wake(process, writer->resting_until_ms);
            return;
        }
        if (!publish_next(writer)) {
            return;
        }
    }
}

static bool is_waiting(const struct process *process)
{
    const struct writer *writer = (const struct writer *)process;
    return !writer->is_open || writer->requests.count > 0 ||
           writer->acknowledged < writer->outbox.queued;
}

static void close_writer(struct process *process)
{
    outbox_hurry(&writer_of(process)->outbox);
    outbox_release(&writer_of(process)->outbox);
}

static void free_writer(struct process *process)
{
    struct writer *writer = writer_of(process);
    event_builder_free(writer->builder);
    FIFO_RELEASE(&writer->requests);
    free(writer);
}

static const struct application application = {run, is_waiting, close_writer, NULL, free_writer};

struct process *writer_new(const struct berth *berth, const char *id_attribute)
{
    struct writer *writer = must_allocate(sizeof *writer);
    struct process *process = &writer->process;
    process_begin(process, &application, berth);
    writer->builder = must_have(event_builder_new());
    PROCESS_NOTE(process, "publisher %s", id_attribute);
    outbox_open(&writer->outbox, &process->session, STREAM_NAME, id_attribute,
                process_watcher(process));
    return process;
}

struct writer *writer_of(struct process *process)
{
    return process->application == &application ? (struct writer *)process : NULL;
}

void writer_ask(struct writer *writer, struct request request)
{
    MUST(FIFO_PUSH(&writer->requests, request));
    process_wake(&writer->process, 0);
}
