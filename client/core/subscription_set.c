#include "client/core/subscription_set.h"

static const struct error out_of_memory = {STATUS_NO_MEMORY, "out of memory"};

/* The route's link is for the caller to close. */
static void leave_sequencer(struct subscription_set *set, bool for_good)
{
    if (for_good) {
        link_close_for_good(set->inbox.link);
    } else {
        link_close(set->inbox.link, NULL);
    }
    session_cancel(set->route.session, &set->errand);
    set->is_joined = false;
    inbox_disconnect(&set->inbox);
    receipts_disconnect(&set->receipts);
}

static void fail(void *owner, const struct error *reason)
{
    struct subscription_set *set = owner;
    set->failure = *reason;
    leave_sequencer(set, true);
    route_end(&set->route);
    /* Another process has these events now, or the rest of the set has gone on without them. */
    if (reason->status == STATUS_SUPERSEDED || set->receipts.is_in_set) {
        inbox_clear(&set->inbox);
    }
    changer_finish(&set->changer, reason);
    watcher_tell(&set->watcher);
}

void subscription_set_abandon(struct subscription_set *set, const struct error *reason)
{
    fail(set, reason);
    inbox_clear(&set->inbox);
}

static void lose_links(void *owner, const struct error *reason)
{
    struct subscription_set *set = owner;
    if (loss_is_passing(reason)) {
        leave_sequencer(set, false);
        route_retry(&set->route, reason);
    } else {
        fail(set, reason);
    }
}

static void send_receipts(struct subscription_set *set, bool is_due)
{
    if (set->inbox.link != NULL &&
        receipts_send(&set->receipts, &set->inbox, set->route.link, is_due)) {
        session_put_off(set->route.session, &set->errand);
    }
}

static void run_errand(void *set)
{
    send_receipts(set, true);
}

static enum status receive_from_sequencer(void *owner, const struct message *message,
                                          struct error *error)
{
    struct subscription_set *set = owner;
    const Wire__Message *envelope = message->envelope;
    enum status status = STATUS_OK;
    if (envelope->body_case == WIRE__MESSAGE__BODY_DELIVERY && message->cost > 0) {
        set->receipts.sent += envelope->delivery->count;
        status = inbox_receive(&set->inbox, message, error);
    } else if (envelope->body_case == WIRE__MESSAGE__BODY_STANDING && set->inbox.is_shared) {
        set->inbox.position = MAX(set->inbox.position, envelope->standing->cursor);
        set->receipts.answered = MAX(set->receipts.answered, envelope->standing->question);
    } else {
        return link_refuse(message, error);
    }
    send_receipts(set, false);
    if (inbox_has_news(&set->inbox)) {
        watcher_tell(&set->watcher);
    }
    return status;
}

static void sequencer_link_ended(void *owner, const struct error *reason)
{
    struct subscription_set *set = owner;
    set->inbox.link = NULL;
    lose_links(set, reason);
}

