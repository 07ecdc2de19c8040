#include "node/http/body.h"

#include <inttypes.h>

#include "node/http/answer.h"
#include "node/http/cloudevents.h"
#include "node/http/words.h"
#include "proto/base/must.h"
#include "proto/event/validate.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/text.h"

enum {
    MESSAGES_MAX = 20
};

static const struct {
    const char *patterns;
    enum reader_format format;
    enum body_mode mode;
} kinds[] = {
    /* JSON Lines is JSON that earns no warning for a lone event with a list in it. */
    {"application/cloudevents+json", FORMAT_JSONL, BODY_STRUCTURED},
    {"application/cloudevents-batch+json", FORMAT_JSON, BODY_BATCHED},
    {"*/*ndjson */*jsonl */*jsonlines */*json-lines", FORMAT_JSONL, BODY_PLAIN},
    {"*/json *+json", FORMAT_JSON, BODY_PLAIN},
    {"*/csv */x-csv text/comma-separated-values", FORMAT_CSV, BODY_PLAIN},
    {"text/tab-separated-values text/tsv", FORMAT_TSV, BODY_PLAIN},
    /* What clients send when they are told no type, and Windows' name for a .csv file. */
    {"text/plain application/octet-stream application/vnd.ms-excel " TYPE_FORM, FORMAT_AUTO,
     BODY_PLAIN},
};

/* The readers' messages are written for `seula pub`. Here, "--null NA" becomes "?null=NA". */
static void respell_flags(struct error *error)
{
    for (char *at = error->message; (at = strstr(at, "--")) != NULL;) {
        char *name = at + strlen("--");
        size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz-");
        const char *rest = name + size;
        if (!words_have(BODY_PARAMETERS, bytes_of(name, size))) {
            at++;
            continue;
        }
        if (*rest == ' ' && !words_have("is names and", words_take(&rest))) {
            name[size] = '=';
        }
        *at = '?';
        memmove(at + 1, name, strlen(name) + 1);
    }
}

static void keep_message(json_t *list, const char *message)
{
    if (json_array_size(list) < MESSAGES_MAX) {
        struct error copy;
        error_set(&copy, STATUS_INVALID, "%s", message);
        respell_flags(&copy);
        MUST(json_array_append_new(list, message_json(copy.message)) == 0);
    }
}

static void note_warning(void *context, const char *message)
{
    keep_message(((struct body *)context)->warnings, message);
}

static void note_skipped(void *context, const char *message)
{
    struct body *body = context;
    body->skipped_count++;
    keep_message(body->bad_rows, message);
}

static enum status pass_on(void *context, const struct event *event, uint64_t line,
                           struct error *error)
{
    struct body *body = context;
    enum status status = body->mode == BODY_PLAIN ? STATUS_OK : cloudevent_check(event, error);
    if (status == STATUS_OK) {
        status = body->take_event(body->owner, event, error);
    }
    if (status != STATUS_INVALID) {
        return status;
    }
    error_prefix(error, "line %" PRIu64 ": ", line);
    if (body->options.skip_bad) {
        note_skipped(body, error->message);
    }
    return body->options.skip_bad ? STATUS_OK : status;
}

static enum status choose_kind(struct body *body, struct error *error)
{
    const char *coding = call_header(body->call, "Content-Encoding");
    const struct media *media = &body->media;
    if (coding != NULL && strcasecmp(coding, "identity") != 0) {
        return FAIL(error, STATUS_INVALID, "Content-Encoding is %s; send the body uncompressed",
                    excerpt_of(bytes_from_text(coding)).text);
    }
    if (!media_is(media, "application/cloudevents*") && cloudevent_is_in_headers(body->call)) {
        body->mode = BODY_BINARY;
        return STATUS_OK;
    }
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (media_is(media, kinds[i].patterns)) {
            body->options.format = kinds[i].format;
            body->mode = kinds[i].mode;
            return STATUS_OK;
        }
    }
    if (media->type.text[0] == '\0') {
        return STATUS_OK;
    }
    return FAIL(error, STATUS_INVALID,
                "Content-Type is %s; send the file itself, with `curl --data-binary @FILE`, as "
                "application/json, application/x-ndjson, text/csv, text/tab-separated-values, "
                "application/cloudevents+json or application/cloudevents-batch+json",
                excerpt_of(name_bytes(&media->type)).text);
}

