/* Publishers and subscribers on a rig, for tests of the whole path. Events are {n, v}, where n
 * counts all that the scene has published, so a test can say exactly which should come. */
#pragma once

#include <jansson.h>

#include "client/core/outbox.h"
#include "client/core/subscription_set.h"
#include "proto/event/builder.h"
#include "tests/rig/rig.h"
#include "tests/unit/testing.h"

struct scene {
    struct rig *rig;
    const char *stream;
    const char *id_attribute; /* Of new publishers. */
    size_t padding_bytes;     /* Each event's payload. */
    bool puts_v_first;        /* So that its events have another table of names. */
    int64_t published;
    struct event_builder *builder;
    ARRAY(struct outbox *) publishers;
    ARRAY(struct subscription_set *) subscribers;
    json_t *answer;
    struct error error;
};

/* Declares a test of a new scene, whose rig is not yet started. */
#define SCENE_TEST(name)                                                                           \
    static void name##_in(struct scene *scene);                                                    \
    TEST(name)                                                                                     \
    {                                                                                              \
        struct scene *scene = scene_new(1);                                                        \
        name##_in(scene);                                                                          \
        scene_free(scene);                                                                         \
    }                                                                                              \
    static void name##_in(struct scene *scene)

struct scene *scene_new(uint64_t seed);
void scene_free(struct scene *scene);

/* Each has a connection of its own. The rig settles. `filter` may be NULL. */
struct outbox *scene_publisher(struct scene *scene);
struct subscription_set *scene_subscriber(struct scene *scene, Wire__Start start,
                                          const char *filter);
struct subscription_set *scene_subscriber_at(struct scene *scene, struct subscriber_start start,
                                             struct filter_change first);

#define NOW WIRE__START__START_NOW
#define START WIRE__START__START_FIRST
#define ADDS(...)                                                                                  \
    .adds = (const char *const[]){__VA_ARGS__},                                                    \
    .add_count = COUNT_OF(((const char *const[]){__VA_ARGS__}))

/* Makes a change, settles, and gives its outcome. */
enum status scene_change(struct scene *scene, struct subscription_set *subscriber,
                         struct filter_change change);

/* Queues one event, and does not step the rig. */
enum status scene_offer(struct scene *scene, struct outbox *publisher, int64_t v);

/* Publishes `count` events with v = n % 10, and sees them acknowledged. */
void scene_publish(struct scene *scene, struct outbox *publisher, size_t count);

struct received {
    int64_t n;
    uint64_t position;
    uint64_t ids; /* A bit for each of the first 64 since the last swap. */
};

/* Does not step the rig. */
enum status scene_read(struct scene *scene, struct subscription_set *subscriber,
                       struct received *received);

/* Settles as needed, so STATUS_TIMEOUT means that nothing more will come. */
enum status scene_next(struct scene *scene, struct subscription_set *subscriber,
                       struct received *received);

/* The next events are n = first, first + step... below `end`, each with these ids. */
void scene_expect(struct scene *scene, struct subscription_set *subscriber, int64_t first,
                  int64_t end, int64_t step, uint64_t ids);
void scene_expect_status(struct scene *scene, struct subscription_set *subscriber,
                         enum status status);

/* Asks the broker about the scene's stream. The answer is left in the scene. */
enum status scene_request(struct scene *scene, const char *command, Wire__Storage storage);

/* A count from stream-info. */
int64_t scene_count(struct scene *scene, const char *key);

/* How many filters the matcher holds. */
int64_t scene_filters_held(struct scene *scene);
