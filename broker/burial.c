#include "broker/burial.h"

#include "broker/stream.h"
#include "broker/waiter.h"
#include "proto/base/must.h"
#include "proto/event/batch.h"

struct burial {
    struct broker *broker;
    Wire__Bury bury;
    struct waiter waiter;
};

static void finish(void *owner, const struct error *failure)
{
    struct burial *burial = owner;
    link_send(burial->broker->sequencer, ENVELOPE(BURIED, Buried, buried, .bury = &burial->bury,
                                                  .is_stored = failure == NULL));
    free(burial);
}

void burial_begin(struct broker *broker, const Wire__Bury *bury, struct bytes batch)
{
    const struct stream *source = stream_serving(broker, bury->stream);
    if (source == NULL) {
        return;
    }
    struct burial *burial = must_allocate(sizeof *burial);
    *burial = (struct burial){broker, *bury, {.done = finish, .owner = burial}};
    struct buffer name = {0};
    buffer_print(&name, "%s" DEAD_SUFFIX, source->name);
    struct stream *dead;
    struct error error;
    enum status status =
        stream_open(broker, buffer_bytes(&name), source->settings.storage, &dead, &error);
    buffer_release(&name);
    if (status != STATUS_OK) {
        error_prefix(&error, "a dead letter has to wait: ");
        stream_notify(source, error.message);
        finish(burial, &error);
        return;
    }
    struct record record = {.kind = RECORD_EVENTS, .owner = OWNER_NONE, .body = batch};
    MUST(batch_validate(batch, &LIMITS_CEILING, &broker->names, &record.count, NULL) == STATUS_OK);
    stream_append(dead, &record);
    catalog_note(&dead->catalog, &record, &broker->names);
    waiter_begin(&burial->waiter, dead);
}
