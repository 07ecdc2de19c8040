#include "tests/unit/path/scene.h"

#include "client/core/exchange.h"
#include "proto/base/must.h"

struct scene *scene_new(uint64_t seed)
{
    struct scene *scene = must_allocate(sizeof *scene);
    scene->rig = rig_new(seed);
    scene->stream = "quakes";
    scene->id_attribute = "";
    scene->builder = must_have(event_builder_new());
    return scene;
}

void scene_free(struct scene *scene)
{
    for (size_t i = 0; i < scene->publishers.count; i++) {
        outbox_release(scene->publishers.items[i]);
        free(scene->publishers.items[i]);
    }
    for (size_t i = 0; i < scene->subscribers.count; i++) {
        subscription_set_release(scene->subscribers.items[i]);
        free(scene->subscribers.items[i]);
    }
    ARRAY_RELEASE(&scene->publishers);
    ARRAY_RELEASE(&scene->subscribers);
    event_builder_free(scene->builder);
    json_decref(scene->answer);
    rig_free(scene->rig);
    free(scene);
}

struct outbox *scene_publisher(struct scene *scene)
{
    event_builder_free(scene->builder);
    scene->builder = must_have(event_builder_new());
    struct outbox *publisher = must_allocate(sizeof *publisher);
    MUST(ARRAY_PUSH(&scene->publishers, publisher));
    outbox_open(publisher, &rig_connect(scene->rig)->session, scene->stream, scene->id_attribute,
                rig_watcher());
    rig_settle(scene->rig);
    return publisher;
}

enum status scene_change(struct scene *scene, struct subscription_set *subscriber,
                         struct filter_change change)
{
    subscription_set_change(subscriber, &change);
    rig_settle(scene->rig);
    assert_false(subscriber->changer.is_changing);
    return subscriber->changer.outcome.status;
}

struct subscription_set *scene_subscriber_at(struct scene *scene, struct subscriber_start start,
                                             struct filter_change first)
{
    struct subscription_set *subscriber = must_allocate(sizeof *subscriber);
    MUST(ARRAY_PUSH(&scene->subscribers, subscriber));
    subscription_set_open(subscriber, &rig_connect(scene->rig)->session, scene->stream, &start,
                          first.adds, first.add_count, rig_watcher());
    rig_settle(scene->rig);
    return subscriber;
}

struct subscription_set *scene_subscriber(struct scene *scene, Wire__Start start,
                                          const char *filter)
{
    return scene_subscriber_at(
        scene, (struct subscriber_start){.kind = start},
        (struct filter_change){.adds = &filter, .add_count = filter != NULL});
}

enum status scene_offer(struct scene *scene, struct outbox *publisher, int64_t v)
{
    static const uint8_t padding[512 * KIB];
    event_builder_clear(scene->builder);
    if (scene->puts_v_first) {
        event_builder_set(scene->builder, bytes_from_text("v"), value_integer(v));
    }
    event_builder_set(scene->builder, bytes_from_text("n"), value_integer(scene->published));
    event_builder_set(scene->builder, bytes_from_text("v"), value_integer(v));
    event_builder_set_payload(scene->builder, bytes_of(padding, scene->padding_bytes));
    struct event event;
    assert_ok(event_builder_finish(scene->builder, &event, NULL));
    enum status status = outbox_add(publisher, &event, &scene->error);
    scene->published += status == STATUS_OK;
    return status;
}

void scene_publish(struct scene *scene, struct outbox *publisher, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (scene_offer(scene, publisher, scene->published % 10) != STATUS_OK) {
            rig_settle(scene->rig);
            assert_ok(scene_offer(scene, publisher, scene->published % 10));
        }
    }
    rig_settle(scene->rig);
    assert_int_equal(publisher->acknowledged, publisher->queued);
}

enum status scene_read(struct scene *scene, struct subscription_set *subscriber,
                       struct received *received)
{
    struct arrival arrival;
    *received = (struct received){.n = -1};
    enum status status = subscription_set_next(subscriber, &arrival, &scene->error);
    if (status == STATUS_OK) {
        received->n = event_find(&arrival.event, bytes_from_text("n")).integer;
        received->position = arrival.position;
        uint64_t id = 0;
        for (struct cursor cursor = cursor_over(arrival.ids); cursor.rest.size > 0;) {
            id += cursor_varint(&cursor);
            received->ids |= (uint32_t)id < 64 ? UINT64_C(1) << (uint32_t)id : 0;
        }
    }
    return status;
}

enum status scene_next(struct scene *scene, struct subscription_set *subscriber,
                       struct received *received)
{
    enum status status = scene_read(scene, subscriber, received);
    while (status == STATUS_TIMEOUT) {
        rig_settle(scene->rig);
        if (!subscription_set_has_news(subscriber)) {
            break;
        }
        status = scene_read(scene, subscriber, received);
    }
    return status;
}

void scene_expect(struct scene *scene, struct subscription_set *subscriber, int64_t first,
                  int64_t end, int64_t step, uint64_t ids)
{
    for (int64_t n = first; n < end; n += step) {
        struct received received;
        assert_ok(scene_next(scene, subscriber, &received));
        assert_int_equal(received.n, n);
        assert_int_equal(received.ids, ids);
    }
}

void scene_expect_status(struct scene *scene, struct subscription_set *subscriber,
                         enum status status)
{
    struct received received;
    assert_int_equal(scene_next(scene, subscriber, &received), status);
}

enum status scene_request(struct scene *scene, const char *command, Wire__Storage storage)
{
    struct exchange exchange;
    exchange_begin(&exchange, &rig_connect(scene->rig)->session,
                   ENVELOPE(REQUEST, Request, request,
                            .command = bytes_to_wire(bytes_from_text(command)),
                            .name = bytes_to_wire(bytes_from_text(scene->stream)),
                            .settings = WIRE(Settings, settings, .storage = storage)),
                   rig_watcher());
    rig_settle(scene->rig);
    assert_true(exchange_is_settled(&exchange));
    json_decref(scene->answer);
    scene->answer = exchange.is_answered ? json_loads(exchange.json, 0, NULL) : NULL;
    scene->error = exchange.is_answered ? (struct error){0} : exchange.failure;
    exchange_release(&exchange);
    return scene->error.status;
}

int64_t scene_count(struct scene *scene, const char *key)
{
    assert_ok(scene_request(scene, "stream-info", WIRE__STORAGE__STORAGE_UNSET));
    assert_true(json_is_integer(json_object_get(scene->answer, key)));
    return json_integer_value(json_object_get(scene->answer, key));
}

int64_t scene_filters_held(struct scene *scene)
{
    assert_ok(scene_request(scene, "status", WIRE__STORAGE__STORAGE_UNSET));
    json_int_t filters = -1;
    assert_int_equal(json_unpack(scene->answer, "{s[{sI}]}", "nodes", "filters", &filters), 0);
    return filters;
}
