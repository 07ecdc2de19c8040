#include "proto/metrics/chronicle.h"

#include "proto/base/bytes.h"
#include "proto/base/must.h"

enum {
    /* A mark joins the one before if together they last less than this share of their age. The ages
     * of those that stay then grow geometrically, so that fewer than 800 span any times at all. */
    PRECISION = 8
};

void chronicle_release(struct chronicle *chronicle)
{
    FIFO_RELEASE(&chronicle->marks);
}

static void thin(struct chronicle *chronicle)
{
    uint64_t now_ns = FIFO_LAST(&chronicle->marks).at_ns;
    size_t kept = 1;
    for (size_t i = 1; i < chronicle->marks.count; i++) {
        struct time_mark mark = FIFO_AT(&chronicle->marks, i);
        struct time_mark *before = &FIFO_AT(&chronicle->marks, kept - 1);
        uint64_t end_ns =
            i + 1 < chronicle->marks.count ? FIFO_AT(&chronicle->marks, i + 1).at_ns : now_ns;
        if (end_ns - before->at_ns <= (now_ns - end_ns) / PRECISION) {
            before->end = mark.end;
        } else {
            FIFO_AT(&chronicle->marks, kept) = mark;
            kept++;
        }
    }
    chronicle->marks.count = kept;
}

void chronicle_note(struct chronicle *chronicle, uint64_t end, uint64_t at_ns)
{
    struct time_mark last =
        chronicle->marks.count > 0 ? FIFO_LAST(&chronicle->marks) : (struct time_mark){0};
    if (end <= last.end) {
        return;
    }
    if (chronicle->marks.count == CHRONICLE_MARKS_MAX) {
        thin(chronicle);
    }
    MUST(FIFO_PUSH(&chronicle->marks, (struct time_mark){end, MAX(at_ns, last.at_ns)}));
}

uint64_t chronicle_find(const struct chronicle *chronicle, uint64_t position)
{
    size_t count = chronicle->marks.count;
    size_t high = count;
    /* A subscriber that keeps up asks for the last. */
    size_t low = count > 1 && FIFO_AT(&chronicle->marks, count - 2).end <= position ? count - 1 : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (FIFO_AT(&chronicle->marks, middle).end > position) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low < count ? FIFO_AT(&chronicle->marks, low).at_ns : 0;
}

void chronicle_forget(struct chronicle *chronicle, uint64_t position)
{
    while (chronicle->marks.count > 0 && FIFO_FIRST(&chronicle->marks).end <= position) {
        FIFO_DROP(&chronicle->marks);
    }
}
