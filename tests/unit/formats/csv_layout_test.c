#include "tests/unit/formats/example.h"

#define PEOPLE "{'name':'Al','age':30}{'name':'Bo','age':41}"
#define PLACES "{'x':1,'y':2,'z':3}{'x':4,'y':5,'z':6}"

TEST(any_usual_delimiter_is_found)
{
    READS("name,age\nAl,30\nBo,41\n", PEOPLE);
    READS("name;age\nAl;30\nBo;41\n", PEOPLE);
    READS("name\tage\nAl\t30\nBo\t41\n", PEOPLE);
    READS("name|age\nAl|30\nBo|41\n", PEOPLE);
    READS("\"name\";\"age\"\n\"Al\";\"30\"\n\"Bo\";\"41\"\n", PEOPLE);
    READS("name,age\nAl,30\nBo,41\n", PEOPLE, .name = "misnamed.tsv");
    READS("sep=;\nname;age\nAl;30\nBo;41\n", PEOPLE);
    READS("\"sep=:\"\r\nname:age\r\nAl:30\r\nBo:41\r\n", PEOPLE);
    READS("name age\nAl 30\nBo 41\n", PEOPLE, .flags = "delimiter=space");
    READS("name age\nAl 30\n", "{'name age':'Al 30'}", "--delimiter space");
}

TEST(another_delimiter_inside_the_text_misleads_nothing)
{
    READS("Length, m;Width, m\n1,5;2,5\n", "{'Length, m':1.5,'Width, m':2.5}");
    READS("a;b\nx;p, q\ny;r, s\n", "{'a':'x','b':'p, q'}{'a':'y','b':'r, s'}");
    READS("id,tags\nx,a|b|c\ny,d|e|f\n", "{'id':'x','tags':'a|b|c'}{'id':'y','tags':'d|e|f'}");
    READS("\"a;b;c\",d\n\"1;2;3\",4\n", "{'a;b;c':'1;2;3','d':4}");
    READS("a|b;c|d\n1|x;y|2\n", "{'a':1,'b;c':'x;y','d':2}");
    READS("a, m;b\n1,5;\"x\ny\"\n", "{'a, m':1.5,'b':'x\\ny'}");
    READS("a,b;c\n1,2\n", "{'a':1,'b;c':2}");
    READS("a,b\nx,y\n", "{'a,b':'x,y'}", .flags = "format=tsv");
}

TEST(line_ends_and_padding_change_nothing)
{
    READS("name,age\r\nAl,30\r\nBo,41\r\n", PEOPLE);
    READS("name,age\rAl,30\rBo,41\r", PEOPLE);
    READS("name,age\r\r\nAl,30\nBo,41", PEOPLE);
    READS("\xef\xbb\xbf\"name\",age\nAl,30\nBo,41\n", PEOPLE);
    READS("\n,,\nname,age\n\nAl,30\n  \n,\n\"\",\"\"\nBo,41\n,,,\n\n", PEOPLE);
    READS("name,age,\nAl,30,\nBo,41,\n", PEOPLE);
    READS("name;age;;;\nAl;30;;;\nBo;41;;;\n", PEOPLE);
    READS("name,age\nAl,30,\nBo,41,,\n", PEOPLE);
    READS(" name , \"age \" \n Al , 30\n \"Bo\" , \" 41\"\n", PEOPLE);
    READS("```csv\nname,age\nAl,30\nBo,41\n```\n", PEOPLE);
    READS("| name | age |\n|---|--:|\n| Al | 30 |\n| Bo | 41 |\n", PEOPLE);
}

