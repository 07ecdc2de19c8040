#include "broker/replica/follower.h"

#include "broker/portrait.h"
#include "broker/replica/lead.h"
#include "broker/stream.h"
#include "proto/base/must.h"

enum {
    ASK_AGAIN_MS_MIN = 4,
    ASK_AGAIN_MS_MAX = 500,

    /* A follower needs the commit point only to keep its ledger near, so it can wait for company.
     */
    TELL_WITHIN_MS = 50,
    PATIENCE_TIMEOUTS = 2
};

static uint64_t now_of(const struct follower *follower)
{
    return follower->stream->broker->now.steady_ms;
}

static void forget_link(struct follower *follower)
{
    reading_cancel(&follower->reading, follower->stream);
    portrait_free(follower->seed);
    follower->seed = NULL;
    follower->link = NULL;
    follower->is_reading = follower->is_joining = false;
    follower->stage = FOLLOWER_UNLINKED;
    follower->wait_ms =
        MIN(MAX(2 * follower->wait_ms, (uint64_t)ASK_AGAIN_MS_MIN), (uint64_t)ASK_AGAIN_MS_MAX);
    follower->ask_ms = now_of(follower) + follower->wait_ms;
    stream_wake(follower->stream);
}

static void ended(void *owner, const struct error *reason)
{
    struct follower *follower = owner;
    follower->has_refused |= reason->status != STATUS_UNAVAILABLE;
    forget_link(follower);
}

void follower_free(struct follower *follower)
{
    link_close(follower->link, NULL);
    forget_link(follower);
    free(follower);
}

/* A member owns to a loss only while it has no leader. So our link may be to a process that has
 * died unnoticed, whose copy we would put back in the set as often as its successor took it out. */
void follower_follow_charter(struct follower *follower, const struct charter *charter)
{
    const struct copy *member = charter_find_in_sync(charter, follower->disk);
    if (member != NULL && member->id == 0 && (follower->was_in_sync || follower->was_proposed)) {
        link_close(follower->link, NULL);
        forget_link(follower);
    }
    follower->was_in_sync = charter_has_in_sync(charter, follower->disk, follower->copy);

    /* What was asked of an earlier revision can no longer happen. */
    follower->was_proposed = false;
}

static void start_again(struct follower *follower)
{
    link_close(follower->link,
               &(struct error){STATUS_RESET, "its copy does not fit the leader's log"});
    forget_link(follower);
}

static void disagree(struct follower *follower)
{
    const struct charter *charter = stream_charter(follower->stream);
    if (charter != NULL && charter_has_in_sync(charter, follower->disk, follower->copy)) {
        follower->shows_our_loss = true;
        link_close(follower->link, NULL);
        forget_link(follower);
    } else {
        start_again(follower);
    }
}

static void tell_commit(struct follower *follower)
{
    follower->committed_told = follower->stream->log.committed.position;
    follower->tell_ms = 0;
    link_send(follower->link,
              ENVELOPE(APPEND, Append, append, .committed = follower->committed_told));
}

static void check(struct follower *follower, struct log_place own)
{
    const struct log_place *sent = &follower->sent;
    if (own.position != sent->position || own.bytes != sent->bytes || own.epoch != sent->epoch) {
        disagree(follower);
    } else if (follower->stage == FOLLOWER_CHECKING) {
        follower->stage = FOLLOWER_FED;
        tell_commit(follower);
    }
}

/* `records` begin at `place`, and reach beyond `sent`. */
static void send_records(struct follower *follower, struct slice records, struct log_place place)
{
    struct record record;
    while (place.position < follower->sent.position && record_take(&records.bytes, &record)) {
        log_place_pass(&place, &record);
    }
    check(follower, place);
    uint64_t limit_bytes = lead_send_limit(follower->stream).bytes;
    if (follower->link == NULL || !link_has_credit(follower->link) || place.bytes >= limit_bytes) {
        return;
    }
    records.bytes.size = MIN(records.bytes.size, limit_bytes - place.bytes);
    for (struct bytes rest = records.bytes; record_take(&rest, &record);) {
        log_place_pass(&follower->sent, &record);
    }
    follower->committed_told = follower->stream->log.committed.position;
    follower->tell_ms = 0;
    link_send_data(follower->link,
                   ENVELOPE(APPEND, Append, append, .committed = follower->committed_told),
                   records);
}

