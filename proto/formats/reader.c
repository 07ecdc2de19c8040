/* Turns the input into UTF-8, settles its format, and passes it to that format's reader. */
#include "proto/formats/reader.h"

#include <errno.h>
#include <iconv.h>

#include "proto/formats/csv_reader.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/json_reader.h"
#include "proto/formats/text.h"

/* A large chunk is taken in slices, so that it is never copied whole. */
#define SLICE_BYTES (32 * KIB)
/* Input with no more than comments and spaces in this much is taken for a table. */
#define OPENING_BYTES_MAX (4 * KIB)

struct reader {
    struct intake intake;
    iconv_t converter; /* NULL for UTF-8. */
    struct buffer unconverted;
    uint64_t converted_lines;
    struct buffer opening; /* The first bytes, until the format is known. */
    struct json_reader *json;
    struct csv_reader *csv;
};

static enum status open_converter(struct reader *reader, const char *encoding, struct error *error)
{
    struct bytes name = bytes_from_text(encoding);
    if (text_equals_any_case(name, "utf-8") || text_equals_any_case(name, "utf8")) {
        return STATUS_OK;
    }
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return FAIL(error, STATUS_INVALID,
                    "--encoding is \"%s\"; use a name that `iconv -l` lists, such as windows-1252",
                    excerpt_of(name).text);
    }
    reader->converter = converter;
    return STATUS_OK;
}

enum status reader_new(const struct reader_options *options, const struct limits *limits,
                       const struct reader_sink *sink, struct reader **reader, struct error *error)
{
    struct reader *made = calloc(1, sizeof *made);
    *reader = NULL;
    if (made == NULL) {
        return FAIL_NO_MEMORY(error);
    }
    made->intake = (struct intake){
        .options = *options, .limits = *limits, .sink = *sink, .builder = event_builder_new()};
    enum status status = made->intake.builder == NULL ? FAIL_NO_MEMORY(error) : STATUS_OK;
    if (status == STATUS_OK && options->encoding != NULL) {
        status = open_converter(made, options->encoding, error);
    }
    if (status != STATUS_OK) {
        reader_free(made);
        return status;
    }
    *reader = made;
    return STATUS_OK;
}

void reader_free(struct reader *reader)
{
    if (reader == NULL) {
        return;
    }
    if (reader->converter != NULL) {
        iconv_close(reader->converter);
    }
    json_reader_free(reader->json);
    csv_reader_free(reader->csv);
    event_builder_free(reader->intake.builder);
    buffer_release(&reader->unconverted);
    buffer_release(&reader->opening);
    free(reader);
}

static enum reader_format format_by_name(const char *name)
{
    const char *dot = name == NULL ? NULL : strrchr(name, '.');
    struct reader_options named = {0};
    return dot != NULL && reader_options_set(&named, "format", dot + 1, NULL) == STATUS_OK
               ? named.format
               : FORMAT_AUTO;
}

/* FORMAT_AUTO if there is too little to tell. */
static enum reader_format format_by_content(struct bytes text)
{
    bool in_comment = false;
    bool in_array = false;
    for (size_t i = 0; i < MIN(text.size, OPENING_BYTES_MAX); i++) {
        uint8_t byte = text.data[i];
        in_comment =
            in_comment ? !text_is_line_end(byte) : text_has(bytes_of("#/`", 3), (char)byte);
        if (in_comment || byte <= ' ') {
            continue;
        }
        if (in_array) { /* A header may be "[Time],[Value]". */
            return text_is_letter(byte) || byte >= 0x80 ? FORMAT_CSV : FORMAT_JSON;
        }
        if (byte != '[') {
            return byte == '{' ? FORMAT_JSON : FORMAT_CSV;
        }
        in_array = true;
    }
    return text.size < OPENING_BYTES_MAX ? FORMAT_AUTO : FORMAT_CSV;
}

static const struct {
    const char *start;
    const char *cause;
} signatures[] = {
    {TEXT_BOM, NULL},
    {"\xff\xfe", "the input is UTF-16; use --encoding utf-16"},
    {"\xfe\xff", "the input is UTF-16; use --encoding utf-16"},
    {"\x1f\x8b", "the input is compressed; pipe it through zcat"},
    {"PK\x03\x04", "the input is a zip file or a workbook; unpack it, or save the sheet as CSV"},
    {"\xd0\xcf\x11\xe0", "the input is a workbook; save the sheet as CSV"},
};

static bool may_become_signature(struct bytes opening)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        struct bytes start = bytes_from_text(signatures[i].start);
        if (opening.size < start.size && bytes_starts_with(start, opening)) {
            return true;
        }
    }
    return opening.size < 2;
}