TEST(titles_above_the_header_are_left_out_with_a_warning)
{
    const char *says = "as titles to leave out; --header-row";
    READS("Staff\nname,age\nAl,30\nBo,41\n", PEOPLE, "line 2: this is taken as the header");
    READS("Staff\nBy age\n\nname,age\nAl,30\nBo,41\n", PEOPLE, says);
    READS("Staff;\n;\nname;age\nAl;30\nBo;41\n", PEOPLE, says);
    READS("Staff; final\nname,age\nAl,30\nBo,41\n", PEOPLE, says);
    READS("Staff, final\nname;age\nAl;30\nBo;41\n", PEOPLE, says);
    READS("Places, April 2023\nx,y,z\n1,2,3\n4,5,6\n", PLACES, says);
    READS("Position,,\nx,y,z\n1,2,3\n4,5,6\n", PLACES, says);
    READS("By:,Al\nRows:,2\n\nx,y,z\n1,2,3\n4,5,6\n", PLACES, says);
    READS("By,Al\nRows,2\n\nx,y,z\n1,2,3\n4,5,6\n", PLACES, says, .needs_file = true);
    READS("#Made by Al, today\nx,y,z\n1,2,3\n4,5,6\n", PLACES, says);
    READS("One, two\nThree, four\na;b\n1,5;x\n2,5;y\n", "{'a':1.5,'b':'x'}{'a':2.5,'b':'y'}", says,
          .needs_file = true);
    READS("Sales, May 2023;\nPrice, EUR;n\n1,5;2\n", "{'Price, EUR':1.5,'n':2}", says);
    READS("Sales, final\n\nPrice, EUR\tn\n1\t2\n", "{'Price, EUR':1,'n':2}", says);
    READS("Staff\n\nname\nAl\n", "{'Staff':'name'}{'Staff':'Al'}", "title, use --header-row 3");
    READS("Title\n\nn\n1\n2\n", "{'n':1}{'n':2}", says);
    READS("GDP\nland,2019\nPeru,7\n", "{'land':'Peru','2019':7}", "titles\n--header-row 2");
}

TEST(a_pipe_that_is_misjudged_stops_and_names_the_flag)
{
    const char *input = "By,Al\nRows,2\n\nx,y,z\n1,2,3\n4,5,6\n";
    struct transcript got =
        transcript_of(bytes_from_text(input), &(struct reader_options){0}, &LIMITS_DEFAULT, 0, 0);
    assert_int_equal(got.status, STATUS_INVALID);
    assert_contains(got.error.message, "--header-row");
    transcript_release(&got);
    READS(input, PLACES, .flags = "header-row=4");
}

TEST(the_header_can_be_named_or_absent)
{
    REFUSES("1,2.5\n3,4\n", "", "line 1: this row has values such as \"1\"");
    READS("1,2.5\n3,4\n", "{'column_1':1,'column_2':2.5}{'column_1':3,'column_2':4}",
          .flags = "header-row=0");
    READS("0,1\n3,4\n", "{'0':3,'1':4}", .flags = "header-row=1");
    READS("Al,30\nBo,41\n", "{'Al':'Bo','30':41}", "--header-row 0 if there is no header");
    REFUSES("a,b\n1,2\n", "", "check --header-row", "header-row=9");
    READS("a,b\n", "", "no rows follow");
    READS("", "");
    READS("\n\n", "");
}

TEST(comments_are_left_out_but_values_that_start_with_a_hash_are_not)
{
    READS("# it's \"odd\n#\n##v1\nname,age\nAl,30\n# a \"note\nBo,41\n#end\n", PEOPLE);
    READS("name,age\r\nAl,30\r\nBo,41\r\n\x1a", PEOPLE);
    READS("# x,y,z\n1,2,3\n4,5,6\n", PLACES);
    READS("#id,n\n#f00,1\n#0f0,2\n", "{'#id':'#f00','n':1}{'#id':'#0f0','n':2}");
    READS("colour\n#f00\n#0f0\n", "{'colour':'#f00'}{'colour':'#0f0'}");
    READS("name,age\nAl,30\n# Cy,5\nBo,41\n# Di,6\n", PEOPLE, "line 3: lines such as this");
    READS("# a,b\nc,d\ne,f\n", "{'c':'e','d':'f'}", "use --header-row 1");
    READS("# a,b\nc,d\n", "{'a':'c','b':'d'}", .flags = "header-row=1");
}

TEST(empty_and_repeated_names_are_made_distinct)
{
    READS(",a\n0,5\n1,6\n", "{'column_1':0,'a':5}{'column_1':1,'a':6}", "column 1 has no name");
    READS("a,a,a_2,a\n1,2,3,4\n", "{'a':1,'a_3':2,'a_2':3,'a_4':4}", "is called \"a_3\"");
    READS("a,,column_2\n1,2,3\n", "{'a':1,'column_3':2,'column_2':3}", "\"column_3\"");
}

TEST(a_repeated_header_is_left_out)
{
    READS("name,age\nAl,30\nname,age\nBo,41\n", PEOPLE);
    READS("name,age\nAl,30\n\n\xef\xbb\xbf\"name\",age\nBo,41\n", PEOPLE);
    READS("sep=;\nname;age\nAl;30\nsep=;\nname;age\nBo;41\n", PEOPLE);
    READS("n\n1\nn\n2\n", "{'n':1}{'n':2}");
    READS("word\nhello\nword\n", "{'word':'hello'}{'word':'word'}");
}

