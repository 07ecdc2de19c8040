#include <time.h>

#include "bench/run/system.h"
#include "proto/base/footprint.h"

enum status usage_of_process(int pid, struct usage *usage, struct error *error)
{
    clockid_t clock;
    struct timespec spent;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &spent) != 0) {
        return FAIL(error, STATUS_SYSTEM, "cannot read the usage of process %d", pid);
    }
    *usage = (struct usage){(double)spent.tv_sec + 1e-9 * (double)spent.tv_nsec,
                            footprint_of(pid).resident_bytes};
    return STATUS_OK;
}
