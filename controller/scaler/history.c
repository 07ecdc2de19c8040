#include "controller/scaler/history.h"

#include "proto/base/must.h"
#include "proto/base/utf8.h"

void make_printable(char *text)
{
    for (size_t at = 0, size = strlen(text); at < size;) {
        uint32_t code_point = 0;
        size_t taken = utf8_decode(bytes_of(text + at, size - at), &code_point);
        if (taken == 0 || code_point < ' ' || code_point == 0x7f) {
            text[at] = taken == 0 ? '?' : ' ';
        }
        at += MAX(taken, 1);
    }
}

void history_release(struct history *history)
{
    FIFO_RELEASE(&history->entries);
}

const struct history_entry *history_add(struct history *history, const struct history_entry *entry)
{
    if (history->entries.count == HISTORY_ENTRIES_MAX) {
        FIFO_DROP(&history->entries);
    }
    MUST(FIFO_PUSH(&history->entries, *entry));
    struct history_entry *added = &FIFO_LAST(&history->entries);
    make_printable(added->action);
    make_printable(added->node);
    make_printable(added->reason);
    return added;
}

void history_date(struct history *history, uint64_t unix_ms)
{
    for (size_t i = 0; i < history->entries.count; i++) {
        struct history_entry *entry = &FIFO_AT(&history->entries, i);
        entry->unix_ms = entry->unix_ms != 0 ? entry->unix_ms : unix_ms;
    }
}

void history_write_line(const struct history_entry *entry, struct buffer *out)
{
    buffer_print(out, "%s: %s", entry->layer == LAYER_COUNT ? "scaling" : layer_name(entry->layer),
                 entry->action);
    if (entry->node[0] != '\0') {
        buffer_print(out, " %s", entry->node);
    }
    if (entry->from == entry->to) {
        buffer_print(out, ": %s", entry->reason);
        return;
    }
    buffer_print(out,
                 " from %u to %u: %s (%.0f events/s arrive, a node serves %.0f/s, backlog %.0f, "
                 "waiting %.3g s)",
                 entry->from, entry->to, entry->reason, entry->arrival_rate, entry->service_rate,
                 entry->backlog, entry->waiting_s);
}
