#include "tests/unit/formats/example.h"

#define A "{\"a\":1}"
#define B "{\"b\":2}"
#define BOTH "{'a':1}{'b':2}"
#define FEATURE "{\"type\":\"Feature\",\"id\":7}"
#define FEATURE_EVENT "{'type':'Feature','id':7}"
#define COLLECTION "\"type\":\"FeatureCollection\""

TEST(every_layout_gives_the_same_events)
{
    READS(A "\n" B "\n", BOTH);
    READS("\xef\xbb\xbf" A "\r\n\r\n  \r\n\xef\xbb\xbf" B, BOTH);
    READS(A "\r" B "\r", BOTH);
    READS(A B, BOTH);
    READS(A ",\n" B ",\n", BOTH);
    READS("\x1e" A "\n\x1e" B "\n", BOTH);
    READS("{\n  \"a\": 1\n}\n{\n  \"b\": 2\n}\n", BOTH);
    READS("[" A "," B "]", BOTH);
    READS("[\n  {\n    \"a\": 1\n  },\n  // note, too\n  " B ",\n]\n", BOTH,
          .flags = "format=jsonl");
    READS("[" A "]\n[]\n[" B "]\n", BOTH);
    READS("// note\n```json\n" A "\n# note\n" B "\n```\n", BOTH);
    READS("[]", "");
    READS("{}", "{}");
}

TEST(brackets_in_strings_and_unindented_objects_end_nothing)
{
    READS("{\"a\":\"}]\\\"{\\\\\"}" B, "{'a':'}]\\'{\\\\'}{'b':2}");
    READS("{\"x\":[\n" A ",\n" B "],\"y\":\n" A "}", "{'x':[{'a':1},{'b':2}],'y':{'a':1}}",
          "one event");
    READS(A "\n{\n\"x\": [\n" B "\n]\n}\n", "{'a':1}{'x':[{'b':2}]}");
}

TEST(a_collection_gives_its_features_in_any_member_order)
{
    READS("{" COLLECTION ",\"features\":[\n" FEATURE ",\n" FEATURE "],\"bbox\":[1,{}]}",
          FEATURE_EVENT FEATURE_EVENT);
    READS("{\"features\" : [" FEATURE "],\"crs\":{\"type\":\"name\"}," COLLECTION "}" A,
          FEATURE_EVENT "{'a':1}");
    READS("{\"features\":[]," COLLECTION "}\n{" COLLECTION ",\"features\":[" A "]}", "{'a':1}");
}

TEST(another_object_with_features_is_one_event)
{
    READS("{\"features\":[1,2],\"type\":\"car\"}", "{'features':[1,2],'type':'car'}");
    READS("{\"features\":[" FEATURE "]}", "{'features':[" FEATURE_EVENT "]}");
    READS("{\"x\":{" COLLECTION "},\"features\":[]}",
          "{'x':{'type':'FeatureCollection'},'features':[]}");
}

TEST(a_lone_object_around_a_list_of_objects_earns_a_warning)
{
#define WRAPPER "{\"n\":[1,2],\"rows\":[" A "," B "]}"
#define WRAPPER_EVENT "{'n':[1,2],'rows':[{'a':1},{'b':2}]}"
    READS("\n" WRAPPER, WRAPPER_EVENT,
          "line 2: the whole input is read as one event; if the objects in \"rows\"");
    READS(WRAPPER, WRAPPER_EVENT, .flags = "format=jsonl");
    READS(WRAPPER, WRAPPER_EVENT, .name = "one.jsonl");
    READS(WRAPPER WRAPPER, WRAPPER_EVENT WRAPPER_EVENT);
    READS("[" WRAPPER "]", WRAPPER_EVENT);
}

TEST(a_bad_event_is_placed_and_explained)
{
    REFUSES(A "\n{\"b\":NaN}\n" B, "{'a':1}",
            "e.jsonl:2: bad JSON near `{\"b\":NaN}`: JSON has no NaN", .name = "e.jsonl");
    REFUSES("[\r\n{\r\n\"a\":1,\r\n\"b\" 2\r\n}]", "", "line 4: bad JSON");
    REFUSES("{\"a\":1,}", "", "no comma after the last item");
    REFUSES("{'a':1}", "", "double quotes");
    REFUSES("[1]", "", "must be a JSON object");
    REFUSES("a,b\n1,2\n", "", "--format csv", .name = "misnamed.JSON");
    REFUSES(A "\n" B "\n", "", "--format json", .name = "misnamed.csv");
    REFUSES("oops\n" A "\n", "", "--format json");
}

TEST(input_that_is_cut_short_is_bad)
{
    REFUSES(A "\n{\"b\":\"x", "{'a':1}", "line 2: the JSON is cut short");
    REFUSES("[" A ",", "{'a':1}", "no closing ]");
    REFUSES("{" COLLECTION ",\"features\":[" A, "{'a':1}", "no closing ]");
    REFUSES("{" COLLECTION ",\"features\":[" A "],\"bbox\":[", "{'a':1}", "no closing }");
}

TEST(a_bad_line_costs_only_itself)
{
    static const char *const lines[] = {"{\"x\":",
                                        "{\"x\":[",
                                        "{\"x\":1,",
                                        "{\"x\":\"y",
                                        "{\"x\":\"y\\",
                                        "{",
                                        "{\"x\":1]",
                                        "{\"x\":tru}",
                                        "{\"x\":\"a\"b\"}",
                                        "{x} y",
                                        "plain {\"x\":1}",
                                        "[1,2]",
                                        "null",
                                        "\"x\"",
                                        "}",
                                        "{\"x\":\"\xff\"}",
                                        "{\"x\":\"\\ud800\"}"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct buffer input = {0};
        buffer_print(&input, A "\n%s\n" B "\n" A "\n", lines[i]);
        READS(buffer_text(&input), BOTH "{'a':1}", "line 2: ", "skip-bad", .skipped = 1);
        buffer_release(&input);
    }
    READS("{\"x\":\n" A "\n" B, BOTH, "line 1: ", "skip-bad format=jsonl", .skipped = 1);
}

TEST(a_bad_element_costs_only_itself)
{
    READS("[" A ",null,\"],\",[" A "],{\"x\":y}," B "]", BOTH, "null\nobject\nobject\nbad JSON",
          "skip-bad", .skipped = 4);
    READS("[\n " A ",\n {\n  \"s\": \"cut,\n  \"x\": [\n   " A "\n  ]\n },\n " B "\n]", BOTH,
          "line 3: ", "skip-bad", .skipped = 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_gives_the_same_events),
        cmocka_unit_test(brackets_in_strings_and_unindented_objects_end_nothing),
        cmocka_unit_test(a_collection_gives_its_features_in_any_member_order),
        cmocka_unit_test(another_object_with_features_is_one_event),
        cmocka_unit_test(a_lone_object_around_a_list_of_objects_earns_a_warning),
        cmocka_unit_test(a_bad_event_is_placed_and_explained),
        cmocka_unit_test(input_that_is_cut_short_is_bad),
        cmocka_unit_test(a_bad_line_costs_only_itself),
        cmocka_unit_test(a_bad_element_costs_only_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
