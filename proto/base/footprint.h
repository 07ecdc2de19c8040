/* The memory of a process on this machine. For programs only: a core does no I/O. */
#pragma once

#include <stdint.h>

struct footprint {
    uint64_t virtual_bytes;
    uint64_t resident_bytes;
};

/* Zeros if it cannot be read. */
struct footprint footprint_of(int pid);
