#include <math.h>

#include "proto/base/utf8.h"
#include "proto/cubes/tree.h"
#include "proto/formats/json.h"
#include "tests/unit/cubes/support.h"

static void cut(struct cubes *cubes, uint32_t cube, const char *path, struct value value,
                uint32_t owner)
{
    struct axis axis = {bytes_from_text(path), value_kind(&value)};
    assert_true(cubes_cut(cubes, cube, axis, axis_key(axis.kind, &value), owner * OWNER_WIDTH));
}

/* Owner 0 has x below 30, and 1 has it up to 30.5. The rest is cut by é, of which 3 and 4 share the
 * high side. */
static struct cubes *example(void)
{
    struct cubes *cubes = cubes_whole(5);
    cut(cubes, 0, "x", value_integer(30), 1);
    cut(cubes, 1, "x", value_double(30.5), 2);
    struct axis text = {bytes_from_text("é"), KIND_TEXT};
    assert_true(cubes_cut(cubes, 2, text, UINT64_MAX / 4, 3 * OWNER_WIDTH));
    return cubes;
}

static uint32_t owner_of(struct cubes *cubes, const char *json, uint64_t position)
{
    struct event_builder *builder = event_builder_new();
    struct event event;
    assert_ok(json_read_event(bytes_from_text(json), &LIMITS_DEFAULT, builder, NULL));
    assert_ok(event_builder_finish(builder, &event, NULL));
    uint32_t owner = route(cubes, &event, position).owner;
    event_builder_free(builder);
    return owner;
}

static uint64_t owners_needing(const struct cubes *cubes, const char *text)
{
    struct filter *filter = parse(text);
    uint64_t owners = 0;
    for (uint32_t owner = 0; owner < cubes_owner_count(cubes); owner++) {
        owners |= (uint64_t)cubes_need(cubes, owner, filter) << owner;
    }
    filter_free(filter);
    return owners;
}

TEST(every_spelling_of_30_reaches_the_one_owner_of_x_equals_30)
{
    struct cubes *cubes = example();
    assert_int_equal(owners_needing(cubes, "x = 30"), 1 << 1);
    assert_int_equal(owner_of(cubes, "{\"x\": 30}", 0), 1);
    assert_int_equal(owner_of(cubes, "{\"x\": 30.000}", 0), 1);
    assert_int_equal(owner_of(cubes, "{\"x\": 3.0e1}", 0), 1);
    assert_int_equal(owner_of(cubes, "{\"x\": 29.999999999999996}", 0), 0);
    assert_int_equal(owner_of(cubes, "{\"x\": \"30\"}", 0), 0);
    assert_int_equal(owner_of(cubes, "{\"y\": 30}", 0), 0);
    cubes_free(cubes);
}

TEST(a_filter_goes_only_where_it_can_be_true)
{
    struct cubes *cubes = example();
    assert_int_equal(owners_needing(cubes, "x < 30"), 0x01);
    assert_int_equal(owners_needing(cubes, "30 >= x"), 0x03);
    assert_int_equal(owners_needing(cubes, "NOT (x < 30 OR y = 1)"), 0x1e);
    assert_int_equal(owners_needing(cubes, "x NOT BETWEEN 30 AND 31"), 0x1d);
    assert_int_equal(owners_needing(cubes, "x IN (1, 99)"), 0x1d);
    assert_int_equal(owners_needing(cubes, "x IS NULL OR x LIKE 'a%' OR x"), 0x01);
    assert_int_equal(owners_needing(cubes, "x > 40 AND \"é\" = 1"), 0x04);
    assert_int_equal(owners_needing(cubes, "x = 30 OR y = 1"), 0x1f);
    cubes_free(cubes);
}

TEST(owners_share_a_whole_cube_evenly_at_any_stride)
{
    struct cubes *cubes = cubes_whole(OWNERS_MAX);
    assert_int_equal(cubes_owners_of(cubes, 0), UINT64_MAX);
    for (uint64_t stride = 1; stride <= OWNERS_MAX; stride *= 8) {
        uint32_t counts[OWNERS_MAX] = {0};
        for (uint64_t i = 0; i < 100 * OWNERS_MAX; i++) {
            counts[owner_of(cubes, "{}", i * stride)]++;
        }
        for (size_t owner = 0; owner < OWNERS_MAX; owner++) {
            assert_in_range(counts[owner], 95, 105);
        }
    }
    cubes_free(cubes);
}

