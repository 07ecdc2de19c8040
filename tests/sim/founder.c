#include "tests/sim/founder.h"

#include "client/core/exchange.h"

struct founder {
    struct process process;
    struct exchange exchange;
};

static void run(struct process *process)
{
    const struct exchange *exchange = &((struct founder *)process)->exchange;
    if (exchange->is_answered) {
        process_halt(process);
    } else if (exchange_is_settled(exchange)) {
        stage_fail(process->stage, "[status] no stream was made: %s", exchange->failure.message);
    }
}

static bool is_waiting(const struct process *process)
{
    (void)process;
    return true;
}

static void close_founder(struct process *process)
{
    exchange_release(&((struct founder *)process)->exchange);
}

static void free_founder(struct process *process)
{
    free(process);
}

struct process *founder_new(const struct berth *berth, const struct settings *settings)
{
    static const struct application application = {run, is_waiting, close_founder, NULL,
                                                   free_founder};
    struct founder *founder = must_allocate(sizeof *founder);
    process_begin(&founder->process, &application, berth);
    Wire__Settings wanted =
        *WIRE(Settings, settings,
              .storage =
                  settings->is_memory ? WIRE__STORAGE__STORAGE_MEMORY : WIRE__STORAGE__STORAGE_DISK,
              .sync = settings->is_sync_lazy ? WIRE__SYNC__SYNC_SECOND : WIRE__SYNC__SYNC_ALWAYS,
              .retain_ms = settings->retain_ms, .retain_bytes = settings->retain_bytes);
    exchange_begin(&founder->exchange, &founder->process.session,
                   ENVELOPE(REQUEST, Request, request,
                            .command = bytes_to_wire(bytes_from_text("stream-create")),
                            .name = bytes_to_wire(bytes_from_text(STREAM_NAME)),
                            .settings = &wanted),
                   process_watcher(&founder->process));
    return &founder->process;
}
