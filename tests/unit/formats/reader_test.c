#include "proto/base/random.h"
#include "tests/unit/formats/example.h"

static void repeat(struct buffer *out, const char *text, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(out, text);
    }
}

TEST(other_encodings_are_named_and_never_guessed)
{
    REFUSES("a,b\nx,1\nZ\xfcrich,2\n", "{'a':'x','b':1}", "line 3: the byte 0xFC in `Z?rich,2");
    REFUSES("{\n\"a\":\"\xc0\x80\"}", "", "line 2: the byte 0xC0");
    REFUSES("\xe4,b\n1,2\n", "", "--encoding", "skip-bad");
    READS("a,b\nZ\xfcrich,\x80\n", "{'a':'Zürich','b':'€'}", .flags = "encoding=windows-1252");
    READS("a\n\xe0", "{'a':'א'}", .flags = "encoding=cp1255");
    REFUSES("a\n1\n\x81\n", "", "line 3: the bytes here are not cp1252", "encoding=cp1252 text=a",
            .needs_file = true);
    REFUSES("a\n", "", "--encoding is \"klingon\"", "encoding=klingon");
    REFUSES("PK\x03\x04", "", "save the sheet as CSV");
}

TEST(utf16_needs_its_flag)
{
    static const char marked[] = "\xff\xfe"
                                 "a\0\n\0\x3d\xd8\x00\xde";
    static const char bare[] = "{\0}\0";
    REFUSES(marked, "", "--encoding utf-16", .size = sizeof marked - 1);
    REFUSES(bare, "", "--encoding utf-16le", .size = sizeof bare - 1);
    READS(marked, "{'a':'😀'}", .flags = "encoding=utf-16", .size = sizeof marked - 1);
    READS(marked, "{'a':'😀'}", .flags = "encoding=utf-16le", .size = sizeof marked - 1);
    READS(bare, "{}", .flags = "encoding=utf-16le", .size = sizeof bare - 1);
    REFUSES(marked, "", "check --encoding", "encoding=utf-16", .size = sizeof marked - 2);
    REFUSES(marked, "", "check --encoding", "encoding=latin1", .size = sizeof marked - 1);
}

TEST(the_first_bytes_tell_a_table_from_json)
{
    READS("[Time],[Value]\n1,2\n", "{'[Time]':1,'[Value]':2}");
    READS(" \n[ \n{\"a\":1}]", "{'a':1}", .name = "data.txt");
}

TEST(a_bad_option_says_what_would_do)
{
    struct reader_options options = {0};
    struct error error;
    assert_int_equal(reader_options_set(&options, "format", "xml", &error), STATUS_INVALID);
    assert_contains(error.message, "--format is \"xml\"; use csv");
    assert_int_equal(reader_options_set(&options, "delimiter", "\"", &error), STATUS_INVALID);
    assert_int_equal(reader_options_set(&options, "header-row", "-1", &error), STATUS_INVALID);
    assert_int_equal(options.header_row, 0);
    assert_int_equal(reader_options_set(&options, "colour", "red", &error), STATUS_NOT_FOUND);
}

struct pipe {
    struct transcript got;
    struct reader *reader;
};

static void pipe_open(struct pipe *pipe, struct reader_options options, struct limits limits)
{
    *pipe = (struct pipe){.got.limits = limits};
    struct reader_sink sink = transcript_sink(&pipe->got);
    assert_ok(reader_new(&options, &limits, &sink, &pipe->reader, NULL));
}

static enum status pipe_send(struct pipe *pipe, const char *text)
{
    return reader_push(pipe->reader, bytes_from_text(text), &pipe->got.error);
}

static void pipe_close(struct pipe *pipe)
{
    reader_free(pipe->reader);
    transcript_release(&pipe->got);
}

TEST(an_event_comes_as_soon_as_it_is_complete)
{
    static const char *const starts[] = {
        "{\"a\":1}", "[{\"a\":1}", "{\"type\":\"FeatureCollection\",\"features\":[{\"a\":1}",
        "a\n1\n",    "a,b\r1,\r",  "# note\nTitle\n\na;b\n1;\n"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        struct pipe pipe;
        pipe_open(&pipe, (struct reader_options){0}, LIMITS_DEFAULT);
        assert_ok(pipe_send(&pipe, starts[i]));
        assert_string_equal(buffer_text(&pipe.got.events), "{\"a\":1}\n");
        pipe_close(&pipe);
    }
    struct pipe words;
    pipe_open(&words, (struct reader_options){0}, LIMITS_DEFAULT);
    assert_ok(pipe_send(&words, "a,b\nx,y\n"));
    assert_string_equal(buffer_text(&words.got.events), "{\"a\":\"x\",\"b\":\"y\"}\n");
    pipe_close(&words);
}