static void take_chunk(void *owner, struct slice records, struct log_place first,
                       const struct error *failure)
{
    struct follower *follower = owner;
    follower->is_reading = false;
    stream_wake(follower->stream);
    if (failure != NULL) {
        link_close(follower->link, NULL);
        forget_link(follower);
    } else if (first.position <= follower->sent.position) {
        send_records(follower, records, first);
    }
}

static void send_next(struct follower *follower)
{
    struct stream *stream = follower->stream;
    const struct log *log = &stream->log;
    size_t extent = log_find(log, follower->sent.position);
    if (extent < log->evicted) {
        follower->is_reading = true;
        reading_begin(&follower->reading, stream, follower->sent.position);
        return;
    }
    struct log_place first =
        follower->stage == FOLLOWER_FED ? follower->sent : FIFO_AT(&log->extents, extent).first;
    struct log_place end = first;
    send_records(follower, log_view(log, &end, log->written), first);
}

static void send_seed(struct follower *follower)
{
    struct slice piece;
    if (portrait_take(follower->seed, &piece)) {
        link_send_data(follower->link, ENVELOPE(PORTRAIT, Portrait, portrait, ), piece);
        slice_release(&piece);
    } else {
        portrait_free(follower->seed);
        follower->seed = NULL;
        follower->stage = FOLLOWER_FED;
    }
    stream_wake(follower->stream);
}

static bool can_be_fed(const struct follower *follower)
{
    bool is_owed = follower->sent.position < lead_send_limit(follower->stream).position;
    return !follower->is_reading &&
           (follower->stage == FOLLOWER_CHECKING ||
            (follower->stage == FOLLOWER_FED && is_owed && link_has_credit(follower->link)));
}

static void feed(struct follower *follower)
{
    const struct log *log = &follower->stream->log;
    if (follower->stage == FOLLOWER_SEEDING && link_has_credit(follower->link)) {
        send_seed(follower);
    }
    while (can_be_fed(follower)) {
        if (follower->sent.position < log->first.position) {
            start_again(follower);
        } else if (follower->sent.position >= log->written.position) {
            check(follower, log->written);
        } else {
            send_next(follower);
        }
    }
}

void follower_send_layout(const struct follower *follower)
{
    if (follower->link != NULL) {
        link_send_bulk(follower->link, ENVELOPE(BEQUEST, Bequest, bequest, ),
                       (struct slice){.bytes = buffer_bytes(&follower->stream->replica.layout)});
    }
}

static void take_stand(struct follower *follower, const Wire__Stand *stand)
{
    struct stream *stream = follower->stream;
    follower->held = stand->copy == follower->copy ? follower->held : 0;
    follower->copy = stand->copy;
    follower->sent = log_place_from_wire(stand->committed);
    follower->stage = FOLLOWER_CHECKING;
    follower_send_layout(follower);
    if (follower->sent.position == 0 && stream->log.first.position > 0) {
        Wire__LogPlace first = log_place_to_wire(stream->log.first);
        follower->sent = stream->log.first;
        follower->seed = portrait_new(stream, true);
        follower->stage = FOLLOWER_SEEDING;
        link_send(follower->link, ENVELOPE(SEED, Seed, seed, .first = &first,
                                           .position = stream->log.committed.position));
    }
}

/* Credit is the only sign of headway while a copy is seeded. After that, each new link brings some.
 */
