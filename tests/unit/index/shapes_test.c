/* Crowds of like filters, each of which makes the tree take a shape of its own. The index must stay
 * exact while that shape grows, while its filters are replaced, and while it shrinks. */
#include <math.h>

#include "tests/unit/index/trial.h"

struct shape {
    /* `serial` counts the filters written so far. */
    void (*write_filter)(struct trial *trial, int serial);
    void (*write_event)(struct trial *trial, int serial);
    int count;
};

static int below(struct trial *trial, int bound)
{
    return (int)random_below(&trial->random, (uint64_t)bound);
}

static size_t check(struct trial *trial, const struct shape *shape, int serial)
{
    for (int i = 0; i < 24; i++) {
        shape->write_event(trial, serial);
        trial_add_json(trial);
    }
    return trial_check(trial);
}

/* Bit i of `bulk_stages` has stage i load its filters in bulk. */
static void try_loading(struct shape shape, unsigned bulk_stages)
{
    struct trial *trial = trial_new((uint64_t)shape.count + bulk_stages);
    int serial = 0;
    size_t matches = 0;
    for (int stage = 0; stage < 6; stage++) {
        trial->stages = bulk_stages >> stage & 1;
        for (int i = 0; i < shape.count / 3; i++) {
            if (stage >= 3) {
                trial_remove_any(trial, 1);
            }
            shape.write_filter(trial, serial++);
            trial_insert(trial);
        }
        matches += check(trial, &shape, serial);
    }
    while (trial->live_count > 8) {
        trial_remove_any(trial, trial->live_count * 3 / 4);
        matches += check(trial, &shape, serial);
    }
    assert_true(matches > 50);
    trial_free(trial);
}

static void try_shape(struct shape shape)
{
    try_loading(shape, 0x10);
    try_loading(shape, 0x2f);
}

static void write_rising_range(struct trial *trial, int serial)
{
    buffer_print(&trial->text, "x BETWEEN %d AND %d", 5 * serial, 5 * serial + below(trial, 40));
}

static void write_x_so_far(struct trial *trial, int serial)
{
    buffer_print(&trial->text, "{\"x\": %d}", below(trial, 5 * serial));
}

TEST(filters_that_arrive_in_order)
{
    try_shape((struct shape){write_rising_range, write_x_so_far, 6000});
}

/* The first filters set a grid that is far too fine for the rest. */
static void write_scattering_range(struct trial *trial, int serial)
{
    int low = below(trial, serial < 1000 ? 1000 : 1000000);
    buffer_print(&trial->text, "x BETWEEN %d AND %d.5", low, low + below(trial, 20));
}

static void write_x_near_or_far(struct trial *trial, int serial)
{
    (void)serial;
    buffer_print(&trial->text, "{\"x\": %d}", below(trial, below(trial, 2) ? 1000 : 1000000));
}

TEST(filters_that_scatter_after_a_tight_start)
{
    try_shape((struct shape){write_scattering_range, write_x_near_or_far, 6000});
}

static void write_threshold(struct trial *trial, int serial)
{
    static const char *const operators[] = {">", ">=", "<", "<="};
    (void)serial;
    buffer_print(&trial->text, "x %s %d", PICK(&trial->random, operators), below(trial, 1000));
}

TEST(thresholds_from_above_and_below)
{
    try_shape((struct shape){write_threshold, write_x_near_or_far, 18000});
}

static double any_magnitude(struct trial *trial)
{
    return (below(trial, 4) == 0 ? -1 : 1) * exp2(below(trial, 6000) / 100.0 - 20);
}

static void write_relative_range(struct trial *trial, int serial)
{
    (void)serial;
    double middle = any_magnitude(trial);
    buffer_print(&trial->text, "x BETWEEN %.6e AND %.6e", middle - fabs(middle) / 10,
                 middle + fabs(middle) / 10);
}

static void write_x_of_any_magnitude(struct trial *trial, int serial)
{
    (void)serial;
    buffer_print(&trial->text, "{\"x\": %.6e}", any_magnitude(trial));
}

TEST(ranges_over_many_magnitudes)
{
    try_shape((struct shape){write_relative_range, write_x_of_any_magnitude, 6000});
}

static void write_rare_attributes(struct trial *trial, int serial)
{
    (void)serial;
    buffer_print(&trial->text, "a%d > %d AND a%d <= %d", below(trial, 200), below(trial, 10),
                 below(trial, 200), below(trial, 10));
}

static void write_some_attributes(struct trial *trial, int serial)
{
    (void)serial;
    for (int i = 0; i < 20; i++) {
        buffer_print(&trial->text, "%c\"a%d\": %d", i == 0 ? '{' : ',', 10 * i + below(trial, 10),
                     below(trial, 10));
    }
    buffer_append_text(&trial->text, "}");
}

TEST(filters_over_hundreds_of_attributes)
{
    try_shape((struct shape){write_rare_attributes, write_some_attributes, 6000});
}

static void write_exclusion(struct trial *trial, int serial)
{
    (void)serial;
    buffer_print(&trial->text, "x <> %d", below(trial, 1000));
}

TEST(one_huge_leaf_that_no_cut_can_split)
{
    try_shape((struct shape){write_exclusion, write_x_near_or_far, 12000});
}

/* Directories nest and stand side by side, so one that is undone hands its filters to another. */
static void write_boxes_then_strips(struct trial *trial, int serial)
{
    int y = below(trial, 1000);
    buffer_print(&trial->text, "y BETWEEN %d AND %d", y, y + below(trial, 100));
    if (serial < 2000 || below(trial, 3) == 0) {
        int x = below(trial, serial < 4000 ? 20 : 1000000);
        buffer_print(&trial->text, " AND x BETWEEN %d AND %d.5", x, x);
    }
}

static void write_point(struct trial *trial, int serial)
{
    (void)serial;
    buffer_print(&trial->text, "{\"x\": %d, \"y\": %d}", below(trial, 20), below(trial, 1000));
}

TEST(boxes_that_give_way_to_strips)
{
    try_shape((struct shape){write_boxes_then_strips, write_point, 9000});
}

static void write_long_list(struct trial *trial, int serial)
{
    buffer_print(&trial->text, "y %s IN (0", serial % 4 == 0 ? "NOT" : "");
    for (int left = below(trial, 400); left > 0; left--) {
        buffer_print(&trial->text, ", %d", below(trial, 1000));
    }
    buffer_append_text(&trial->text, ")");
}

TEST(long_lists_of_values)
{
    try_shape((struct shape){write_long_list, write_point, 600});
}

/* In full, each would be 2^40 conjunctions. */
static void write_product_of_unions(struct trial *trial, int serial)
{
    (void)serial;
    for (int i = 0; i < 40; i++) {
        buffer_print(&trial->text, "%s(x <> %d OR y > %d AND x + y <> %d)", i == 0 ? "" : " AND ",
                     below(trial, 60), below(trial, 1000), below(trial, 1000));
    }
}

TEST(filters_too_large_to_multiply_out)
{
    try_shape((struct shape){write_product_of_unions, write_point, 150});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_that_arrive_in_order),
        cmocka_unit_test(filters_that_scatter_after_a_tight_start),
        cmocka_unit_test(thresholds_from_above_and_below),
        cmocka_unit_test(ranges_over_many_magnitudes),
        cmocka_unit_test(filters_over_hundreds_of_attributes),
        cmocka_unit_test(one_huge_leaf_that_no_cut_can_split),
        cmocka_unit_test(boxes_that_give_way_to_strips),
        cmocka_unit_test(long_lists_of_values),
        cmocka_unit_test(filters_too_large_to_multiply_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
