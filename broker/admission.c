#include "broker/admission.h"

#include <inttypes.h>

#include "broker/holder.h"
#include "broker/stream.h"

static enum status check_request(const Wire__OpenSubscriber *open, struct error *error)
{
    if (open->token == 0 || (unsigned)open->start > WIRE__START__START_TIME) {
        return FAIL(error, STATUS_INVALID, "this server does not know that kind of subscriber");
    }
    if (open->is_group && (open->name.len == 0 || open->set.len > 0)) {
        return FAIL(error, STATUS_INVALID, "a group needs a name, and cannot be in a lockstep set");
    }
    if (open->key.len > 0 && !open->is_group) {
        return FAIL(error, STATUS_INVALID, "a key is only for a group");
    }
    if (open->is_group && open->stream.len + strlen(DEAD_SUFFIX) > STREAM_NAME_BYTES_MAX) {
        return FAIL(error, STATUS_INVALID,
                    "a group's stream must have room in its name for '" DEAD_SUFFIX "'");
    }
    enum status status = STATUS_OK;
    if (open->name.len > 0) {
        status = name_check("subscriber", bytes_from_wire(open->name), error);
    }
    if (status == STATUS_OK && open->set.len > 0) {
        status = name_check("lockstep set", bytes_from_wire(open->set), error);
    }
    if (status == STATUS_OK && open->key.len > 0) {
        status = name_check_path(bytes_from_wire(open->key), error);
    }
    return status;
}

static enum status refuse_superseded(const struct subscriber *subscriber, struct error *error)
{
    return FAIL(error, STATUS_SUPERSEDED, "superseded: another process has taken subscriber '%s'",
                subscriber->name.text);
}

static enum status resume(const struct stream *stream, const Wire__OpenSubscriber *open,
                          struct subscriber **subscriber, struct error *error)
{
    *subscriber = map_get(&stream->subscribers, open->resume->id);
    if (open->position > stream->log.end.position) {
        return FAIL(error, STATUS_RESET, "stream '%s' has lost the end of its log", stream->name);
    }
    if (*subscriber == NULL || (*subscriber)->is_closing || (*subscriber)->born_at == 0) {
        return open->name.len > 0
                   ? FAIL(error, STATUS_NOT_FOUND, "subscriber '%.*s' was deleted",
                          BYTES_PRINT(bytes_from_wire(open->name)))
                   : FAIL(error, STATUS_EXPIRED,
                          "the subscriber has expired, since it was away for more than "
                          "client-timeout; one with a name never does");
    }
    if ((*subscriber)->is_group || (*subscriber)->door_token == open->token) {
        return STATUS_OK;
    }
    if ((*subscriber)->door_token == 0 && (*subscriber)->last_token == open->token &&
        open->set.len > 0) {
        return FAIL(error, STATUS_EXPIRED,
                    "the subscriber has expired: its lockstep set waited ack-timeout for it");
    }
    return refuse_superseded(*subscriber, error);
}

static enum status check_start(const struct stream *stream, const Wire__OpenSubscriber *open,
                               struct error *error)
{
    if (open->incarnation != 0 && open->incarnation != stream->log.incarnation) {
        return stream_refuse_reset(bytes_from_wire(open->stream), error);
    }
    if (open->start >= WIRE__START__START_POSITION &&
        open->position > MAX(stream->log.committed.position, stream->opening_end)) {
        return FAIL(error, STATUS_INVALID,
                    "position %" PRIu64 " is beyond the end of stream '%s', which is %" PRIu64,
                    open->position, stream->name, stream->log.committed.position);
    }
    return STATUS_OK;
}

static enum status make(struct stream *stream, const Wire__OpenSubscriber *open,
                        struct subscriber **subscriber, struct error *error)
{
    uint64_t limit = stream->broker->config.settings.subscribers_max;
    if (stream->subscribers.count >= limit) {
        return FAIL(error, STATUS_LIMIT, "stream '%s' has reached max-subscribers (%" PRIu64 ")",
                    stream->name, limit);
    }
    uint64_t start = open->start == WIRE__START__START_NOW     ? POSITION_NEVER
                     : open->start == WIRE__START__START_FIRST ? stream->log.first.position
                                                               : open->position;
    const Wire__Subscriber *facts =
        WIRE(Subscriber, subscriber, .token = open->token, .name = open->name,
             .is_group = open->is_group, .key = open->key, .set = open->set, .start = start);
    *subscriber = subscriber_new(stream, stream->log.end.position, facts);
    subscriber_append(*subscriber, RECORD_SUBSCRIBER_OPEN, &facts->base);
    return STATUS_OK;
}

