#include "broker/burial.h"

#include "broker/pass/seat.h"
#include "broker/request.h"
#include "broker/router.h"
#include "broker/stream.h"
#include "proto/base/must.h"
#include "proto/event/batch.h"

struct burial {
    struct broker *broker;
    uint64_t stream;
    uint64_t feed;
    Wire__Bury bury;
    bool is_stored;
    struct roster_place place;
};

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    (void)error;
    ((struct burial *)owner)->is_stored =
        message->envelope->body_case == WIRE__MESSAGE__BODY_ANSWER;
    return STATUS_OK;
}

static void finish(void *owner, const struct error *reason)
{
    struct burial *burial = owner;
    struct stream *stream = stream_find_open(burial->broker, burial->stream);
    const struct seat *seat = stream == NULL ? NULL : seat_find(stream, burial->feed);
    if (seat != NULL) {
        stream->counts[COUNT_DEAD_LETTERS] += burial->is_stored;
        link_send(seat->link, ENVELOPE(BURIED, Buried, buried, .bury = &burial->bury,
                                       .is_stored = burial->is_stored));
    }
    if (seat != NULL && reason->status != STATUS_UNAVAILABLE) {
        struct error notice = *reason;
        error_prefix(&notice, "a dead letter has to wait: ");
        stream_notify(stream, SEVERITY_WARNING, notice.message);
    }
    roster_leave(&burial->broker->burials, &burial->place);
    free(burial);
}

void burial_begin(struct stream *stream, uint64_t feed, const Wire__Bury *bury, struct bytes batch)
{
    static const struct link_handler handler = {receive, NULL, finish};
    struct broker *broker = stream->broker;
    struct burial *burial = must_allocate(sizeof *burial);
    *burial = (struct burial){.broker = broker, .stream = stream->id, .feed = feed, .bury = *bury};
    roster_join(&broker->burials, &burial->place, burial);

    struct buffer name = {0};
    buffer_print(&name, "%s" DEAD_SUFFIX, stream->name);
    struct site *leader = router_guess(broker, buffer_bytes(&name));
    site_open(leader != NULL ? leader : broker->cluster->self, broker->links, ROLE_BROKER,
              ENVELOPE(DEPOSIT, Deposit, deposit, .stream = bytes_to_wire(buffer_bytes(&name)),
                       .storage = stream->settings.storage, .batch = bytes_to_wire(batch)),
              &handler, burial, 0);
    buffer_release(&name);
}

void burials_free(struct broker *broker)
{
    while (broker->burials.count > 0) {
        free(roster_take(&broker->burials));
    }
}

enum status burial_accept(struct broker *broker, struct link *link, const Wire__Deposit *deposit,
                          struct error *error)
{
    struct record record = {
        .kind = RECORD_EVENTS, .owner = OWNER_NONE, .body = bytes_from_wire(deposit->batch)};
    struct stream *dead;
    enum status status =
        stream_open(broker, bytes_from_wire(deposit->stream), deposit->storage, &dead, error);
    if (status == STATUS_OK) {
        status = batch_validate(record.body, &LIMITS_CEILING, &broker->names, &record.count, error);
    }
    if (status == STATUS_OK) {
        stream_append(dead, &record);
        catalog_note(&dead->catalog, &record, &broker->names);
        request_answer_once_committed(dead, link, false);
    }
    return status;
}