TEST(a_region_depends_on_its_space_and_not_on_the_order_of_cuts)
{
    struct cubes *one = cubes_whole(3);
    cut(one, 0, "x", value_integer(1), 1);
    cut(one, 1, "y", value_integer(2), 2);
    struct cubes *other = cubes_whole(4);
    cut(other, 0, "y", value_integer(2), 2);
    cut(other, 1, "x", value_integer(1), 3);
    assert_int_equal(cubes_region(one, 2), cubes_region(other, 3));
    assert_int_not_equal(cubes_region(one, 1), cubes_region(other, 2));
    assert_int_not_equal(cubes_region(one, 0), cubes_region(other, 0));
    cubes_free(one);
    cubes_free(other);
}

TEST(a_cube_gives_its_sides_and_its_owners_shares)
{
    struct cubes *cubes = example();
    assert_int_equal(cubes_axis_count(cubes), 2);
    struct cube_side lowest = cubes_side(cubes, 0, 0);
    assert_true(isnan(lowest.low) && lowest.high == 30 && !lowest.is_text);
    struct cube_side uncut = cubes_side(cubes, 0, 1);
    assert_true(isnan(uncut.low) && isnan(uncut.high));
    struct cube_side hashed = cubes_side(cubes, 3, 1);
    assert_true(hashed.low == 0.25 && isnan(hashed.high) && hashed.is_text);

    assert_true(cubes_share(cubes, 0, 0) == 1 && cubes_share(cubes, 0, 1) == 0);
    assert_true(cubes_share(cubes, 3, 3) == 0.5 && cubes_share(cubes, 3, 4) == 0.5);
    cubes_free(cubes);
}

TEST(a_decoded_map_has_the_same_cubes)
{
    static const char *const descriptions[] = {"x < 30", "x >= 30 AND x < 30.5",
                                               "x >= 30.5 AND hash(é) < 25%",
                                               "x >= 30.5 AND hash(é) >= 25%"};
    static const uint64_t owners[] = {0x01, 0x02, 0x04, 0x18};
    struct cubes *cubes = example();
    struct buffer buffer = {0};
    cubes_encode(cubes, &buffer);
    struct cubes *decoded = cubes_decode(buffer_bytes(&buffer));
    assert_non_null(decoded);
    assert_int_equal(cubes_count(decoded), COUNT_OF(owners));
    for (uint32_t i = 0; i < COUNT_OF(owners); i++) {
        buffer_clear(&buffer);
        cubes_describe(decoded, i, &buffer);
        assert_string_equal(buffer_text(&buffer), descriptions[i]);
        assert_int_equal(cubes_owners_of(decoded, i), owners[i]);
        assert_int_equal(cubes_region(decoded, i), cubes_region(cubes, i));
    }
    buffer_release(&buffer);
    cubes_free(decoded);
    cubes_free(cubes);
}

static void check_if_accepted(struct bytes encoded)
{
    struct cubes *cubes = cubes_decode(encoded);
    if (cubes == NULL) {
        return;
    }
    struct buffer text = {0};
    uint64_t owners = 0;
    for (uint32_t i = 0; i < cubes_count(cubes); i++) {
        cubes_describe(cubes, i, &text);
        owners |= cubes_owners_of(cubes, i);
    }
    assert_true(utf8_is_valid(buffer_bytes(&text)));
    assert_int_equal(owners, UINT64_MAX >> (64 - cubes_owner_count(cubes)));
    assert_true(owners_needing(cubes, "x = 31") >> owner_of(cubes, "{\"x\": 31}", 7) & 1);
    buffer_release(&text);
    cubes_free(cubes);
}

TEST(a_damaged_encoding_is_refused_or_is_still_a_sound_map)
{
    struct cubes *cubes = example();
    struct buffer encoded = {0};
    cubes_encode(cubes, &encoded);
    for (size_t at = 0; at < encoded.size; at++) {
        assert_null(cubes_decode(bytes_of(encoded.data, at)));
        for (int change = 0; change <= UINT8_MAX; change++) {
            encoded.data[at]++;
            check_if_accepted(buffer_bytes(&encoded));
        }
    }
    encoded.data[0]++; /* The version. */
    assert_null(cubes_decode(buffer_bytes(&encoded)));
    encoded.data[0]--;
    buffer_append_u8(&encoded, 0);
    assert_null(cubes_decode(buffer_bytes(&encoded)));
    buffer_release(&encoded);
    cubes_free(cubes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_30_reaches_the_one_owner_of_x_equals_30),
        cmocka_unit_test(a_filter_goes_only_where_it_can_be_true),
        cmocka_unit_test(owners_share_a_whole_cube_evenly_at_any_stride),
        cmocka_unit_test(a_region_depends_on_its_space_and_not_on_the_order_of_cuts),
        cmocka_unit_test(a_cube_gives_its_sides_and_its_owners_shares),
        cmocka_unit_test(a_decoded_map_has_the_same_cubes),
        cmocka_unit_test(a_damaged_encoding_is_refused_or_is_still_a_sound_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
