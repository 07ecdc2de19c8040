/* seula keygen: a new pair of keys, in two of czmq's certificates. */
#include <czmq.h>

#include "client/cli/arguments.h"
#include "client/cli/output.h"
#include "client/cli/report.h"
#include "proto/base/must.h"

/* czmq would write over a file, and make it readable by all. So it is given one that is ours. */
static enum status save(zcert_t *pair, const char *path, bool is_secret, struct error *error)
{
    int file;
    enum status status = output_create(path, is_secret ? 0600 : 0644, &file, error);
    if (status != STATUS_OK) {
        return status;
    }
    bool is_saved =
        (is_secret ? zcert_save_secret : zcert_save_public)(pair, path) == 0 && fsync(file) == 0;
    close(file);
    /* It does not notice a write that fails. */
    zcert_t *saved = is_saved ? zcert_load(path) : NULL;
    is_saved =
        saved != NULL && (is_secret ? zcert_eq(saved, pair)
                                    : streq(zcert_public_txt(saved), zcert_public_txt(pair)));
    zcert_destroy(&saved);
    if (!is_saved) {
        unlink(path);
        return FAIL(error, STATUS_SYSTEM, "cannot write %s; is the disk full?", path);
    }
    return STATUS_OK;
}

static enum status save_both(zcert_t *pair, const char *name, struct error *error)
{
    char *secret = must_have(zsys_sprintf("%s.key", name));
    char *public = must_have(zsys_sprintf("%s.pub", name));
    enum status status = save(pair, secret, true, error);
    if (status == STATUS_OK && (status = save(pair, public, false, error)) != STATUS_OK) {
        unlink(secret);
    }
    if (status == STATUS_OK) {
        report("wrote %s, which is secret, and %s", secret, public);
    }
    free(secret);
    free(public);
    return status;
}

static int run(const struct arguments *arguments)
{
    struct error error;
    const char *name = arguments->words.items[0];
    if (output_check_stem(name, &error) != STATUS_OK) {
        return report_outcome(error.status, &error);
    }
    zsys_handler_set(NULL);
    zcert_t *pair = must_have(zcert_new());
    enum status status = save_both(pair, name, &error);
    if (status == STATUS_OK) {
        struct buffer text = {0};
        buffer_print(&text, "%s\n", zcert_public_txt(pair));
        status = output_write(&text, &error);
        buffer_release(&text);
    }
    zcert_destroy(&pair);
    return report_outcome(status, &error);
}

const struct command keygen_command = {
    .name = "keygen",
    .words = "NAME",
    .words_min = 1,
    .words_max = 1,
    .summary = "Make a pair of keys, NAME.key and NAME.pub",
    .details = "It needs no server, writes over no file, and shows the public key.\n"
               "All nodes share one pair, and each client has its own.\n",
    .run = run,
};
