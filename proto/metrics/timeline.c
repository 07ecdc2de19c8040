#include "proto/metrics/timeline.h"

#include "proto/base/bytes.h"
#include "proto/base/must.h"

enum {
    /* A mark joins the one before if they are within this share of its age. The ages of those that
     * stay then grow geometrically, so that fewer than 750 span any times at all. */
    PRECISION = 16
};

void timeline_release(struct timeline *timeline)
{
    FIFO_RELEASE(&timeline->marks);
}

static void thin(struct timeline *timeline)
{
    uint64_t now_ns = FIFO_LAST(&timeline->marks).at_ns;
    size_t kept = 1;
    for (size_t i = 1; i < timeline->marks.count; i++) {
        struct time_mark mark = FIFO_AT(&timeline->marks, i);
        struct time_mark *before = &FIFO_AT(&timeline->marks, kept - 1);
        if (mark.at_ns - before->at_ns <= (now_ns - mark.at_ns) / PRECISION) {
            before->end = mark.end;
        } else {
            FIFO_AT(&timeline->marks, kept) = mark;
            kept++;
        }
    }
    timeline->marks.count = kept;
}

void timeline_note(struct timeline *timeline, uint64_t end, uint64_t at_ns)
{
    struct time_mark last =
        timeline->marks.count > 0 ? FIFO_LAST(&timeline->marks) : (struct time_mark){0};
    if (end <= last.end) {
        return;
    }
    if (timeline->marks.count == TIMELINE_MARKS_MAX) {
        thin(timeline);
    }
    MUST(FIFO_PUSH(&timeline->marks, (struct time_mark){end, MAX(at_ns, last.at_ns)}));
}

uint64_t timeline_find(const struct timeline *timeline, uint64_t position)
{
    size_t count = timeline->marks.count;
    size_t high = count;
    /* A subscriber that keeps up asks for the last. */
    size_t low = count > 1 && FIFO_AT(&timeline->marks, count - 2).end <= position ? count - 1 : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (FIFO_AT(&timeline->marks, middle).end > position) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low < count ? FIFO_AT(&timeline->marks, low).at_ns : 0;
}

void timeline_forget(struct timeline *timeline, uint64_t position)
{
    while (timeline->marks.count > 0 && FIFO_FIRST(&timeline->marks).end <= position) {
        FIFO_DROP(&timeline->marks);
    }
}
