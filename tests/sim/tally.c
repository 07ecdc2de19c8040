#include "tests/sim/tally.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const names[HAPPENING_COUNT] = {
#define X(name, text) text,
    HAPPENINGS(X)
#undef X
};

void tally_print(const struct tally *tally)
{
    for (size_t i = 0; i < HAPPENING_COUNT; i++) {
        printf("%12" PRIu64 "  %s\n", tally->counts[i], names[i]);
    }
}

const char *tally_find_missing(const struct tally *tally)
{
    for (size_t i = 0; i < HAPPENING_COUNT; i++) {
        if (tally->counts[i] == 0) {
            return names[i];
        }
    }
    return NULL;
}
