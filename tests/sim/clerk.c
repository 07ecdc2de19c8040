#include "tests/sim/clerk.h"

#include "client/core/exchange.h"
#include "proto/base/must.h"

struct clerk {
    struct process process;
    struct exchange exchange;
};

static void run(struct process *process)
{
    const struct exchange *exchange = &((struct clerk *)process)->exchange;
    if (exchange_is_settled(exchange)) {
        process->failure = exchange->is_answered ? STATUS_OK : exchange->failure.status;
        stage_note(process->stage, "#", "%s is told: %s", process->label.text,
                   exchange->is_answered ? "ok" : exchange->failure.message);
        process_halt(process);
    }
}

static bool is_waiting(const struct process *process)
{
    (void)process;
    return true;
}

static void close_clerk(struct process *process)
{
    exchange_release(&((struct clerk *)process)->exchange);
}

static void free_clerk(struct process *process)
{
    free(process);
}

struct process *clerk_new(const struct berth *berth, const char *command, const char *name,
                          Wire__Settings *settings)
{
    static const struct application application = {run, is_waiting, close_clerk, NULL, free_clerk};
    struct clerk *clerk = must_allocate(sizeof *clerk);
    process_begin(&clerk->process, &application, berth);
    exchange_begin(&clerk->exchange, &clerk->process.session,
                   ENVELOPE(REQUEST, Request, request,
                            .command = bytes_to_wire(bytes_from_text(command)),
                            .name = bytes_to_wire(bytes_from_text(name)), .settings = settings),
                   process_watcher(&clerk->process));
    return &clerk->process;
}