static enum status check_kind(const struct subscriber *subscriber, const Wire__OpenSubscriber *open,
                              struct error *error)
{
    const char *name = subscriber->name.text;
    if (subscriber->is_group != (bool)open->is_group) {
        return FAIL(error, STATUS_CONFLICT,
                    "subscriber '%s' is %sa group; open it as what it is, or delete it", name,
                    subscriber->is_group ? "" : "not ");
    }
    /* A member that brings no filters takes the group as it is, and so may leave out the key. */
    if (!bytes_equal(name_bytes(&subscriber->key), bytes_from_wire(open->key)) &&
        !(open->keeps_filters && open->key.len == 0)) {
        return subscriber->key.text[0] == '\0'
                   ? FAIL(error, STATUS_CONFLICT,
                          "group '%s' has no key; give none, or delete the group", name)
                   : FAIL(error, STATUS_CONFLICT,
                          "group '%s' has the key %s; give that, or delete the group", name,
                          subscriber->key.text);
    }
    return STATUS_OK;
}

static enum status take_or_make(struct stream *stream, const Wire__OpenSubscriber *open,
                                struct subscriber **subscriber, struct error *error)
{
    struct subscriber *named = subscriber_find(stream, bytes_from_wire(open->name));
    if (named == NULL) {
        return make(stream, open, subscriber, error);
    }
    *subscriber = named;
    enum status status = check_kind(named, open, error);
    if (status != STATUS_OK || named->is_group) {
        return status;
    }
    /* A request that a broken connection held up, or had repeated, must not undo a later one. */
    bool has_lost_it =
        open->has_joined && named->door_token != open->token && named->last_token != open->token;
    if (open->token == named->superseded_token || has_lost_it) {
        return refuse_superseded(named, error);
    }
    struct error reason = {STATUS_UNAVAILABLE, "the subscriber has another link"};
    if (open->token != named->door_token) {
        (void)refuse_superseded(named, &reason);
    }
    if (named->born_at == 0) {
        subscriber_close(named, &reason);
        return make(stream, open, subscriber, error);
    }
    subscriber_hand_over(named,
                         WIRE(Take, take, .token = open->token, .set = open->set,
                              .moves = open->start == WIRE__START__START_POSITION,
                              .cursor = open->position),
                         &reason);
    return STATUS_OK;
}

enum status admission_accept(struct broker *broker, struct link *link,
                             const Wire__OpenSubscriber *open, struct error *error)
{
    struct bytes name = bytes_from_wire(open->stream);
    bool is_resuming = open->resume != NULL;
    struct stream *stream = NULL;
    struct subscriber *subscriber = NULL;
    enum status status = check_request(open, error);
    if (status == STATUS_OK) {
        status = is_resuming
                     ? stream_rejoin(broker, name, open->resume, &stream, error)
                     : stream_open(broker, name, WIRE__STORAGE__STORAGE_UNSET, &stream, error);
    }
    if (status != STATUS_OK ||
        (!is_resuming && (status = check_start(stream, open, error)) != STATUS_OK)) {
        return status;
    }
    struct claim claim = {.token = open->token,
                          .is_resuming = is_resuming,
                          .position = is_resuming ? open->position : 0,
                          .change_number = is_resuming ? open->resume->sequence : 0,
                          .keeps_filters = open->keeps_filters,
                          .digest = open->digest,
                          .end = stream->log.committed.position};
    status = (is_resuming ? resume(stream, open, &subscriber, error)
                          : take_or_make(stream, open, &subscriber, error));
    if (status == STATUS_OK) {
        holder_begin(subscriber, link, &claim);
    }
    return status;
}
