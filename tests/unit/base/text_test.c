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

static void assert_parses_as_strtod(const char *text)
{
    double parsed;
    double expected = strtod(text, NULL);
    assert_true(number_parse_double(bytes_from_text(text), &parsed));
    if (parsed != expected || signbit(parsed) != signbit(expected)) {
        fail_msg("%s is %a, not %a", text, expected, parsed);
    }
}

TEST(decimals_parse_as_strtod_parses_them)
{
    struct random random = {3};
    for (int i = 0; i < 50000; i++) {
        char text[80];
        snprintf(text, sizeof text, "%" PRIu64 ".%" PRIu64 "e%d",
                 random_next(&random) >> random_below(&random, 64),
                 random_next(&random) >> random_below(&random, 64),
                 (int)random_below(&random, i % 2 == 0 ? 40 : 700) - (i % 2 == 0 ? 20 : 350));
        assert_parses_as_strtod(text);
    }
}

/* The hardest to round are at, or a last digit away from, the middle between two doubles. */
TEST(long_decimals_beside_a_tie_parse_as_strtod_parses_them)
{
    struct random random = {5};
    for (int i = 0; i < 50000; i++) {
        char text[80];
        uint64_t odd = random_next(&random) >> 10 | 1ULL << 53 | 1;
        long double middle = ldexpl((long double)odd, 12 - (int)random_below(&random, 80));
        int digits = 16 + (int)random_below(&random, 5);
        int size = snprintf(text, sizeof text, "%.*Lg", digits, i % 2 == 0 ? middle : -middle);
        assert_parses_as_strtod(text);
        text[size - 1] = (char)('0' + random_below(&random, 10));
        assert_parses_as_strtod(text);
    }
    assert_parses_as_strtod("-0.0000000000000000000");
    assert_parses_as_strtod("1844674407.3709551617"); /* Its digits are 1 in 64 bits. */
    assert_parses_as_strtod("0000009999999999999999999");
}

TEST(a_long_run_of_zeros_cancels_as_large_an_exponent)
{
    enum {
        ZEROS = 100000
    };
    static const char *const exponents[] = {"99999", "100001", "100020", "99999999999999999999999"};
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(exponents); i++) {
        buffer_clear(&text);
        buffer_print(&text, "0.%0*d5e%s", ZEROS, 0, exponents[i]);
        assert_parses_as_strtod(buffer_text(&text));
    }
    buffer_release(&text);
}

TEST(a_double_is_written_with_the_fewest_digits_of_printf_that_read_back)
{
    struct random random = {6};
    struct buffer text = {0};
    for (int i = 0; i < 50000; i++) {
        /* Few bits make ties and powers of two. */
        uint64_t mantissa =
            (random_next(&random) >> 11 | 1ULL << 52) & ~0ULL << random_below(&random, 53);
        double value =
            ldexp((double)mantissa, 2 - (int)random_below(&random, 68)) * (i % 2 == 0 ? 1 : -1);
        char expected[40];
        int precision = 15;
        do {
            snprintf(expected, sizeof expected, "%.*g", precision++, value);
        } while (strtod(expected, NULL) != value);
        buffer_clear(&text);
        number_write_double(&text, value);
        text.size -= strpbrk(expected, ".e") == NULL ? strlen(".0") : 0;
        assert_string_equal(buffer_text(&text), expected);
    }
    buffer_release(&text);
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
    assert_false(number_parse_integer(bytes_from_text("-9223372036854775809"), &value));
    assert_false(number_parse_integer(bytes_from_text("18446744073709551617"), &value));
    assert_false(number_parse_integer(bytes_from_text("-"), &value));
    assert_true(number_parse_integer(bytes_from_text("+00009223372036854775807"), &value));
    assert_true(value == INT64_MAX);
}

TEST(utf8_sees_every_byte_of_text_of_any_size)
{
    for (size_t size = 1; size <= 26; size++) {
        for (size_t at = 0; at < size; at++) {
            char text[] = "abcdefghijklmnopqrstuvwxyz";
            text[at] = '\xc3';
            assert_false(utf8_is_valid(bytes_of(text, size)));
            assert_true(utf8_is_valid(bytes_of(text, at)));
            text[at + 1] = '\xa4';
            assert_int_equal(utf8_is_valid(bytes_of(text, size)), at + 1 < size);
        }
    }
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
        cmocka_unit_test(long_decimals_beside_a_tie_parse_as_strtod_parses_them),
        cmocka_unit_test(a_long_run_of_zeros_cancels_as_large_an_exponent),
        cmocka_unit_test(a_double_is_written_with_the_fewest_digits_of_printf_that_read_back),
        cmocka_unit_test(a_written_double_reads_back_as_itself),
        cmocka_unit_test(integers_stop_at_the_ends_of_int64),
        cmocka_unit_test(utf8_sees_every_byte_of_text_of_any_size),
        cmocka_unit_test(utf8_refuses_overlong_forms_surrogates_and_what_is_past_unicode),
        cmocka_unit_test(sizes_and_durations_read_as_people_write_them),
        cmocka_unit_test(a_streams_name_cannot_leave_its_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
