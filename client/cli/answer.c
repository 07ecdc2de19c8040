#include "client/cli/answer.h"

#include "client/cli/output.h"
#include "client/cli/report.h"
#include "proto/base/must.h"

const struct flag json_flags[] = {
    {"json", NULL, "Write the answer as JSON"},
    {0},
};

static void show_json(struct buffer *out, json_t *answer)
{
    char *text = must_have(json_dumps(answer, JSON_INDENT(2) | JSON_REAL_PRECISION(15)));
    buffer_print(out, "%s\n", text);
    free(text);
}

int answer_inquiry(const struct arguments *arguments, struct inquiry inquiry)
{
    struct error error;
    struct remote remote = {0};
    json_t *answer = NULL;
    enum status status = remote_open(&remote, arguments, &error);
    if (status == STATUS_OK) {
        const char *stream = arguments->words.count > 0 ? arguments->words.items[0] : NULL;
        status = inquiry.ask != NULL
                     ? inquiry.ask(&remote, arguments, &answer, &error)
                     : remote_ask(&remote, inquiry.request, stream, &answer, &error);
    }
    remote_close(&remote);
    if (status == STATUS_OK && inquiry.show != NULL) {
        struct buffer text = {0};
        (arguments_has(arguments, "json") ? show_json : inquiry.show)(&text, answer);
        status = output_write(&text, &error);
        buffer_release(&text);
    }
    json_decref(answer);
    return report_outcome(status, &error);
}