static void take_credit(void *owner)
{
    struct follower *follower = owner;
    follower->stuck_ms = follower->held == 0 ? 0 : follower->stuck_ms;
    stream_wake(follower->stream);
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct follower *follower = owner;
    const Wire__Message *envelope = message->envelope;
    if (envelope->body_case == WIRE__MESSAGE__BODY_STAND && follower->stage == FOLLOWER_ASKED &&
        envelope->stand->committed != NULL) {
        take_stand(follower, envelope->stand);
        stream_wake(follower->stream);
        return STATUS_OK;
    }
    if (envelope->body_case != WIRE__MESSAGE__BODY_HELD || follower->stage != FOLLOWER_FED ||
        envelope->held->position > follower->sent.position) {
        return link_refuse(message, error);
    }
    if (envelope->held->position > follower->held ||
        envelope->held->position == follower->sent.position) {
        follower->stuck_ms = envelope->held->position > follower->held ? 0 : follower->stuck_ms;
        follower->held = MAX(follower->held, envelope->held->position);
        follower->has_refused = false;
        follower->wait_ms = 0;
        stream_wake(follower->stream);
    }
    return STATUS_OK;
}

static void ask(struct follower *follower, struct site *site)
{
    static const struct link_handler handler = {receive, take_credit, ended};
    const struct stream *stream = follower->stream;
    follower->stage = FOLLOWER_ASKED;
    follower->link = site_open(
        site, stream->broker->links, ROLE_BROKER,
        ENVELOPE(LEAD, Lead, lead, .stream = bytes_to_wire(bytes_from_text(stream->name)),
                 .incarnation = stream->log.incarnation, .epoch = stream->replica.lead->epoch),
        &handler, follower, 0);
}

/* NULL unless it is alive. */
static struct site *look_up(struct follower *follower)
{
    struct site *site = cluster_find_disk(follower->stream->broker->cluster, follower->disk);
    bool is_alive = site != NULL && site->is_alive;
    follower->address = site != NULL ? site->address : follower->address;
    follower->alive_ms = is_alive || follower->is_alive ? now_of(follower) : follower->alive_ms;
    follower->is_alive = is_alive;
    return is_alive ? site : NULL;
}

struct follower *follower_new(struct stream *stream, uint64_t disk)
{
    struct follower *follower = must_allocate(sizeof *follower);
    *follower = (struct follower){.stream = stream,
                                  .disk = disk,
                                  .is_alive = true,
                                  .reading = {.done = take_chunk, .owner = follower}};
    look_up(follower);
    return follower;
}

static uint64_t patience_end_ms(const struct follower *follower)
{
    return follower->stuck_ms + PATIENCE_TIMEOUTS * stream_node_timeout_ms(follower->stream);
}

bool follower_is_failing(const struct follower *follower)
{
    return !follower->is_alive || follower->has_refused ||
           (follower->stuck_ms != 0 && now_of(follower) >= patience_end_ms(follower));
}

void follower_advance(struct follower *follower)
{
    struct stream *stream = follower->stream;
    bool was_failing = follower_is_failing(follower);
    struct site *site = look_up(follower);
    if (site != NULL && follower->link == NULL && stream_is_time(stream, follower->ask_ms)) {
        ask(follower, site);
    }
    feed(follower);
    if (follower->stage == FOLLOWER_FED &&
        follower->committed_told < stream->log.committed.position) {
        follower->tell_ms =
            follower->tell_ms != 0 ? follower->tell_ms : now_of(follower) + TELL_WITHIN_MS;
        if (stream_is_time(stream, follower->tell_ms)) {
            tell_commit(follower);
        }
    }
    if (follower->stage == FOLLOWER_FED && follower->held >= lead_send_limit(stream).position) {
        follower->stuck_ms = 0;
    } else {
        follower->stuck_ms = follower->stuck_ms != 0 ? follower->stuck_ms : now_of(follower);
        stream_is_time(stream, patience_end_ms(follower));
    }
    if (was_failing != follower_is_failing(follower)) {
        stream_wake(stream);
    }
}
