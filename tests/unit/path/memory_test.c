#include <malloc.h>

#include "tests/unit/path/scene.h"

/* A sanitizer has an allocator of its own. */
size_t sanitizer_heap_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes")
    __attribute__((weak));

static size_t heap_bytes(void)
{
    return sanitizer_heap_bytes != NULL ? sanitizer_heap_bytes()
                                        : mallinfo2().uordblks + mallinfo2().hblkhd;
}

/* The rig's disk is in the heap too, so retention has to keep up as well. */
static size_t growth_past_a_subscriber_that_never_reads(size_t queue_bytes)
{
    struct scene *scene = scene_new(1);
    scene->padding_bytes = 64 * KIB;
    scene->rig->config.settings.retain_bytes = 2 * MIB;
    scene->rig->config.delivery.unit_queue_bytes = queue_bytes;
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    scene_subscriber(scene, NOW, "");
    scene_publish(scene, publisher, 16 * MIB / scene->padding_bytes);
    size_t before = heap_bytes();

    scene_publish(scene, publisher, 64 * MIB / scene->padding_bytes);

    size_t after = heap_bytes();
    scene_free(scene);
    return after - MIN(before, after);
}

TEST(only_its_queue_is_kept_for_a_subscriber_that_never_reads)
{
    assert_in_range(growth_past_a_subscriber_that_never_reads(MIB), 0, 2 * MIB);
    assert_in_range(growth_past_a_subscriber_that_never_reads(128 * MIB), 60 * MIB, 128 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_its_queue_is_kept_for_a_subscriber_that_never_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
