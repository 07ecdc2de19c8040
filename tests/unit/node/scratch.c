#include "tests/unit/node/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/base/must.h"

void scratch_make(struct scratch *scratch)
{
    *scratch = (struct scratch){.path = "/tmp/seula-XXXXXX"};
    MUST(mkdtemp(scratch->path) != NULL);
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

void scratch_remove(const struct scratch *scratch)
{
    MUST(nftw(scratch->path, remove_one, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

const char *scratch_path(struct scratch *scratch, const char *name)
{
    snprintf(scratch->file, sizeof scratch->file, "%s/%s", scratch->path, name);
    return scratch->file;
}

const char *scratch_write(struct scratch *scratch, const char *name, const char *text)
{
    FILE *file = must_have(fopen(scratch_path(scratch, name), "we"));
    MUST(fputs(text, file) >= 0 && fclose(file) == 0);
    return scratch->file;
}
