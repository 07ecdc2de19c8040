#include "proto/formats/csv_writer.h"
#include "tests/unit/formats/example.h"

struct run {
    struct csv_writer *writer;
    struct buffer out;
    struct buffer warnings;
    bool flushes_each;
};

static void keep_warning(void *context, const char *message)
{
    buffer_print(context, "%s\n", message);
}

static enum status write_event(void *context, const struct event *event, uint64_t line,
                               struct error *error)
{
    static const uint64_t matched[] = {0, 3};
    struct run *run = context;
    struct csv_meta meta = {line, matched, MIN(line, COUNT_OF(matched))};
    assert_ok(csv_writer_add(run->writer, &run->out, event, &meta, error));
    return run->flushes_each ? csv_writer_flush(run->writer, &run->out, error) : STATUS_OK;
}

/* `warning` is a part of the only warning, or NULL if there must be none. */
static void check(const char *input, struct csv_writer_options options, bool flushes_each,
                  const char *wanted, const char *warning)
{
    struct run run = {.flushes_each = flushes_each};
    struct reader *reader;
    options.warning = keep_warning;
    options.context = &run.warnings;
    run.writer = csv_writer_new(&options);
    assert_ok(reader_new(&(struct reader_options){0}, &LIMITS_DEFAULT,
                         &(struct reader_sink){.context = &run, .event = write_event}, &reader,
                         NULL));
    assert_ok(reader_push(reader, bytes_from_text(input), NULL));
    assert_ok(reader_finish(reader, NULL));
    assert_ok(csv_writer_flush(run.writer, &run.out, NULL));
    assert_string_equal(buffer_text(&run.out), wanted);
    const char *warnings = buffer_text(&run.warnings);
    if (warning == NULL) {
        assert_string_equal(warnings, "");
    } else {
        assert_contains(warnings, warning);
        assert_string_equal(strchr(warnings, '\n'), "\n");
    }
    reader_free(reader);
    csv_writer_free(run.writer);
    buffer_release(&run.out);
    buffer_release(&run.warnings);
}

static const struct csv_writer_options plain;

TEST(a_table_comes_back_with_columns_that_its_first_row_lacks)
{
    const char *table = "a,b,c\n1,,true\n-2.5,\"x, \"\"y\"\"\nz\",\n,\" p;q \",00123\n";
    check(table, plain, true, table, NULL);
}

TEST(nested_values_are_columns_and_lists_are_json)
{
    check("{\"m\":{\"a\":1,\"b\":{}},\"l\":[1,\"x\"],\"n\":null,\"s\":\"\",\"m.a\":2}", plain, true,
          "m.a,m.b,l,n,s\n2,{},\"[1,\"\"x\"\"]\",,\"\"\n", NULL);
    check("{\"a\":1}{}", plain, true, "a\n1\n\"\"\n", NULL);
    check("[]", plain, true, "", NULL);
}

TEST(formulas_stay_text)
{
    check("{\"=h\":\"=1+1\",\"b\":\"+1\",\"c\":\"-x\",\"d\":\"@a\",\"e\":\" =1\",\"f\":\"\\t1\","
          "\"g\":\"x;=1\",\"i\":-1}",
          plain, true, "'=h,b,c,d,e,f,g,i\n'=1+1,'+1,'-x,'@a,\"' =1\",\"'\t1\",\"x;'=1\",-1\n",
          NULL);
    check("{\"\\ufeff=h\":\"\\u00a0@a\",\"sep=x\":\"\\uff1d1\"}", plain, true,
          "'\ufeff=h,'sep=x\n'\u00a0@a,'\uff1d1\n", NULL);
    check("{\"a\":\"x\\r\\n +1\\t\\\"=2;3-4\"}", plain, true, "a\n\"x\r\n' +1\t'\"\"=2;3-4\"\n",
          NULL);
}

TEST(the_header_covers_all_that_came_before_the_first_flush)
{
    check("{\"a\":1}{\"b\":2,\"a\":3}", plain, false, "a,b\n1,\n3,2\n", NULL);
}

TEST(a_later_attribute_earns_one_warning)
{
    check("{\"a\":1}{\"b\":null,\"a\":2}{\"b\":5,\"a\":3}{\"b\":6,\"a\":4}", plain, true,
          "a\n1\n2\n3\n4\n", "no column for \"b\"");
}

TEST(named_columns_are_written_and_no_others)
{
    static const char *const columns[] = {"m.x", "a", "m", "l[1]", "l[0].k"};
    struct csv_writer_options options = {.columns = columns, .column_count = COUNT_OF(columns)};
    check("{\"a\":1,\"b\":2}{\"m\":{\"x\":3},\"l\":[{\"k\":4},5]}", options, false,
          "m.x,a,m,l[1],l[0].k\n,1,,,\n3,,\"{\"\"x\"\":3}\",5,4\n", NULL);
    check("[]", options, false, "m.x,a,m,l[1],l[0].k\n", NULL);
}

TEST(meta_columns_come_first_and_keep_their_names)
{
    check("{\"position\":\"x\"}\n{}", (struct csv_writer_options){.with_meta = true}, true,
          "position,matched,event.position\n1,0,x\n2,0 3,\n", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_comes_back_with_columns_that_its_first_row_lacks),
        cmocka_unit_test(nested_values_are_columns_and_lists_are_json),
        cmocka_unit_test(formulas_stay_text),
        cmocka_unit_test(the_header_covers_all_that_came_before_the_first_flush),
        cmocka_unit_test(a_later_attribute_earns_one_warning),
        cmocka_unit_test(named_columns_are_written_and_no_others),
        cmocka_unit_test(meta_columns_come_first_and_keep_their_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