/* Why input that starts so is not text, or NULL. */
static const char *refusal_of(struct bytes opening)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (text_starts_with(opening, signatures[i].start)) {
            return signatures[i].cause;
        }
    }
    return opening.size >= 2 && (opening.data[0] == 0 || opening.data[1] == 0)
               ? "the input is not UTF-8 text; if it is UTF-16, use --encoding utf-16le or utf-16be"
               : NULL;
}

static enum status pass_on(struct reader *reader, struct bytes text)
{
    return reader->json != NULL ? json_reader_push(reader->json, text)
                                : csv_reader_push(reader->csv, text);
}

static bool is_started(const struct reader *reader)
{
    return reader->json != NULL || reader->csv != NULL;
}

/* Starts a format's reader, if the opening is enough to choose one. */
static enum status try_to_start(struct reader *reader, bool at_end)
{
    struct intake *intake = &reader->intake;
    struct bytes opening = buffer_bytes(&reader->opening);
    if (reader->opening.failed) {
        return FAIL_NO_MEMORY(intake->error);
    }
    if (!at_end && may_become_signature(opening)) {
        return STATUS_OK;
    }
    if (refusal_of(opening) != NULL) {
        return INTAKE_FAIL(intake, 1, "%s", refusal_of(opening));
    }
    text_take(&opening, TEXT_BOM);
    enum reader_format format = intake->options.format;
    format = format != FORMAT_AUTO ? format : format_by_name(intake->options.name);
    format = format != FORMAT_AUTO ? format : format_by_content(opening);
    if (format == FORMAT_AUTO && !at_end) {
        return STATUS_OK;
    }
    if (format == FORMAT_JSON || format == FORMAT_JSONL) {
        reader->json = json_reader_new(intake, format == FORMAT_JSONL);
    } else {
        reader->csv = csv_reader_new(intake, format == FORMAT_TSV ? '\t' : ',');
    }
    return is_started(reader) ? pass_on(reader, opening) : FAIL_NO_MEMORY(intake->error);
}

static enum status take_text(struct reader *reader, struct bytes text)
{
    if (is_started(reader)) {
        return pass_on(reader, text);
    }
    buffer_append(&reader->opening, text);
    return try_to_start(reader, false);
}

static enum status refuse_encoding(struct reader *reader)
{
    return INTAKE_FAIL(&reader->intake, reader->converted_lines + 1,
                       "the bytes here are not %s; check --encoding",
                       excerpt_of(bytes_from_text(reader->intake.options.encoding)).text);
}

/* Converts all of `unconverted` but a last character that is not whole. At the end, it has iconv
 * give up any character that it held back in case an accent followed. */
static enum status convert(struct reader *reader, bool at_end)
{
    struct buffer *input = &reader->unconverted;
    char *from = (char *)input->data;
    size_t left = input->size;
    int problem = 0;
    enum status status = input->failed ? FAIL_NO_MEMORY(reader->intake.error) : STATUS_OK;
    for (bool has_more = true; has_more && status == STATUS_OK; has_more = problem == E2BIG) {
        char output[4 * KIB];
        char *to = output;
        size_t room = sizeof output;
        size_t result = iconv(reader->converter, at_end ? NULL : &from, &left, &to, &room);
        problem = result == (size_t)-1 ? errno : 0;
        struct bytes text = bytes_of(output, sizeof output - room);
        for (size_t i = 0; i < text.size; i++) {
            reader->converted_lines += text.data[i] == '\n';
        }
        status = take_text(reader, text);
    }
    text_drop_start(input, input->size - left);
    bool is_bad = problem == EILSEQ || (at_end && left > 0);
    return status == STATUS_OK && is_bad ? refuse_encoding(reader) : status;
}

enum status reader_push(struct reader *reader, struct bytes chunk, struct error *error)
{
    reader->intake.error = error;
    enum status status = STATUS_OK;
    while (status == STATUS_OK && chunk.size > 0) {
        struct bytes slice = bytes_of(chunk.data, MIN(chunk.size, SLICE_BYTES));
        chunk = bytes_after(chunk, slice.size);
        if (reader->converter == NULL) {
            status = take_text(reader, slice);
        } else {
            buffer_append(&reader->unconverted, slice);
            status = convert(reader, false);
        }
    }
    return status;
}

enum status reader_finish(struct reader *reader, struct error *error)
{
    reader->intake.error = error;
    enum status status = reader->converter == NULL ? STATUS_OK : convert(reader, true);
    if (status == STATUS_OK && !is_started(reader)) {
        status = try_to_start(reader, true);
    }
    if (status != STATUS_OK) {
        return status;
    }
    return reader->json != NULL ? json_reader_finish(reader->json) : csv_reader_finish(reader->csv);
}

uint64_t reader_skipped(const struct reader *reader)
{
    return reader->intake.skipped;
}
