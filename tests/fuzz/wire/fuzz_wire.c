/* The wire decoders of a whole server and of a client. An honest publisher and subscriber are at
 * work on a rig, and the input is a list of steps that alter their frames on the way, or put in
 * others:
 *
 *     input = u8 kind of subscriber  step*
 *     step  = u8 action  u8 place  u8 size  size bytes
 *
 * So the fuzzer starts from real conversations, and reaches what lies behind each handshake.
 * Whatever happens, the server must then still serve a new client. */
#include <stdio.h>

#include "client/core/exchange.h"
#include "client/core/outbox.h"
#include "client/core/subscription_set.h"
#include "proto/base/must.h"
#include "proto/formats/json.h"
#include "tests/rig/rig.h"

enum action {
    ACTION_PUBLISH,
    ACTION_CHANGE,
    ACTION_REQUEST,
    ACTION_READ,
    ACTION_STEP,
    ACTION_SETTLE,
    ACTION_DISK,
    ACTION_OVERWRITE,
    ACTION_REPLACE_TAIL,
    ACTION_ACKNOWLEDGE,
    ACTION_WAIT,
    ACTION_RESTART,
    ACTION_COUNT,
};

struct party {
    struct session *session;
    struct outbox outbox;
    struct subscription_set set;
    struct exchange exchange;
    struct event_builder *builder;
    char filter[256];
    const char *filters[2];
    uint64_t removed;
    uint64_t last_position;
};

static void join(struct party *party, struct rig *rig, const char *stream, uint8_t kind)
{
    *party = (struct party){.session = &rig_connect(rig)->session,
                            .builder = must_have(event_builder_new()),
                            .filters = {"a.b[0] = 1", party->filter}};
    struct subscriber_start start = {.kind = WIRE__START__START_FIRST, .is_group = (kind & 3) == 3};
    start.name = name_of_bytes(bytes_from_text((kind & 1) != 0 ? "name" : ""));
    start.key = name_of_bytes(bytes_from_text((kind & 7) == 7 ? "a.b[1]" : ""));
    start.set = name_of_bytes(bytes_from_text((kind & 6) == 4 ? "set" : ""));
    outbox_open(&party->outbox, party->session, stream, (kind & 8) != 0 ? "a.b[2]" : "",
                rig_watcher());
    subscription_set_open(&party->set, party->session, stream, &start, party->filters, 1,
                          rig_watcher());
}

static void leave(struct party *party)
{
    outbox_release(&party->outbox);
    subscription_set_release(&party->set);
    exchange_release(&party->exchange);
    event_builder_free(party->builder);
}

static void publish(struct party *party)
{
    struct event event;
    MUST(json_read_event(bytes_from_text("{\"a\": {\"b\": [1, \"x\", 2.5]}, \"c\": 1e999}"),
                         &LIMITS_DEFAULT, party->builder, NULL) == STATUS_OK &&
         event_builder_finish(party->builder, &event, NULL) == STATUS_OK);
    (void)!outbox_add(&party->outbox, &event, NULL);
}

static void change(struct party *party, uint8_t place, struct bytes text)
{
    if (party->set.is_placed && !party->set.changer.is_changing) {
        snprintf(party->filter, sizeof party->filter, "%.*s", BYTES_PRINT(text));
        party->removed = place >> 4;
        subscription_set_change(&party->set,
                                &(struct filter_change){.removes_all = (place & 1) != 0,
                                                        .removes = &party->removed,
                                                        .remove_count = place >> 1 & 1,
                                                        .adds = party->filters,
                                                        .add_count = place >> 2 & 2});
    }
}

static void request(struct party *party, uint8_t place)
{
    static const char *const commands[] = {
        "status",          "stream-list",     "stream-info",
        "stream-create",   "stream-set",      "stream-delete",
        "subscriber-list", "subscriber-info", "subscriber-delete",
        "subscriber-lag"};
    exchange_release(&party->exchange);
    exchange_begin(
        &party->exchange, party->session,
        ENVELOPE(REQUEST, Request, request,
                 .command = bytes_to_wire(bytes_from_text(commands[place % COUNT_OF(commands)])),
                 .name = bytes_to_wire(bytes_from_text("s")),
                 .subscriber = bytes_to_wire(bytes_from_text("name")),
                 .settings = WIRE(Settings, settings, .storage = (Wire__Storage)(place >> 6),
                                  .sync = (Wire__Sync)(place >> 4 & 3), .retain_ms = place & 16)),
        rig_watcher());
}