/* The query has the last word. */
static enum status read_options(struct body *body, struct error *error)
{
    const struct call *call = body->call;
    struct reader_options *options = &body->options;
    options->encoding = media_is_utf8(&body->media) ? NULL : body->media.charset.text;
    options->header_row = strcmp(body->media.header.text, "absent") == 0 ? READER_NO_HEADER : 0;
    /* A body of unknown length may be a pipe, whose events must not wait for later ones. */
    options->may_look_ahead = call_header(call, "Content-Length") != NULL;
    enum status status = call_switch(call, "skip-bad", &options->skip_bad, error);
    for (size_t i = 0; i < call->query.count && status == STATUS_OK; i++) {
        const struct parameter_value *given = &call->query.items[i];
        status = reader_options_set(options, given->name, given->value, error);
        status = status == STATUS_NOT_FOUND ? STATUS_OK : status;
    }
    return status;
}

static const struct limits *limits_of(const struct body *body)
{
    return &body->call->frontend->uplink.session.limits;
}

bool body_open(struct body *body)
{
    struct error error;
    body->media = media_parse(call_header(body->call, "Content-Type"));
    body->warnings = must_have(json_array());
    body->bad_rows = must_have(json_array());
    if (choose_kind(body, &error) != STATUS_OK) {
        call_refuse(body->call, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, error.status, "%s", error.message);
        return false;
    }
    struct reader_sink sink = {body, pass_on, note_warning, note_skipped};
    if (body->mode != BODY_BINARY &&
        (read_options(body, &error) != STATUS_OK ||
         reader_new(&body->options, limits_of(body), &sink, &body->reader, &error) != STATUS_OK)) {
        respell_flags(&error);
        call_fail(body->call, &error);
        return false;
    }
    return true;
}

void body_release(struct body *body)
{
    reader_free(body->reader);
    reader_options_release(&body->options);
    json_decref(body->warnings);
    json_decref(body->bad_rows);
}

static enum status check_opening(struct body *body, struct bytes piece, struct error *error)
{
    for (size_t i = 0; i < piece.size && body->opening == 0; i++) {
        body->opening = piece.data[i] > ' ' && piece.data[i] < 0x7f ? piece.data[i] : 0;
    }
    body->has_line_end = body->has_line_end || text_has(piece, '\n') || text_has(piece, '\r');
    if (body->mode != BODY_PLAIN && body->opening != 0 &&
        body->opening != (body->mode == BODY_BATCHED ? '[' : '{')) {
        return FAIL(error, STATUS_INVALID,
                    "application/cloudevents+json is one JSON object, and "
                    "application/cloudevents-batch+json a list of them");
    }
    return STATUS_OK;
}

/* `curl -d @FILE` drops the file's line ends, which leaves of a table one long header. */
static bool has_lost_lines(const struct body *body)
{
    enum reader_format format = body->options.format;
    bool is_table = format == FORMAT_AUTO ? body->opening != '{' && body->opening != '['
                                          : format == FORMAT_CSV || format == FORMAT_TSV;
    bool is_one_row =
        body->options.header_row == READER_NO_HEADER && !media_is(&body->media, TYPE_FORM);
    return is_table && !is_one_row && !body->has_line_end;
}

static enum status conclude(enum status status, struct error *error)
{
    if (status != STATUS_OK) {
        respell_flags(error);
    }
    return status;
}

enum status body_push(struct body *body, struct bytes piece, struct error *error)
{
    if (body->mode == BODY_BINARY) {
        struct buffer *whole = &body->call->body;
        buffer_append(whole, piece);
        MUST(!whole->failed);
        /* JSON's escapes and indentation make it longer than the event. */
        return whole->size > 8 * limits_of(body)->event_bytes
                   ? event_refuse_size(limits_of(body), error)
                   : STATUS_OK;
    }
    enum status status = check_opening(body, piece, error);
    return conclude(status == STATUS_OK ? reader_push(body->reader, piece, error) : status, error);
}

static enum status finish_binary(struct body *body, struct error *error)
{
    struct event_builder *builder = must_have(event_builder_new());
    struct event event;
    enum status status =
        cloudevent_from_binary(body->call, limits_of(body), builder, &event, error);
    if (status == STATUS_OK) {
        status = body->take_event(body->owner, &event, error);
    }
    event_builder_free(builder);
    return status;
}

enum status body_finish(struct body *body, struct error *error)
{
    if (body->mode == BODY_BINARY) {
        return finish_binary(body, error);
    }
    if (body->opening == 0 && !body->has_line_end) {
        return FAIL(error, STATUS_INVALID, "the body is empty");
    }
    if (has_lost_lines(body)) {
        return FAIL(
            error, STATUS_INVALID,
            "the body is neither JSON nor a table with rows, since it has no line end; `curl "
            "-d @FILE` drops them, so use --data-binary @FILE");
    }
    return conclude(reader_finish(body->reader, error), error);
}
