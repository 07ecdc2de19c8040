/* Many streams on the simulator's cluster, whose scenarios have only one. */
#include <stdio.h>

#include "tests/sim/command.h"
#include "tests/unit/testing.h"

enum {
    STREAMS = 40,
    TURNS_MAX = 16
};

/* Sits before a node, and notes the links on which it is sent records. */
struct tap {
    struct endpoint node;
    struct map links;
};

static void receive(void *owner, uint64_t connection, struct bytes encoded)
{
    struct tap *tap = owner;
    struct frame frame;
    assert_ok(frame_decode((struct slice){.bytes = encoded}, &frame, NULL));
    if (frame.kind == FRAME_DATA && frame.from == ROLE_BROKER && frame.to == ROLE_BROKER &&
        map_get(&tap->links, frame.link) == NULL) {
        MUST(map_put(&tap->links, frame.link, tap));
    }
    tap->node.receive(tap->node.owner, connection, encoded);
}

static void lose(void *owner, uint64_t connection)
{
    struct tap *tap = owner;
    tap->node.lose(tap->node.owner, connection);
}

static struct name stream_name(size_t number)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "s%zu", number);
    return name;
}

static size_t count_whole_streams(const struct world *world)
{
    size_t count = 0;
    for (size_t i = 0; i < STREAMS; i++) {
        struct charter charter;
        count += etcd_read_charter(world->etcd, stream_name(i).text, &charter) &&
                 charter_count_sound(&charter) == 3;
    }
    return count;
}

TEST(a_broker_that_returns_is_sent_a_few_streams_at_a_time)
{
    struct tally tally = {0};
    struct world *world = world_new(1, &tally);
    command_run(world, "set nodes bms,bms,b");
    world_begin(world);
    for (size_t i = 0; i < STREAMS; i++) {
        world_await(world, world_ask(world, "stream-create", stream_name(i).text,
                                     WIRE(Settings, settings, )));
    }
    command_run(world, "wait 5s");
    assert_int_equal(count_whole_streams(world), STREAMS);
    command_run(world, "wipe n3 5s");
    command_run(world, "wait 4s");

    struct endpoint *endpoint = &world->nodes[2]->endpoint;
    struct tap tap = {.node = *endpoint};
    endpoint->receive = receive;
    endpoint->lose = lose;
    endpoint->owner = &tap;
    command_run(world, "hang n3 10s");
    command_run(world, "wait 9s");
    assert_int_equal(tap.links.count, TURNS_MAX);
    assert_int_equal(count_whole_streams(world), 0);

    command_run(world, "wait 3s");
    assert_int_equal(count_whole_streams(world), STREAMS);
    assert_ok(world->stage.failure.status);
    world_free(world);
    map_release(&tap.links);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_broker_that_returns_is_sent_a_few_streams_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
