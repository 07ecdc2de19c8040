/* seula token: a new bearer token for HTTP. */
#include "proto/link/token.h"

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/cli/output.h"
#include "client/cli/report.h"
#include "proto/base/must.h"

enum {
    RANDOM_BYTES = 32
};

static enum status save(const char *token, const char *path, struct error *error)
{
    int file;
    enum status status = output_create(path, 0600, &file, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (dprintf(file, "%s\n", token) < 0 || fsync(file) != 0) {
        status = FAIL(error, STATUS_SYSTEM, "cannot write %s: %s", path, strerror(errno));
        unlink(path);
    }
    close(file);
    return status;
}

static int run(const struct arguments *arguments)
{
    struct error error;
    const char *name = arguments->words.items[0];
    if (output_check_stem(name, &error) != STATUS_OK) {
        return report_outcome(error.status, &error);
    }
    uint8_t random[RANDOM_BYTES];
    char token[sizeof TOKEN_PREFIX + 2 * sizeof random] = TOKEN_PREFIX;
    MUST(getrandom(random, sizeof random, 0) == sizeof random);
    sodium_bin2hex(token + strlen(TOKEN_PREFIX), 2 * sizeof random + 1, random, sizeof random);
    struct buffer text = {0};
    buffer_print(&text, "%s.token", name);
    enum status status = save(token, buffer_text(&text), &error);
    if (status == STATUS_OK) {
        report("wrote %s, which is secret", buffer_text(&text));
        buffer_clear(&text);
        buffer_print(&text, "%s\n", token_hash(bytes_from_text(token)).text);
        status = output_write(&text, &error);
    }
    buffer_release(&text);
    return report_outcome(status, &error);
}

const struct command token_command = {
    .name = "token",
    .words = "NAME",
    .words_min = 1,
    .words_max = 1,
    .summary = "Make a bearer token for HTTP, NAME.token",
    .details = "It needs no server, writes over no file, and shows the token's hash.\n"
               "The access file lists that hash as it would a key.\n",
    .run = run,
};