static enum status attach(struct subscription_set *set, const Wire__Placed *placed,
                          struct error *error)
{
    static const struct link_handler handler = {receive_from_sequencer, NULL, sequencer_link_ended};
    struct inbox *inbox = &set->inbox;
    uint64_t peer = 0;
    enum status status =
        route_serve_from(&set->route, bytes_from_wire(placed->address), &peer, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (!set->is_placed) {
        set->is_placed = true;
        inbox->position = inbox->received = set->receipts.cursor = placed->from;
    }
    struct link *link = links_open(
        set->route.session->links, peer, ROLE_SEQUENCER,
        ENVELOPE(ATTACH, Attach, attach, .feed = placed->feed, .subscriber = set->id,
                 .token = placed->token, .cursor = receipts_cursor(&set->receipts, inbox),
                 .until = inbox->until, .relay = placed->relay,
                 .stream = bytes_to_wire(name_bytes(&set->route.stream))));
    if (link == NULL) {
        return FAIL_NO_MEMORY(error);
    }
    link_adopt(link, &handler, set, 0);
    inbox_connect(inbox, link);
    send_receipts(set, true);
    return STATUS_OK;
}

static void send_change(void *owner)
{
    struct subscription_set *set = owner;
    if (set->changer.is_changing && !set->is_placed) {
        route_note_progress(&set->route);
    }
    if (set->is_joined && !changer_send(&set->changer, set->route.link)) {
        fail(set, &out_of_memory);
    }
}

static void join(struct subscription_set *set, const Wire__Joined *joined)
{
    set->is_joined = true;
    set->incarnation = joined->incarnation;
    set->id = joined->subscriber;
    if (!set->is_placed && set->start.until_end) {
        set->end = joined->end;
    }
    if (joined->change_number == 0 && set->start.kind == WIRE__START__START_FIRST) {
        set->old_end = joined->end;
    }
    changer_rejoin(&set->changer, joined, set->is_placed);
    send_change(set);
}

static void take_outcome(struct subscription_set *set, const Wire__Changed *changed)
{
    struct error outcome = {0};
    if (changed->refusal != NULL) {
        wire_read_failure(changed->refusal, &outcome);
    }
    changer_finish(&set->changer, &outcome);
    if (outcome.status != STATUS_OK && !set->is_placed) {
        fail(set, &outcome);
    }
}

static enum status receive_from_broker(void *owner, const struct message *message,
                                       struct error *error)
{
    struct subscription_set *set = owner;
    const Wire__Message *envelope = message->envelope;
    Wire__Message__BodyCase kind = envelope->body_case;
    enum status status = STATUS_OK;
    if (kind == WIRE__MESSAGE__BODY_SOUGHT && set->must_seek) {
        set->must_seek = false;
        set->start.position = envelope->sought->position;
        route_reopen(&set->route);
    } else if (kind == WIRE__MESSAGE__BODY_JOINED && !set->is_joined) {
        join(set, envelope->joined);
    } else if (kind == WIRE__MESSAGE__BODY_CHANGED && set->changer.is_changing) {
        take_outcome(set, envelope->changed);
    } else if (kind == WIRE__MESSAGE__BODY_PLACED && set->is_joined && set->inbox.link == NULL) {
        set->inbox.until = set->end;
        status = attach(set, envelope->placed, error);
    } else if (kind == WIRE__MESSAGE__BODY_STORED) {
        set->receipts.committed = set->receipts.storing;
        send_receipts(set, false);
    } else {
        return link_refuse(message, error);
    }
    watcher_tell(&set->watcher);
    return status;
}

static struct link *open_link(void *owner, uint64_t peer)
{
    struct subscription_set *set = owner;
    const struct session *session = set->route.session;
    const struct subscriber_start *start = &set->start;
    ProtobufCBinaryData stream = bytes_to_wire(name_bytes(&set->route.stream));
    if (set->must_seek) {
        return links_open(session->links, peer, ROLE_BROKER,
                          ENVELOPE(SEEK, Seek, seek, .stream = stream, .time_ms = start->position,
                                   .is_ago = start->is_ago));
    }
    Wire__Resume past = *WIRE(Resume, resume, .incarnation = set->incarnation, .id = set->id,
                              .sequence = set->changer.number);
    return links_open(
        session->links, peer, ROLE_BROKER,
        ENVELOPE(OPEN_SUBSCRIBER, OpenSubscriber, open_subscriber, .stream = stream,
                 .start = start->kind,
                 .position = set->is_placed ? set->inbox.received : start->position,
                 .incarnation = start->incarnation, .token = set->token,
                 .name = bytes_to_wire(name_bytes(&start->name)), .is_group = start->is_group,
                 .key = bytes_to_wire(name_bytes(&start->key)),
                 .set = bytes_to_wire(name_bytes(&start->set)),
                 .keeps_filters = start->keeps_filters, .digest = set->digest,
                 .has_joined = set->incarnation != 0, .resume = set->is_placed ? &past : NULL));
}

void subscription_set_open(struct subscription_set *set, struct session *session,
                           const char *stream, const struct subscriber_start *start,
                           const char *const *filters, size_t count, struct watcher watcher)
{
    static const struct route_handler handler = {
        open_link, {receive_from_broker, send_change, lose_links}, fail};
    *set = (struct subscription_set){
        .route = {.session = session,
                  .handler = &handler,
                  .owner = set,
                  .stream = name_of_bytes(bytes_from_text(stream))},
        .watcher = watcher,
        .errand = {.run = run_errand, .owner = set},
        .start = *start,
        .must_seek = start->kind == WIRE__START__START_TIME,
        .token = random_next(&session->random) | 1,
        .end = UINT64_MAX,
        .inbox = {.is_shared = start->is_group, .until = UINT64_MAX},
        .receipts = {.is_named = start->name.text[0] != '\0',
                     .is_in_set = start->set.text[0] != '\0'},
    };
    set->start.keeps_filters |= count == 0;
    changer_begin(&set->changer,
                  &(struct filter_change){.removes_all = true, .adds = filters, .add_count = count},
                  &session->limits);
    if (failure_give(&set->changer.outcome, &set->failure) != STATUS_OK) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        set->digest = digest_add_filter(set->digest, bytes_from_text(filters[i]));
    }
    route_begin(&set->route);
}

