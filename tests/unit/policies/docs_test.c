/* Keeps docs/policies.md equal to the policies' tables of parameters. */
#include <stdio.h>

#include "controller/policies/policies.h"
#include "tests/unit/testing.h"

static void write_table(const struct policy *policy, struct buffer *out)
{
    buffer_append_text(out, "| Setting | Default | Meaning |\n|---|---|---|\n");
    for (const struct parameter *row = policy->parameters; row->name != NULL; row++) {
        const char *quote = row->initial[0] != '\0' ? "`" : "";
        buffer_print(out, "| `%s` | %s%s%s | %s |\n", row->name, quote, row->initial, quote,
                     row->help);
    }
    buffer_append_text(out, "\n");
}

TEST(each_policy_has_a_section_with_its_settings)
{
    static char page[64 * KIB];
    FILE *file = fopen("docs/policies.md", "r");
    assert_non_null(file);
    size_t size = fread(page, 1, sizeof page, file);
    assert_in_range(size, 1, sizeof page - 2);
    page[size] = '\n';
    fclose(file);

    for (const struct policy *const *policy = policies; *policy != NULL; policy++) {
        struct buffer text = {0};
        buffer_print(&text, "# `%s`\n", (*policy)->name);
        const char *section = strstr(page, buffer_text(&text));
        if (section == NULL) {
            fail_msg("docs/policies.md has no heading `%s`", (*policy)->name);
        } else if ((*policy)->parameters->name != NULL) {
            buffer_clear(&text);
            write_table(*policy, &text);
            const char *table = strstr(section, buffer_text(&text));
            if (table == NULL || table != strstr(section, "| Setting |")) {
                fputs(buffer_text(&text), stderr);
                fail_msg("the section `%s` needs the table above", (*policy)->name);
            }
        }
        buffer_release(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_policy_has_a_section_with_its_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