static enum status count_tables(void *context, const struct event *event,
                                uint64_t line __attribute__((unused)),
                                struct error *error __attribute__((unused)))
{
    assert_true(bytes_equal(names_encoded(event->names), bytes_from_text("\1a\1b\1c")));
    return ++*(int *)context < 3 ? STATUS_OK : STATUS_FULL;
}

TEST(events_share_a_table_and_the_sink_can_stop_the_reader)
{
    static const char *const inputs[] = {
        "a,b,c\n,,3\n1,2,3\n1,,\n1,2,3\n",
        "{\"a\":1,\"b\":{\"c\":3}}{\"c\":1}{\"b\":1,\"a\":2}{\"a\":1}"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        int count = 0;
        struct reader *reader;
        assert_ok(reader_new(&(struct reader_options){.skip_bad = true}, &LIMITS_DEFAULT,
                             &(struct reader_sink){.context = &count, .event = count_tables},
                             &reader, NULL));
        assert_int_equal(reader_push(reader, bytes_from_text(inputs[i]), NULL), STATUS_FULL);
        assert_int_equal(count, 3);
        reader_free(reader);
    }
}

static const struct limits small = {.event_bytes = 32, .event_attributes = 2, .event_depth = 3};

TEST(limits_are_exact_and_named)
{
    READS("a\n12345678901234567890123456xyz\n", "{'a':'12345678901234567890123456xyz'}",
          .limits = &small);
    READS("a\n12345678901234567890123456wxyz\n", "", "max-event-size", .status = STATUS_LIMIT,
          .limits = &small);
    READS("a,b,c\n1,,3\n1,2,3\n", "{'a':1,'c':3}", "line 3: the event has more attributes",
          .status = STATUS_LIMIT, .limits = &small);
    READS("{\"a\":{\"b\":[1,2,3],\"c\":{}}}\n{\"a\":{\"b\":1,\"c\":2},\"d\":3}",
          "{'a':{'b':[1,2,3],'c':{}}}", "max-attributes", .status = STATUS_LIMIT, .limits = &small);
    READS("[{\"a\":[[]]},{\"a\":[[[]]]},{\"a\":[[[[[[[]]]]]]]},{}]", "{'a':[[]]}{}",
          "max-event-depth\nmax-event-depth", "skip-bad", .skipped = 2, .limits = &small);
}

