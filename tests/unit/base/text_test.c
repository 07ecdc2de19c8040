#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/base/number.h"
#include "proto/base/random.h"
#include "proto/base/stream_name.h"
#include "proto/base/units.h"
#include "proto/base/utf8.h"
#include "tests/unit/testing.h"

TEST(decimals_parse_as_strtod_parses_them)
{
    struct random random = {3};
    for (int i = 0; i < 50000; i++) {
        char text[80];
        snprintf(text, sizeof text, "%" PRIu64 ".%" PRIu64 "e%d",
                 random_next(&random) >> random_below(&random, 64),
                 random_next(&random) >> random_below(&random, 64),
                 (int)random_below(&random, i % 2 == 0 ? 40 : 700) - (i % 2 == 0 ? 20 : 350));
        double parsed;
        double expected = strtod(text, NULL);
        assert_true(number_parse_double(bytes_from_text(text), &parsed));
        assert_memory_equal(&parsed, &expected, sizeof parsed);
    }
}

TEST(a_written_double_reads_back_as_itself)
{
    struct random random = {4};
    struct buffer text = {0};
    for (int i = 0; i < 30000; i++) {
        uint64_t bits = random_next(&random);
        double value = (double)(bits >> 40) / 1000;
        if (i % 2 == 0) {
            memcpy(&value, &bits, sizeof value);
        }
        if (isfinite(value)) {
            buffer_clear(&text);
            number_write_double(&text, value);
            double read = strtod(buffer_text(&text), NULL);
            assert_memory_equal(&read, &value, sizeof value);
            assert_non_null(strpbrk(buffer_text(&text), ".e"));
        }
    }
    buffer_release(&text);
}

TEST(integers_stop_at_the_ends_of_int64)
{
    int64_t value;
    assert_true(number_parse_integer(bytes_from_text("-9223372036854775808"), &value));
    assert_true(value == INT64_MIN);
    assert_false(number_parse_integer(bytes_from_text("9223372036854775808"), &value));
    assert_false(number_parse_integer(bytes_from_text("-"), &value));
}

TEST(utf8_refuses_overlong_forms_surrogates_and_what_is_past_unicode)
{
    const char *const bad[] = {"\xc0\x80",         "\xe0\x9f\xbf", "\xed\xa0\x80",
                               "\xf4\x90\x80\x80", "abcdefgh\x80", "\xe2\x82"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_false(utf8_is_valid(bytes_from_text(bad[i])));
    }
    assert_true(utf8_is_valid(bytes_from_text("\xed\x9f\xbf\xf4\x8f\xbf\xbf \xc3\xa4")));
    assert_int_equal(utf8_cut(bytes_from_text("a\xe2\x82\xac"), 3).size, 1);
}

TEST(sizes_and_durations_read_as_people_write_them)
{
    uint64_t value;
    assert_ok(units_parse_size("64KiB", &value, NULL));
    assert_int_equal(value, 65536);
    assert_ok(units_parse_size("1.5MB", &value, NULL));
    assert_int_equal(value, 1500000);
    assert_ok(units_parse_duration("1.5m", &value, NULL));
    assert_int_equal(value, 90000);
    assert_int_equal(units_parse_size("-1", &value, NULL), STATUS_INVALID);
    assert_int_equal(units_parse_size("99999999999999GiB", &value, NULL), STATUS_INVALID);
    assert_ok(units_parse_duration("7 Days", &value, NULL));
    assert_int_equal(value, 604800000);
    assert_int_equal(units_parse_duration("500M", &value, NULL), STATUS_INVALID);
    assert_int_equal(units_parse_duration("5 parsecs", &value, NULL), STATUS_INVALID);
}

TEST(a_streams_name_cannot_leave_its_folder)
{
    const char *const bad[] = {"", ".", "..", ".hidden", "a/b", "a b", "\xc3\xa4"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(stream_name_check(bytes_from_text(bad[i]), NULL), STATUS_INVALID);
    }
    assert_int_equal(stream_name_check(bytes_of("a\0b", 3), NULL), STATUS_INVALID);
    assert_ok(stream_name_check(bytes_from_text("Quakes_2.dead-1"), NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_parse_as_strtod_parses_them),
        cmocka_unit_test(a_written_double_reads_back_as_itself),
        cmocka_unit_test(integers_stop_at_the_ends_of_int64),
        cmocka_unit_test(utf8_refuses_overlong_forms_surrogates_and_what_is_past_unicode),
        cmocka_unit_test(sizes_and_durations_read_as_people_write_them),
        cmocka_unit_test(a_streams_name_cannot_leave_its_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
