#include "tests/unit/formats/example.h"

TEST(a_cell_is_a_number_or_boolean_if_it_reads_as_one)
{
    READS("a,b,c,d,e\n0,-7,+5,1e3,-2.5E-2\n", "{'a':0,'b':-7,'c':5,'d':1000.0,'e':-0.025}");
    READS("a,b,c,d\n.5,5.,\u22121.5,0.125\n", "{'a':0.5,'b':5.0,'c':-1.5,'d':0.125}");
    READS("a,b,c\n-9223372036854775808,18446744073709551615,1e999\n",
          "{'a':-9223372036854775808,'b':18446744073709551615,'c':1e999}");
    READS("a,b,c,d\nTRUE,False,true,yes\n", "{'a':true,'b':false,'c':true,'d':'yes'}");
    READS("a,b,c,d\n,\"\", ,\u00a01\u00a0\n", "{'d':1}");
}

TEST(codes_stay_text)
{
    READS("a,b,c,d,e\n00123,+4930123456,0x1F,1e,-\n",
          "{'a':'00123','b':'+4930123456','c':'0x1F','d':'1e','e':'-'}");
    READS("a;b;c;d\n192.168.100.200;1.2.3;1,5;12 34\n",
          "{'a':'192.168.100.200','b':'1.2.3','c':1.5,'d':'12 34'}");
    READS("a,b\n\" x \",NaN\n", "{'a':' x ','b':'NaN'}");
}

TEST(decimal_commas_and_thousands_are_read)
{
    READS("a;b;c\n1,5;-0,125;1,5e3\n", "{'a':1.5,'b':-0.125,'c':1500.0}");
    READS("a;b;c\n1.234,5;1 234,5;1.234.567\n", "{'a':1234.5,'b':1234.5,'c':1234567}");
    READS("a;b;c\n1'234.5;1\u202f234;12\u00a0345\n", "{'a':1234.5,'b':1234,'c':12345}");
    READS("a,b\n\"1,234.5\",\"1,234,567\"\n", "{'a':1234.5,'b':1234567}");
    READS("a,b\n\"1,5\",2\n\"2,5\",3\n", "{'a':1.5,'b':2}{'a':2.5,'b':3}", "--decimal comma");
    READS("a,b\n\"1,2\",2.5\n", "{'a':'1,2','b':2.5}", "check --decimal");
}

TEST(a_number_with_two_readings_follows_its_neighbours)
{
    READS("a;b\n1.234;2,5\n", "{'a':1234,'b':2.5}");
    READS("a;b\n1,234;2.5\n", "{'a':1234,'b':2.5}");
    READS("a;b\n1,234;2,5\n", "{'a':1.234,'b':2.5}");
    READS("a;b\n0.5;0,5\n1.234;1,234\n", "{'a':0.5,'b':0.5}{'a':1.234,'b':1.234}");
    READS("a;b\n1.234;x\n2,5;y\n", "{'a':1234,'b':'x'}{'a':2.5,'b':'y'}", .needs_file = true);
    READS("a,b\n1.234,x\n", "{'a':1.234,'b':'x'}");
}

TEST(a_number_with_two_readings_and_no_clue_earns_a_warning)
{
    READS("a,b\n\"1,234\",x\n\"2,345\",y\n", "{'a':1234,'b':'x'}{'a':2345,'b':'y'}",
          "two ways, and is taken as 1234; say which with --decimal");
    READS("a;b\n1,234;x\n", "{'a':1.234,'b':'x'}", "taken as 1.234");
    READS("a;b\n1.234;x\n", "{'a':1.234,'b':'x'}", "taken as 1.234");
    READS("a;b\n1.5;x\n2,5;y\n", "{'a':1.5,'b':'x'}{'a':2.5,'b':'y'}", "line 3: \"2,5\"");
    READS("a;b\n1.234;1,234\n", "{'a':1234,'b':1.234}", .flags = "decimal=comma");
    READS("a;b\n1.234;1,234\n", "{'a':1.234,'b':1234}", .flags = "decimal=point");
}

