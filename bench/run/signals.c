#include <signal.h>
#include <stdatomic.h>

#include "bench/run/load.h"

static atomic_bool is_interrupted;

static void note_signal(int number)
{
    (void)number;
    is_interrupted = true;
}

void load_catch_signals(void)
{
    struct sigaction action = {.sa_handler = note_signal,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

enum status load_check_signals(struct error *error)
{
    return is_interrupted ? FAIL(error, STATUS_END, "interrupted") : STATUS_OK;
}
