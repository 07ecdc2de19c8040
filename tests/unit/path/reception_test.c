/* First messages that a broker must refuse: without the right, too many at once, or too late. */
#include "tests/unit/path/scene.h"

enum {
    SERVER_PEER = 1,
    CENSUSES_MAX = 32
};

struct reply {
    Wire__Message__BodyCase kind;
    struct error end;
};

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    (void)error;
    ((struct reply *)owner)->kind = message->envelope->body_case;
    return STATUS_OK;
}

static void ended(void *owner, const struct error *reason)
{
    ((struct reply *)owner)->end = *reason;
}

/* With a bare link, since the client's core would ask again. */
static void ask(struct rig_client *client, const Wire__Message *question, struct reply *reply)
{
    static const struct link_handler handler = {receive, NULL, ended};
    *reply = (struct reply){0};
    link_adopt(links_open(client->session.links, SERVER_PEER, ROLE_BROKER, question), &handler,
               reply, 0);
}

static struct reply locate(struct scene *scene, const char *stream)
{
    struct reply reply;
    ask(rig_connect(scene->rig),
        ENVELOPE(LOCATE, Locate, locate, .stream = bytes_to_wire(bytes_from_text(stream))), &reply);
    rig_settle(scene->rig);
    return reply;
}

/* Every key has the rights at `host`, over one stream. */
static bool permits(void *host, uint64_t peer, enum right right, struct bytes stream)
{
    (void)peer;
    return (*(unsigned *)host & 1U << right) != 0 && bytes_equal(stream, bytes_from_text("quakes"));
}

SCENE_TEST(any_right_over_a_stream_locates_it_and_no_other)
{
    unsigned rights = 0;
    scene->rig->config.cluster.guard = (struct guard){permits, &rights};
    rig_start(scene->rig);
    assert_int_equal(locate(scene, "quakes").end.status, STATUS_DENIED);
    for (enum right right = RIGHT_PUBLISH; right <= RIGHT_ADMIN; right++) {
        rights = 1U << right;
        assert_int_equal(locate(scene, "quakes").kind, WIRE__MESSAGE__BODY_MOVED);
        struct reply refused = locate(scene, "orders");
        assert_int_equal(refused.kind, WIRE__MESSAGE__BODY__NOT_SET);
        assert_int_equal(refused.end.status, STATUS_DENIED);
        assert_contains(refused.end.message, "'orders'");
    }
    assert_int_equal(locate(scene, "../quakes").end.status, STATUS_INVALID);
}

static size_t count_listed(struct scene *scene)
{
    assert_ok(scene_request(scene, "stream-list", WIRE__STORAGE__STORAGE_UNSET));
    assert_true(json_is_array(json_object_get(scene->answer, "streams")));
    return json_array_size(json_object_get(scene->answer, "streams"));
}

SCENE_TEST(any_right_over_a_stream_shows_it_in_a_list)
{
    unsigned rights = 1U << RIGHT_PUBLISH;
    scene->rig->config.cluster.guard = (struct guard){permits, &rights};
    rig_start(scene->rig);
    scene_publish(scene, scene_publisher(scene), 1);
    for (enum right right = RIGHT_PUBLISH; right <= RIGHT_ADMIN; right++) {
        rights = 1U << right;
        assert_int_equal(count_listed(scene), 1);
    }
    rights = 0;
    assert_int_equal(count_listed(scene), 0);
}

SCENE_TEST(a_census_too_many_is_refused_until_the_others_have_ended)
{
    rig_start(scene->rig);
    struct rig_client *client = rig_connect(scene->rig);
    rig_settle(scene->rig);
    struct reply replies[CENSUSES_MAX + 1];
    for (size_t i = 0; i < COUNT_OF(replies); i++) {
        ask(client,
            ENVELOPE(REQUEST, Request, request,
                     .command = bytes_to_wire(bytes_from_text("status"))),
            &replies[i]);
    }
    while (rig_step(scene->rig, RIG_TO_SERVER)) {
    }
    rig_settle(scene->rig);

    for (size_t i = 0; i < CENSUSES_MAX; i++) {
        assert_int_equal(replies[i].kind, WIRE__MESSAGE__BODY_ANSWER);
    }
    assert_int_equal(replies[CENSUSES_MAX].end.status, STATUS_UNAVAILABLE);
    assert_contains(replies[CENSUSES_MAX].end.message, "under way");
    assert_ok(scene_request(scene, "status", WIRE__STORAGE__STORAGE_UNSET));
}

SCENE_TEST(a_late_opening_by_a_member_that_has_left_does_not_take_its_name_back)
{
    rig_start(scene->rig);
    struct subscriber_start start = {.name = {"alerts"}, .set = {"all"}};
    struct filter_change filters = {ADDS("v = 1")};
    struct subscription_set *first = scene_subscriber_at(scene, start, filters);
    uint64_t token = first->token;
    subscription_set_release(first);
    *first = (struct subscription_set){0};
    rig_settle(scene->rig);
    struct subscription_set *second = scene_subscriber_at(scene, start, filters);

    struct reply reply;
    ask(rig_connect(scene->rig),
        ENVELOPE(OPEN_SUBSCRIBER, OpenSubscriber, open_subscriber, .token = token,
                 .stream = bytes_to_wire(bytes_from_text(scene->stream)),
                 .name = bytes_to_wire(name_bytes(&start.name)),
                 .set = bytes_to_wire(name_bytes(&start.set))),
        &reply);
    rig_settle(scene->rig);
    assert_int_equal(reply.end.status, STATUS_SUPERSEDED);
    scene_expect_status(scene, second, STATUS_TIMEOUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_right_over_a_stream_locates_it_and_no_other),
        cmocka_unit_test(any_right_over_a_stream_shows_it_in_a_list),
        cmocka_unit_test(a_census_too_many_is_refused_until_the_others_have_ended),
        cmocka_unit_test(a_late_opening_by_a_member_that_has_left_does_not_take_its_name_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
