#include "proto/event/batch.h"

#include "proto/event/builder.h"
#include "proto/event/validate.h"

#define TRANSLATED_BYTES_MAX (16 * KIB)

enum status batch_validate(struct bytes encoded, const struct limits *limits, struct names *names,
                           uint32_t *count, struct error *error)
{
    struct batch batch = batch_open(encoded);
    if (batch.events.size == 0) {
        return FAIL(error, STATUS_INVALID, "the batch is cut short or has no events");
    }
    enum status status = names_load(names, batch.names, error);
    for (*count = 0; status == STATUS_OK && batch.events.size > 0; ++*count) {
        struct event event;
        status = event_validate(&batch.events, names, limits, &event, error);
    }
    return status;
}

void batch_writer_release(struct batch_writer *writer)
{
    buffer_release(&writer->names);
    buffer_release(&writer->events);
    event_builder_free(writer->translator);
    *writer = (struct batch_writer){0};
}

/* Two tables agree if one begins with the other: then a number means the same key in both. */
static enum status add_if_names_agree(struct batch_writer *writer, const struct event *event)
{
    struct bytes ours = buffer_bytes(&writer->names);
    struct bytes theirs = names_encoded(event->names);
    struct bytes new_names = {0};
    if (!bytes_starts_with(ours, theirs)) {
        if (!bytes_starts_with(theirs, ours) ||
            (writer->count > 0 && theirs.size > NAMES_SHARED_BYTES)) {
            return STATUS_FULL;
        }
        new_names = bytes_after(theirs, ours.size);
    }
    if (buffer_reserve(&writer->names, new_names.size) == NULL ||
        buffer_reserve(&writer->events, event->encoded.size) == NULL) {
        return STATUS_NO_MEMORY;
    }
    buffer_append(&writer->names, new_names);
    buffer_append(&writer->events, event->encoded);
    writer->count++;
    return STATUS_OK;
}

/* Only small events gain from sharing a batch. Translation can add a byte to each member, which
 * must not take an event past the limit. */
static bool is_worth_translating(const struct batch_writer *writer, const struct event *event)
{
    size_t size = event->members.size + event->payload.size;
    return event->names->encoded.size <= NAMES_SHARED_BYTES && size <= TRANSLATED_BYTES_MAX &&
           (writer->event_bytes_max == 0 || size + event->members.size <= writer->event_bytes_max);
}

enum status batch_writer_add(struct batch_writer *writer, const struct event *event)
{
    /* Events from one source agree, and are copied. Once two have disagreed, a publisher has
     * several sources, and from then on the translator's table is the one that they share. */
    if (writer->translator != NULL && is_worth_translating(writer, event)) {
        struct event translated;
        event_builder_translate(writer->translator, event);
        enum status status = event_builder_finish(writer->translator, &translated, NULL);
        return status == STATUS_OK ? add_if_names_agree(writer, &translated) : status;
    }
    enum status status = add_if_names_agree(writer, event);
    if (status == STATUS_FULL && is_worth_translating(writer, event)) {
        writer->translator = event_builder_new();
    }
    return status;
}

void batch_writer_take(struct batch_writer *writer, struct buffer *out)
{
    buffer_append_sized(out, buffer_bytes(&writer->names));
    buffer_append(out, buffer_bytes(&writer->events));
    buffer_clear(&writer->names);
    buffer_clear(&writer->events);
    writer->count = 0;
}
