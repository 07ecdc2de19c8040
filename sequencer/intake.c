#include "sequencer/intake.h"

void intake_clear(struct intake *intake)
{
    slice_release(&intake->next.run);
    intake->has_next = false;
}

static void read_next(struct intake *intake)
{
    intake->has_next = run_read(&intake->reader, &intake->next.entry);
    intake->next.end = intake->next.entry.position + 1;
    if (!intake->has_next) {
        intake_clear(intake);
    }
}

void intake_fill(struct intake *intake, struct slice run, uint64_t first, uint64_t end, bool is_gap)
{
    intake->next = (struct match){slice_share(run, run.bytes), {.position = first}, end, is_gap};
    intake->has_next = true;
    run_reader_start(&intake->reader, run.bytes);
    if (!is_gap) {
        read_next(intake);
    }
}

struct match intake_take(struct intake *intake)
{
    struct match match = intake->next;
    match.run = slice_share(match.run, match.run.bytes);
    read_next(intake);
    return match;
}