TEST(a_mixed_column_earns_one_warning_whose_flag_cures_it)
{
    const char *gaps = "a\n1\nNA\n2\nNA\n";
    READS(gaps, "{'a':1}{'a':'NA'}{'a':2}{'a':'NA'}", "use --null NA if that means missing");
    READS(gaps, "{'a':1}{}{'a':2}{}", .flags = "null=- null=NA");
    const char *codes = "zip,n\n00123,1\n94110,2\n";
    READS(codes, "{'zip':'00123','n':1}{'zip':94110,'n':2}", "use --text zip to keep");
    READS(codes, "{'zip':'00123','n':1}{'zip':'94110','n':2}", .flags = "text=zip");
    READS("a,b\n1,true\n", "{'a':1,'b':'true'}", "--text names \"A\"", "text=A text=b");
}

TEST(a_suggested_flag_is_safe_to_paste)
{
    READS("$(it's)\n1\n#N/A\n", "{'$(it's)':1}{'$(it's)':'#N/A'}",
          "--null '#N/A' if that means missing, or --text '$(it'\\''s)'");
}

TEST(a_dressed_number_stays_text_with_a_warning)
{
    READS("a,b,c,d\n\"$1,200.50\",12%,(5.5),5-\n",
          "{'a':'$1,200.50','b':'12%','c':'(5.5)','d':'5-'}",
          "--text a\n--text b\n--text c\n--text d");
    READS("a,b,c\n\"1,00,000\",\"-12,34,567.5\",\"1,22,33\"\n",
          "{'a':'1,00,000','b':'-12,34,567.5','c':'1,22,33'}", "--text a\n--text b");
}

static void check_dates(const char *first, const char *second, const char *says)
{
    struct buffer input = {0};
    struct buffer events = {0};
    buffer_print(&input, "day;n\n%s;\n%s;\n", first, second);
    buffer_print(&events, "{'day':'%s'}{'day':'%s'}", first, second);
    READS(buffer_text(&input), buffer_text(&events), says);
    READS(buffer_text(&input), buffer_text(&events), .flags = "text=day");
    buffer_release(&input);
    buffer_release(&events);
}

TEST(dates_stay_as_written_and_earn_a_warning_if_they_do_not_sort)
{
    static const char *const unordered[] = {
        "4/13/2023",      "13.04.2023 09:05", "13/04/23",
        "2023-4-13",      "2023-04-13 9:05",  "2023-04-13 09:05 PM",
        "April 13, 2023", "13-Apr-23",        "Thursday, 13 April 2023"};
    for (size_t i = 0; i < COUNT_OF(unordered); i++) {
        check_dates(unordered[i], unordered[i], "with --text day");
    }
    check_dates("2023-03-01T09:00-05:00", "2023-04-01T09:00-04:00", "another zone");
    check_dates("2023-03-01T09:00", "2023-03-01 10:00", "line 3");
    check_dates("2023-03-01T09:00:00.5Z", "2023-04-01T09:00:00.7Z", NULL);
    check_dates("2023/03/01", "2023/04/01 09:00", NULL);
    check_dates("1.2.10", "May Street 12", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_is_a_number_or_boolean_if_it_reads_as_one),
        cmocka_unit_test(codes_stay_text),
        cmocka_unit_test(decimal_commas_and_thousands_are_read),
        cmocka_unit_test(a_number_with_two_readings_follows_its_neighbours),
        cmocka_unit_test(a_number_with_two_readings_and_no_clue_earns_a_warning),
        cmocka_unit_test(a_mixed_column_earns_one_warning_whose_flag_cures_it),
        cmocka_unit_test(a_suggested_flag_is_safe_to_paste),
        cmocka_unit_test(a_dressed_number_stays_text_with_a_warning),
        cmocka_unit_test(dates_stay_as_written_and_earn_a_warning_if_they_do_not_sort),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
