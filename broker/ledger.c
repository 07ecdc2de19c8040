#include "broker/ledger.h"

#include "broker/pass/journal.h"
#include "broker/pass/seating.h"
#include "broker/portrait.h"
#include "broker/publisher.h"
#include "broker/subscriber.h"
#include "proto/base/must.h"
#include "proto/event/batch.h"

#define BODY(name, record, arena)                                                                  \
    must_have(wire_unpack(&wire__##name##__descriptor, (record)->body, (arena)))

static void apply_batch(struct publisher *publisher, const struct record *record)
{
    struct stream *stream = publisher->stream;
    struct broker *broker = stream->broker;
    publisher->sequence = record->sequence;
    publisher->stored += record->kind == RECORD_EVENTS ? record->count : 0;
    if (record->kind == RECORD_EVENTS && publisher->id_attribute.text[0] != '\0') {
        MUST(names_load(&broker->names, batch_open(record->body).names, NULL) == STATUS_OK);
        repeats_commit(&stream->repeats, record->body, &broker->names,
                       name_bytes(&publisher->id_attribute), broker->config.settings.ids_max);
    }
    publisher_note_commit(publisher);
}

static void apply_to_publisher(struct stream *stream, const struct record *record,
                               struct arena *arena)
{
    struct publisher *publisher = map_get(&stream->publishers, record->owner);
    if (record->kind == RECORD_PUBLISHER_OPEN) {
        if (publisher == NULL) {
            publisher = publisher_new(stream, record->owner, BODY(publisher, record, arena));
        }
        publisher->is_logged = true;
    } else if (publisher != NULL && record->kind == RECORD_PUBLISHER_CLOSE) {
        publisher_free(publisher);
    } else if (publisher != NULL) {
        apply_batch(publisher, record);
    }
}

static void set_cursor(struct subscriber *subscriber, uint64_t cursor)
{
    subscriber->cursor = cursor;
    subscriber->reported = MAX(subscriber->reported, cursor);
    subscriber->appended = MAX(subscriber->appended, cursor);
    subscriptions_set_cursor(subscriber->stream->subscriptions, subscriber->id, cursor);
    subscriber->stream->sweep_due = true;
}

static void apply_cursors(struct stream *stream, const Wire__Cursors *cursors)
{
    for (size_t i = 0; i < MIN(cursors->n_subscribers, cursors->n_positions); i++) {
        struct subscriber *subscriber = map_get(&stream->subscribers, cursors->subscribers[i]);
        if (subscriber != NULL) {
            set_cursor(subscriber, MAX(subscriber->cursor, cursors->positions[i]));
        }
    }
}

static void apply_take(struct subscriber *subscriber, const Wire__Take *take)
{
    subscriber->token = take->token;
    subscriber->last_token = take->token != 0 ? take->token : subscriber->last_token;
    subscriber->set = name_of_bytes(bytes_from_wire(take->set));
    if (take->moves) {
        subscriber->reported = subscriber->appended = take->cursor;
        set_cursor(subscriber, take->cursor);
    }
    /* A set keeps waiting for a member while it changes hands. In a replay none is placed. */
    if (subscriber->place_token != 0 && subscriber_is_in_set(subscriber)) {
        subscriber_place(subscriber, subscriber->reported);
    } else {
        subscriber_unplace(subscriber);
    }
}

static void apply_change(struct subscriber *subscriber, const struct record *record,
                         const Wire__Change *change)
{
    if (!change->closes) {
        return;
    }
    subscriber->change_number = change->number;
    subscriber->changed_at = record->position;
    subscriber->next_id = change->next_id;
    if (subscriber->born_at == 0) {
        subscriber->born_at = record_end(record);
        subscriber->start = change->from;
        set_cursor(subscriber, change->from);
    }
}

static void apply_to_filters(struct subscriber *subscriber, const struct record *record)
{
    struct stream *stream = subscriber->stream;
    portraits_before_change(subscriber);
    subscriptions_apply(stream->subscriptions, record);
    if (record->kind != RECORD_HOLDING) {
        journal_add(stream, record);
    }
    stream->sweep_due = true;
}

static void apply_to_subscriber(struct stream *stream, const struct record *record,
                                struct arena *arena)
{
    struct subscriber *subscriber = map_get(&stream->subscribers, record->owner);
    if (record->kind == RECORD_SUBSCRIBER_OPEN) {
        if (subscriber == NULL) {
            subscriber = subscriber_new(stream, record->owner, BODY(subscriber, record, arena));
        }
        subscriber->is_logged = true;
        set_cursor(subscriber, subscriber->cursor);
    } else if (subscriber == NULL) {
        return;
    } else if (record->kind == RECORD_TAKE) {
        apply_take(subscriber, BODY(take, record, arena));
    } else if (record->kind == RECORD_SUBSCRIBER_CLOSE) {
        apply_to_filters(subscriber, record);
        subscriber_unplace(subscriber);
        subscriber_free(subscriber);
    } else {
        apply_to_filters(subscriber, record);
        if (record->kind == RECORD_CHANGE) {
            apply_change(subscriber, record, BODY(change, record, arena));
        }
    }
}

void ledger_apply(struct stream *stream, const struct record *record)
{
    struct arena arena = {0};
    if (record_is_publishers(record)) {
        apply_to_publisher(stream, record, &arena);
    } else if (record->kind == RECORD_CURSORS) {
        apply_cursors(stream, BODY(cursors, record, &arena));
    } else if (record->kind != RECORD_SKIP) {
        apply_to_subscriber(stream, record, &arena);
    }
    arena_release(&arena);
}
