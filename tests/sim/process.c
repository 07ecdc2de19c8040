#include "tests/sim/process.h"

#include "proto/match/run.h"

enum {
    SERVER_SILENCE_MS = 16000
};

static void wake_core(void *host)
{
    struct process *process = host;
    stage_set(process->stage, &process->step, process->stage->now_ms);
}

static void count_sent(struct process *process, const Wire__Message *message)
{
    Wire__Message__BodyCase kind = message->body_case;
    if (kind == WIRE__MESSAGE__BODY_OPEN_PUBLISHER && message->open_publisher->resume != NULL) {
        stage_count(process->stage, HAPPENED_PUBLISHER_RESUMED);
    } else if (kind == WIRE__MESSAGE__BODY_OPEN_SUBSCRIBER &&
               message->open_subscriber->resume != NULL) {
        stage_count(process->stage, HAPPENED_SUBSCRIBER_RESUMED);
    } else if (kind == WIRE__MESSAGE__BODY_CHANGE && message->change->opens &&
               !message->change->closes) {
        stage_count(process->stage, HAPPENED_CHANGE_CHUNKED);
    } else if (kind == WIRE__MESSAGE__BODY_PUBLISH) {
        if (message->publish->sequence == process->last_batch) {
            stage_count(process->stage, HAPPENED_BATCH_RESENT);
        }
        process->last_batch = MAX(process->last_batch, message->publish->sequence);
    }
}

static void send_frame(void *host, uint64_t peer, const struct frame *frame)
{
    struct process *process = host;
    if (frame->kind == FRAME_OPEN || frame->kind == FRAME_DATA) {
        struct arena arena = {0};
        count_sent(process,
                   must_have(wire_unpack(&wire__message__descriptor, frame->envelope, &arena)));
        arena_release(&arena);
    }
    network_send(process->network, peer, &process->endpoint, frame);
    if (frame->kind == FRAME_OPEN) {
        wake_core(process);
    }
}

static uint64_t dial(void *host, const char *address)
{
    struct process *process = host;
    return network_dial(process->network, &process->endpoint,
                        must_have(network_find(process->network, address)));
}

static void hang_up(void *host, uint64_t peer)
{
    struct process *process = host;
    network_hang_up(process->network, peer, &process->endpoint, process->lingers);
}

static void receive(void *owner, uint64_t connection, struct bytes encoded)
{
    struct process *process = owner;
    struct frame frame;
    MUST(frame_decode((struct slice){.bytes = encoded}, &frame, NULL) == STATUS_OK);
    struct run_reader reader = {0};
    run_reader_start(&reader, frame.bulk.bytes);
    for (struct run_entry entry; frame.bulk.bytes.size > 0 && run_read(&reader, &entry);) {
        process->events_received++;
    }
    session_receive(&process->session, connection, &frame, process->stage->now_ms);
    if (process->application->observe != NULL) {
        process->application->observe(process);
    }
}

static void lose(void *owner, uint64_t connection)
{
    links_end_peer(((struct process *)owner)->session.links, connection,
                   &(struct error){STATUS_UNAVAILABLE, "the connection was lost"});
}

static void step(void *owner)
{
    struct process *process = owner;
    stage_set(process->stage, &process->step,
              session_step(&process->session, process->stage->now_ms));
}

static void run(void *owner)
{
    struct process *process = owner;
    process->application->run(process);
}

void process_wake(struct process *process, uint64_t due_ms)
{
    stage_set(process->stage, &process->run, due_ms);
}

static void on_change(void *owner)
{
    process_wake(owner, 0);
}

struct watcher process_watcher(struct process *process)
{
    return (struct watcher){on_change, process};
}

void process_begin(struct process *process, const struct application *application,
                   const struct berth *berth)
{
    struct stage *stage = berth->network->stage;
    struct links_config config = {.role = ROLE_CLIENT,
                                  .outlet = {send_frame, process},
                                  .seed = random_next(&stage->random),
                                  .silence_ms = SERVER_SILENCE_MS};
    *process = (struct process){
        .application = application,
        .label = name_of_bytes(bytes_from_text(berth->label)),
        .stage = stage,
        .network = berth->network,
        .endpoint = {.name = process->label.text,
                     .receive = receive,
                     .lose = lose,
                     .owner = process},
        .session = {.links = must_have(links_new(&config)),
                    .limits = LIMITS_DEFAULT,
                    .host = {{dial, hang_up, process}, wake_core},
                    .random = {random_next(&stage->random)},
                    .patience_ms = berth->reconnect_ms,
                    .watcher = process_watcher(process)},
        .step = {step, process, &process->endpoint.stalled_until_ms, 0, 0},
        .run = {run, process, &process->endpoint.stalled_until_ms, 0, 0},
        .is_alive = true,
    };
    session_begin(&process->session, berth->seeds, berth->seed_count);
}

static void end(struct process *process, bool is_clean)
{
    if (!is_clean) {
        links_mute(process->session.links);
    }
    process->application->close(process);
    process->lingers = is_clean;
    session_release(&process->session);
    links_free(process->session.links);
    process->is_alive = false;
    alarm_cancel(&process->step);
    alarm_cancel(&process->run);
}

void process_halt(struct process *process)
{
    end(process, false);
}

void process_close(struct process *process)
{
    PROCESS_NOTE(process, "close");
    end(process, true);
}

void process_kill(struct process *process)
{
    PROCESS_NOTE(process, "killed");
    stage_count(process->stage, HAPPENED_CLIENT_KILLED);
    end(process, false);
}

void process_fail(struct process *process, const struct error *reason)
{
    static const struct {
        enum status status;
        enum happening happening;
    } counted[] = {
        {STATUS_EXPIRED, HAPPENED_EXPIRED},
        {STATUS_SUPERSEDED, HAPPENED_SUPERSEDED},
        {STATUS_RESET, HAPPENED_RESET},
        {STATUS_UNCONFIRMED, HAPPENED_UNCONFIRMED},
        {STATUS_UNAVAILABLE, HAPPENED_UNAVAILABLE},
        {STATUS_FULL, HAPPENED_FULL},
        {STATUS_CONFLICT, HAPPENED_CONFLICT},
    };
    for (size_t i = 0; i < COUNT_OF(counted); i++) {
        process->stage->tally->counts[counted[i].happening] += counted[i].status == reason->status;
    }
    PROCESS_NOTE(process, "failed %s %s", status_name(reason->status), reason->message);
    process->failure = reason->status;
    end(process, true);
}
