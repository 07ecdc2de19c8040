#include "tests/sim/stage.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "proto/base/hash.h"

enum {
    RINGS_IN_ONE_MS_MAX = 2000000
};

void stage_release(struct stage *stage)
{
    ARRAY_RELEASE(&stage->agenda);
    buffer_release(&stage->history);
}

static bool is_before(const struct booking *one, const struct booking *other)
{
    return one->due_ms != other->due_ms ? one->due_ms < other->due_ms : one->lot < other->lot;
}

void stage_set(struct stage *stage, struct alarm *alarm, uint64_t due_ms)
{
    due_ms = MAX(due_ms, stage->now_ms);
    if (due_ms == UINT64_MAX || (alarm->serial != 0 && alarm->due_ms <= due_ms)) {
        return;
    }
    alarm->due_ms = due_ms;
    alarm->serial = ++stage->booking_count;
    struct booking booking = {due_ms, random_next(&stage->random), alarm->serial, alarm};
    MUST(ARRAY_PUSH(&stage->agenda, booking));
    struct booking *heap = stage->agenda.items;
    size_t place = stage->agenda.count - 1;
    for (; place > 0 && is_before(&booking, &heap[(place - 1) / 2]); place = (place - 1) / 2) {
        heap[place] = heap[(place - 1) / 2];
    }
    heap[place] = booking;
}

static struct booking take_first(struct stage *stage)
{
    struct booking *heap = stage->agenda.items;
    struct booking first = heap[0];
    size_t count = --stage->agenda.count;
    size_t place = 0;
    for (size_t child = 1; child < count; place = child, child = 2 * place + 1) {
        child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &heap[count])) {
            break;
        }
        heap[place] = heap[child];
    }
    heap[place] = heap[count];
    return first;
}

static void ring(struct stage *stage, struct alarm *alarm)
{
    stage->rings_this_ms = alarm->due_ms > stage->now_ms ? 0 : stage->rings_this_ms + 1;
    stage->now_ms = alarm->due_ms;
    alarm_cancel(alarm);
    if (stage->rings_this_ms > RINGS_IN_ONE_MS_MAX) {
        stage_fail(stage, "[progress] something spins at %" PRIu64 " ms", stage->now_ms);
    } else if (alarm->not_before_ms != NULL && *alarm->not_before_ms > stage->now_ms) {
        stage_set(stage, alarm, *alarm->not_before_ms);
    } else {
        alarm->ring(alarm->owner);
    }
}

bool stage_step(struct stage *stage, uint64_t limit_ms)
{
    while (!stage_has_failed(stage) && stage->agenda.count > 0 &&
           stage->agenda.items[0].due_ms <= limit_ms) {
        struct booking booking = take_first(stage);
        if (booking.serial == booking.alarm->serial) {
            ring(stage, booking.alarm);
            return true;
        }
    }
    stage->now_ms = MAX(stage->now_ms, limit_ms);
    return false;
}

void stage_note(struct stage *stage, const char *label, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    MUST(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    size_t start = stage->history.size;
    if (strcmp(label, "#") == 0) {
        buffer_print(&stage->history, "# %" PRIu64 " %s\n", stage->now_ms, text);
    } else {
        buffer_print(&stage->history, "%" PRIu64 " %s %s\n", stage->now_ms, label, text);
        stage->noted_ms = stage->now_ms;
    }
    free(text);
    MUST(!stage->history.failed);
    struct bytes line = bytes_after(buffer_bytes(&stage->history), start);
    stage_trace(stage, line);
    if (stage->is_shown) {
        fwrite(line.data, 1, line.size, stdout);
    }
}

void stage_trace(struct stage *stage, struct bytes bytes)
{
    stage->trace = hash_bytes(bytes, stage->trace + stage->now_ms);
}

void stage_fail(struct stage *stage, const char *format, ...)
{
    if (stage_has_failed(stage)) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(stage->failure.message, sizeof stage->failure.message, format, arguments);
    va_end(arguments);
    stage->failure.status = STATUS_CONFLICT;
}

uint64_t stage_up_to(struct stage *stage, uint64_t high)
{
    uint64_t bits = stage_between(stage, 0, 64 - (uint64_t)__builtin_clzll(high | 1));
    uint64_t top = (UINT64_C(1) << bits) - 1;
    return stage_between(stage, MIN((top + 1) / 2, high / 2), MIN(top, high));
}