TEST(an_endless_event_is_refused_without_waiting_for_its_end)
{
    static const char *const cases[][3] = {
        {"{\"a\":\"", "xxxxxxxx", "max-event-size"}, {"{\"a\":", "[", "max-event-depth"},
        {"{\"a\":", "        ", "max-event-size"},   {"a,b\n1,", "xxxxxxxx", "max-event-size"},
        {"a,b\n1,\"", "xxxxxxx\n", "is not closed"}, {"a", "xxxxxxxx", "max-event-size"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pipe pipe;
        pipe_open(&pipe, (struct reader_options){0}, small);
        enum status status = pipe_send(&pipe, cases[i][0]);
        for (size_t sent = 0; sent < KIB && status == STATUS_OK; sent++) {
            status = pipe_send(&pipe, cases[i][1]);
        }
        assert_int_equal(status, STATUS_LIMIT);
        assert_contains(pipe.got.error.message, cases[i][2]);
        pipe_close(&pipe);
    }
}

TEST(reading_goes_on_after_an_event_too_long_to_hold)
{
    static const char *const cases[][2] = {{"[{\"a\":\"", "\"},{\"a\":1}]"}, {"a\n", "\n1\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer input = {0};
        buffer_append_text(&input, cases[i][0]);
        repeat(&input, "x", 10 * KIB);
        buffer_append_text(&input, cases[i][1]);
        READS(buffer_text(&input), "{'a':1}", "max-event-size", "skip-bad", .skipped = 1,
              .limits = &small);
        buffer_release(&input);
    }
}

TEST(a_collection_streams_even_if_its_type_comes_last)
{
    static const char feature[] = "{\"type\":\"Feature\"}";
    struct pipe pipe;
    pipe_open(&pipe, (struct reader_options){0}, small);
    assert_ok(pipe_send(&pipe, "{\"features\":["));
    for (size_t i = 0; i < KIB; i++) {
        assert_ok(pipe_send(&pipe, i > 0 ? "," : ""));
        assert_ok(pipe_send(&pipe, feature));
    }
    assert_int_equal(pipe.got.events.size, KIB * (strlen(feature) + 1));
    assert_ok(pipe_send(&pipe, "],\"type\":\"FeatureCollection\"}"));
    assert_ok(reader_finish(pipe.reader, NULL));
    pipe_close(&pipe);
}

#define PICK(random, array) (array)[random_below((random), COUNT_OF(array))]

static void write_random_input(struct buffer *input, struct random *random, bool is_json)
{
    static const char *const table[] = {
        "a,b,c\n", "1,2,3\n", "x;1,5\r\n",    ",",        ",",     ";", "\t", "\n",   "\n",
        "\r",      "\r\n",    "\"",           "\"q\nq\"", "1.234", "7", "é",  "name", "# ",
        " ",       "sep=;\n", "\xef\xbb\xbf", "4/5/2023"};
    static const char *const json[] = {"{\"a\":1}",
                                       "{\"a\":1}\n",
                                       "{\"a\":[1.5,\"é\\n\"]}\r\n",
                                       "{",
                                       "}",
                                       "[",
                                       "]",
                                       ",",
                                       "\n",
                                       "\r",
                                       "\"",
                                       "\\",
                                       "\"k\":",
                                       " ",
                                       "{\"features\":[",
                                       "\"type\":\"FeatureCollection\"",
                                       "{\"type\":\"Feature\"}",
                                       "//",
                                       "nul",
                                       "\xef\xbb\xbf"};
    buffer_clear(input);
    for (uint64_t count = random_below(random, 60); count > 0; count--) {
        const char *piece = is_json ? PICK(random, json) : PICK(random, table);
        bool is_long = random_below(random, 400) == 0;
        repeat(input, piece, is_long ? 5 * KIB / strlen(piece) : 1);
    }
}

TEST(chunking_does_not_matter)
{
    static const char *const encodings[] = {NULL, NULL, NULL, "latin1", "shift_jis"};
    static const uint64_t header_rows[] = {0, 0, 0, 2, READER_NO_HEADER};
    static const size_t chunk_sizes[] = {1, 5, 200};
    struct buffer input = {0};
    size_t with_events = 0;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        struct random random = {seed};
        bool is_json = seed % 2 == 0;
        struct reader_options options = {.name = is_json && seed % 4 == 0 ? "x.json" : NULL};
        options.skip_bad = random_below(&random, 4) > 0;
        options.may_look_ahead = random_below(&random, 2) > 0;
        options.encoding = PICK(&random, encodings);
        options.header_row = PICK(&random, header_rows);
        struct limits limits = random_below(&random, 2) > 0 ? small : LIMITS_DEFAULT;
        write_random_input(&input, &random, is_json);
        struct transcript whole = transcript_of(buffer_bytes(&input), &options, &limits, 0, 0);
        for (size_t i = 0; i < COUNT_OF(chunk_sizes); i++) {
            struct transcript cut =
                transcript_of(buffer_bytes(&input), &options, &limits, chunk_sizes[i], seed);
            if (!transcript_equal(&whole, &cut)) {
                fail_msg("seed %d: whole:\n%s\nin chunks:\n%s", (int)seed,
                         buffer_text(&whole.messages), buffer_text(&cut.messages));
            }
            transcript_release(&cut);
        }
        with_events += whole.events.size > 0;
        transcript_release(&whole);
    }
    assert_true(with_events > 800);
    buffer_release(&input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_encodings_are_named_and_never_guessed),
        cmocka_unit_test(utf16_needs_its_flag),
        cmocka_unit_test(the_first_bytes_tell_a_table_from_json),
        cmocka_unit_test(a_bad_option_says_what_would_do),
        cmocka_unit_test(an_event_comes_as_soon_as_it_is_complete),
        cmocka_unit_test(events_share_a_table_and_the_sink_can_stop_the_reader),
        cmocka_unit_test(limits_are_exact_and_named),
        cmocka_unit_test(an_endless_event_is_refused_without_waiting_for_its_end),
        cmocka_unit_test(reading_goes_on_after_an_event_too_long_to_hold),
        cmocka_unit_test(a_collection_streams_even_if_its_type_comes_last),
        cmocka_unit_test(chunking_does_not_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
