#include "bench/elastic/live.h"

enum status live_run(const struct trace *trace, struct outcome *outcome, struct error *error)
{
    (void)trace, (void)outcome;
    return FAIL(error, STATUS_INVALID, "--live is not built yet");
}
