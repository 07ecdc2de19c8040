#include "node/http/backlog.h"

#include "proto/base/must.h"

void backlog_release(struct backlog *backlog)
{
    buffer_release(&backlog->entries);
    buffer_release(&backlog->last_names);
    names_release(&backlog->names);
}

enum status backlog_add(struct backlog *backlog, struct outbox *outbox, const struct event *event,
                        struct error *error)
{
    enum status status =
        backlog_is_empty(backlog) ? outbox_add(outbox, event, error) : STATUS_TIMEOUT;
    if (status != STATUS_TIMEOUT) {
        return status;
    }
    struct bytes names = names_encoded(event->names);
    bool has_new_names = !bytes_equal(names, buffer_bytes(&backlog->last_names));
    buffer_append_u8(&backlog->entries, has_new_names);
    if (has_new_names) {
        buffer_append_sized(&backlog->entries, names);
        buffer_clear(&backlog->last_names);
        buffer_append(&backlog->last_names, names);
    }
    buffer_append(&backlog->entries, event->encoded);
    MUST(!backlog->entries.failed && !backlog->last_names.failed);
    return STATUS_OK;
}

enum status backlog_drain(struct backlog *backlog, struct outbox *outbox, struct error *error)
{
    while (backlog->taken < backlog->entries.size) {
        const uint8_t *flag = backlog->entries.data + backlog->taken;
        struct cursor cursor =
            cursor_over(bytes_after(buffer_bytes(&backlog->entries), backlog->taken + 1));
        MUST(*flag == 0 || names_load(&backlog->names, cursor_sized(&cursor), NULL) == STATUS_OK);
        struct event event = event_take(&cursor.rest, &backlog->names);
        enum status status = outbox_add(outbox, &event, error);
        if (status != STATUS_OK) {
            return status == STATUS_TIMEOUT ? STATUS_OK : status;
        }
        backlog->taken = backlog->entries.size - cursor.rest.size;
    }
    buffer_clear(&backlog->entries);
    backlog->taken = 0;
    return STATUS_OK;
}
