#include "proto/base/random.h"
#include "proto/metrics/chronicle.h"
#include "proto/metrics/exposition.h"
#include "proto/metrics/score.h"
#include "tests/unit/testing.h"

TEST(samples_go_to_their_families_and_labels_are_escaped)
{
    struct exposition out = {0};
    struct buffer text = {0};
    expose_count(&out, METRIC("a_total", "A."), LABELS("x", "1", "y", "2"), UINT64_MAX);
    expose(&out, METRIC("b_seconds", "B."), NULL, 0.25);
    expose_count(&out, METRIC("a_total", "A."), LABELS("x", "\"\\\n\xc3\xa9", "y", ""), 0);
    exposition_write(&out, &text);
    assert_string_equal(buffer_text(&text), "# HELP a_total A.\n"
                                            "# TYPE a_total counter\n"
                                            "a_total{x=\"1\",y=\"2\"} 18446744073709551615\n"
                                            "a_total{x=\"\\\"\\\\\\n\xc3\xa9\",y=\"\"} 0\n"
                                            "# HELP b_seconds B.\n"
                                            "# TYPE b_seconds gauge\n"
                                            "b_seconds 0.25\n");
    buffer_release(&text);
    exposition_release(&out);
}

TEST(a_bucket_holds_its_bound_and_all_below)
{
    struct histogram histogram = {0};
    struct exposition out = {0};
    struct buffer text = {0};
    histogram_add(&histogram, 10000, 2);
    histogram_add(&histogram, 10001, 1);
    histogram_add(&histogram, UINT64_C(400000000000), 4);
    expose_histogram(&out, METRIC("h", "H."), LABELS("x", "1"), &histogram);
    exposition_write(&out, &text);
    assert_contains(buffer_text(&text), "# TYPE h histogram\n"
                                        "h_bucket{x=\"1\",le=\"1e-05\"} 2\n"
                                        "h_bucket{x=\"1\",le=\"2.5e-05\"} 3\n");
    assert_contains(buffer_text(&text), "h_bucket{x=\"1\",le=\"300\"} 3\n"
                                        "h_bucket{x=\"1\",le=\"+Inf\"} 7\n"
                                        "h_sum{x=\"1\"} 1600.000030001\n"
                                        "h_count{x=\"1\"} 7\n");
    buffer_release(&text);
    exposition_release(&out);
}

TEST(a_score_from_a_later_version_adds_only_what_is_known)
{
    uint64_t ones[2 * BUCKET_COUNT];
    for (size_t i = 0; i < COUNT_OF(ones); i++) {
        ones[i] = 1;
    }
    struct score sum = {0};
    score_add(WIRE(Score, score, .n_counts = COUNT_OF(ones), .counts = ones,
                   .n_buckets = COUNT_OF(ones), .buckets = ones, .sum_s = 2),
              sum.counts, &sum.latency);
    assert_memory_equal(sum.counts, ones, sizeof sum.counts);
    assert_memory_equal(sum.latency.buckets, ones, sizeof sum.latency.buckets);
    assert_true(sum.latency.sum_s == 2);
}

TEST(a_chronicle_stays_small_and_errs_by_an_eighth_of_an_age_at_most)
{
    enum {
        COUNT = 100000
    };
    static uint64_t times_ns[COUNT];
    for (uint64_t spread = 1; spread <= 37; spread += 12) {
        struct random random = {spread};
        struct chronicle chronicle = {0};
        uint64_t now_ns = 1;
        for (uint64_t position = 0; position < COUNT; position++) {
            now_ns += random_below(&random, UINT64_C(100) << random_below(&random, spread));
            chronicle_note(&chronicle, position + 1, times_ns[position] = now_ns);
            assert_true(chronicle.marks.count <= CHRONICLE_MARKS_MAX);
            assert_int_equal(chronicle_find(&chronicle, position), now_ns);
        }
        for (uint64_t position = 0; position < COUNT; position++) {
            uint64_t at_ns = times_ns[position];
            assert_in_range(at_ns - chronicle_find(&chronicle, position), 0, (now_ns - at_ns) / 8);
        }
        assert_int_equal(chronicle_find(&chronicle, COUNT), 0);
        chronicle_forget(&chronicle, COUNT);
        assert_int_equal(chronicle.marks.count, 0);
        chronicle_release(&chronicle);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_go_to_their_families_and_labels_are_escaped),
        cmocka_unit_test(a_bucket_holds_its_bound_and_all_below),
        cmocka_unit_test(a_score_from_a_later_version_adds_only_what_is_known),
        cmocka_unit_test(a_chronicle_stays_small_and_errs_by_an_eighth_of_an_age_at_most),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
