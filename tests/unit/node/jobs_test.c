#include <stdio.h>

#include "node/disk/jobs.h"
#include "tests/unit/node/scratch.h"
#include "tests/unit/testing.h"

static struct scratch scratch;
static struct folder folder;

static enum status run(enum disk_action action, uint64_t offset, const char *text)
{
    struct disk_job job = {.action = action, .folder = "s", .file = {"f"}, .offset = offset};
    job.pieces.items = &(struct slice){.bytes = bytes_from_text(text)};
    job.pieces.count = 1;
    job_run(&folder, &job);
    return job.error.status;
}

static const char *contents(void)
{
    static char text[16];
    FILE *file = fopen(scratch_path(&scratch, "streams/s/f"), "re");
    if (file == NULL) {
        return "no file";
    }
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

TEST(a_file_is_patched_and_cut)
{
    scratch_make(&scratch);
    assert_ok(folder_open(&folder, scratch.path, NULL));
    assert_ok(run(DISK_APPEND, 0, "abcdef"));
    assert_ok(run(DISK_PATCH, 0, "A"));
    assert_ok(run(DISK_PATCH, 2, "CD"));
    assert_string_equal(contents(), "AbCDef");
    assert_ok(run(DISK_CUT, 3, ""));
    assert_string_equal(contents(), "AbC");
    assert_ok(run(DISK_CUT, 0, ""));
    assert_string_equal(contents(), "no file");

    assert_int_equal(run(DISK_CUT, 1, ""), STATUS_DAMAGED);
    assert_int_equal(run(DISK_PATCH, 0, "A"), STATUS_DAMAGED);
    folder_close(&folder);
    scratch_remove(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_file_is_patched_and_cut)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