void subscription_set_release(struct subscription_set *set)
{
    if (set->route.session == NULL) {
        return;
    }
    send_receipts(set, true);
    leave_sequencer(set, true);
    route_end(&set->route);
    inbox_release(&set->inbox);
    receipts_release(&set->receipts);
}

void subscription_set_change(struct subscription_set *set, const struct filter_change *change)
{
    if (failure_give(&set->failure, &set->changer.outcome) != STATUS_OK) {
        return;
    }
    if (set->inbox.is_shared) {
        error_set(&set->changer.outcome, STATUS_CONFLICT,
                  "a group's filters change only when it is opened with no other members");
        return;
    }
    set->receipts.has_removed |= change->removes_all || change->remove_count > 0;
    changer_begin(&set->changer, change, &set->route.session->limits);
    send_change(set);
}

bool subscription_set_has_news(const struct subscription_set *set)
{
    return inbox_has_news(&set->inbox) || set->failure.status != STATUS_OK;
}

enum status subscription_set_next(struct subscription_set *set, struct arrival *arrival,
                                  struct error *error)
{
    receipts_cursor(&set->receipts, &set->inbox);
    enum status status = inbox_next(&set->inbox, arrival, error);
    if (!receipts_note(&set->receipts, &set->inbox, status, arrival)) {
        status = FAIL_NO_MEMORY(error);
    }
    if (status == STATUS_PROTOCOL || status == STATUS_NO_MEMORY) {
        subscription_set_abandon(set, error);
    }
    if (status == STATUS_TIMEOUT && set->failure.status != STATUS_OK) {
        return failure_give(&set->failure, error);
    }
    /* A member of a group is sent more once it has read what it has. */
    send_receipts(set, status == STATUS_TIMEOUT && set->inbox.is_shared);
    return status;
}

bool subscription_set_is_false_start(const struct subscription_set *set, const struct arrival *gap)
{
    return !set->inbox.is_shared && set->receipts.read_end == 0 && gap->gap_end <= set->old_end;
}

enum status subscription_set_ack(struct subscription_set *set, uint64_t position,
                                 struct error *error)
{
    bool matters = set->receipts.is_named || set->receipts.is_in_set;
    enum status status = matters ? failure_give(&set->failure, error) : STATUS_OK;
    if (status == STATUS_OK) {
        status = receipts_add(&set->receipts, &set->inbox, position, error);
    }
    send_receipts(set, false);
    return status;
}

uint64_t subscription_set_commit(struct subscription_set *set)
{
    set->receipts.wanted += set->receipts.is_named;
    send_receipts(set, false);
    return set->receipts.wanted;
}