static size_t read_all(struct party *party)
{
    size_t count = 0;
    struct arrival arrival;
    struct error error;
    struct buffer json = {0};
    for (; subscription_set_next(&party->set, &arrival, &error) == STATUS_OK; count++) {
        party->last_position = arrival.position;
        json_write_event(&json, &arrival.event);
    }
    buffer_release(&json);
    return count;
}

static void alter(struct rig_frame *queued, size_t place, struct bytes bytes, bool keeps_tail)
{
    struct bytes old = queued->encoded.bytes;
    struct buffer altered = {0};
    place = MIN(place, old.size);
    buffer_append(&altered, bytes_of(old.data, place));
    buffer_append(&altered, bytes);
    if (keeps_tail) {
        buffer_append(&altered, bytes_after(old, MIN(altered.size, old.size)));
    }
    slice_release(&queued->encoded);
    MUST(slice_copy(&queued->encoded, buffer_bytes(&altered)));
    buffer_release(&altered);
}

static void take_step(struct rig *rig, struct party *party, struct cursor *input)
{
    uint8_t choice = cursor_u8(input);
    uint8_t place = cursor_u8(input);
    struct bytes bytes = cursor_take(input, cursor_u8(input));
    enum action action = (choice & 0x7f) % ACTION_COUNT;
    if (action == ACTION_PUBLISH) {
        publish(party);
    } else if (action == ACTION_CHANGE) {
        change(party, place, bytes);
    } else if (action == ACTION_REQUEST) {
        request(party, place);
    } else if (action == ACTION_READ) {
        read_all(party);
    } else if (action == ACTION_STEP) {
        rig_step(rig, place % RIG_PART_COUNT);
    } else if (action == ACTION_SETTLE) {
        rig_settle(rig);
    } else if (action == ACTION_DISK) {
        rig->disk.refuses_events = (place & 1) != 0;
        rig->disk.refuses_all = (place & 6) == 6;
    } else if (action == ACTION_ACKNOWLEDGE) {
        (void)!subscription_set_ack(&party->set, party->last_position - (place & 3), NULL);
        if ((place & 4) != 0) {
            subscription_set_commit(&party->set);
        }
    } else if (action == ACTION_WAIT) {
        rig_wait_ms(rig, place * 4);
    } else if (action == ACTION_RESTART) {
        rig_start(rig);
    } else if (choice < 0x80 && rig->to_server.count > 0) {
        alter(&FIFO_LAST(&rig->to_server), place, bytes, action == ACTION_OVERWRITE);
    } else if (rig->to_clients.count > 0) {
        alter(&FIFO_LAST(&rig->to_clients), place, bytes, action == ACTION_OVERWRITE);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct rig *rig = rig_new(1);
    rig->config.delivery.unit_queue_bytes = 64;
    rig->config.delivery.ack_timeout_ms = 400;
    rig->config.delivery.tries_max = 2;
    rig->config.settings.absence_ms = 900;
    rig->config.settings.segment_bytes = KIB;
    rig_start(rig);
    struct party party;
    struct cursor input = cursor_over(bytes_of(data, size));
    join(&party, rig, "s", cursor_u8(&input));
    while (input.rest.size > 0) {
        take_step(rig, &party, &input);
    }
    rig_settle(rig);
    read_all(&party);
    rig->disk.refuses_events = rig->disk.refuses_all = false;

    struct party newcomer;
    join(&newcomer, rig, "a-stream-of-its-own", 0);
    publish(&newcomer);
    rig_settle(rig);
    MUST(read_all(&newcomer) == 1);
    leave(&newcomer);
    leave(&party);
    rig_free(rig);
    return 0;
}