TEST(a_table_may_have_one_column)
{
    READS("name\nAl\nBo\n", "{'name':'Al'}{'name':'Bo'}");
    READS("name\n\"Li, Al\"\nBo\n", "{'name':'Li, Al'}{'name':'Bo'}");
    REFUSES("name\nAl\nLi, Bo\nCy\n", "{'name':'Al'}", "line 3: the row has 2 cells");
    REFUSES("t\n1,5\n2,5\n", "", "--decimal");
    READS("t\n1,5\n2,5\n", "{'t':1.5}{'t':2.5}", .flags = "decimal=,");
}

TEST(short_rows_are_read_and_long_ones_are_bad)
{
    READS("x,y,z\n1,2\n3\n", "{'x':1,'y':2}{'x':3}", "line 2: the row that starts \"1\" has 2");
    REFUSES("a,b\n1,2\n3,4,5\n6,7\n", "{'a':1,'b':2}", "t.csv:3: the row has 3", .name = "t.csv");
    READS("a,b\nv,w\nx,y,z\np,q\n", "{'a':'v','b':'w'}{'a':'p','b':'q'}", "line 3", "skip-bad",
          .skipped = 1);
}

TEST(rows_that_may_not_be_data_earn_a_warning)
{
    READS("name,age\nAl,30\nBo,41\nTotal,71\n", PEOPLE "{'name':'Total','age':71}", "totals");
    READS("a,b\nm,s\n1,2\n", "{'a':'m','b':'s'}{'a':1,'b':2}", "mixes\nmixes\nholds units");
}

TEST(quotes_hold_delimiters_and_line_ends)
{
    READS("a,b\n\"x,\"\"y\"\"\",\"1\r\n\n# 2\"\n", "{'a':'x,\\'y\\'','b':'1\\r\\n\\n# 2'}");
    READS("\"a\nb\",c\n1,2\n", "{'a\\nb':1,'c':2}");
    READS("a,b\n5\" pipe,2\nx,3\n", "{'a':'5\\' pipe','b':2}{'a':'x','b':3}");
    READS("a\tb\n\"Big\" Al\t2\n\"x\t3\ny\"z\t4\n",
          "{'a':'\\'Big\\' Al','b':2}{'a':'\\'x','b':3}{'a':'y\\'z','b':4}");
    REFUSES("a,b\r\n\"x\r\ny\",1\r\n1,2,3\r\n", "{'a':'x\\r\\ny','b':1}", "line 4: ");
}

TEST(a_bad_quote_costs_only_its_own_row)
{
    const char *stray = "name,age\nAl,30\n\"Cy,5\nBo,41\n";
    REFUSES(stray, "{'name':'Al','age':30}", "line 3: a quote opens here and is never closed");
    READS(stray, PEOPLE, "line 3: a quote opens", "skip-bad", .skipped = 1);
    READS("name,age\n\"Cy,5\nAl,30\n\"Bo\",41\n", PEOPLE, "the next one, on line 4", "skip-bad",
          .skipped = 1);
    READS("name,age\nAl,30\n\"C\\\"y\",5\nBo,41\n", PEOPLE, "line 3: text follows", "skip-bad",
          .skipped = 1);
    READS("a,b\n1,\"one\ntwo", "", "never closed\nmore of a quoted cell", "skip-bad", .skipped = 2);
    REFUSES("\"a,b\n1,2\n", "", "line 1: a quote opens", "skip-bad");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_usual_delimiter_is_found),
        cmocka_unit_test(another_delimiter_inside_the_text_misleads_nothing),
        cmocka_unit_test(line_ends_and_padding_change_nothing),
        cmocka_unit_test(titles_above_the_header_are_left_out_with_a_warning),
        cmocka_unit_test(a_pipe_that_is_misjudged_stops_and_names_the_flag),
        cmocka_unit_test(the_header_can_be_named_or_absent),
        cmocka_unit_test(comments_are_left_out_but_values_that_start_with_a_hash_are_not),
        cmocka_unit_test(empty_and_repeated_names_are_made_distinct),
        cmocka_unit_test(a_repeated_header_is_left_out),
        cmocka_unit_test(a_table_may_have_one_column),
        cmocka_unit_test(short_rows_are_read_and_long_ones_are_bad),
        cmocka_unit_test(rows_that_may_not_be_data_earn_a_warning),
        cmocka_unit_test(quotes_hold_delimiters_and_line_ends),
        cmocka_unit_test(a_bad_quote_costs_only_its_own_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
