#include "proto/formats/json_reader.h"

#include <inttypes.h>

#include "proto/base/utf8.h"
#include "proto/event/validate.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/geojson.h"
#include "proto/formats/json_parser.h"
#include "proto/formats/text.h"

/* What the events stand in. */
enum container {
    IN_NOTHING,
    IN_ARRAY,
    IN_FEATURES
};

enum state {
    BETWEEN_RECORDS,
    AT_STRAY_TEXT, /* A comment, or something that cannot start an event. */
    IN_RECORD,
    IN_STRING,
    AFTER_BACKSLASH,
    IN_INDENT, /* At the start of a record's later line. */
};

/* The value being scanned. */
struct record {
    uint64_t line;
    size_t indent; /* Of its first line. */
    uint64_t depth;
    uint64_t objects;     /* A stack of bits: whether each open bracket is a {. */
    uint8_t last;         /* The latest byte outside strings that is not a space. */
    size_t string_offset; /* Where the latest string's contents start. */
    bool is_dropped;      /* Its text is not wanted, only its end. */
    bool is_reported;
    bool is_comment;
    struct geojson_clues clues;
};

struct json_reader {
    struct intake *intake;
    struct json_parser parser;
    struct buffer text;
    size_t start; /* Of the record, in `text`. */
    size_t at;
    uint64_t line;
    size_t indent;
    bool line_is_blank; /* So far. */
    enum state state;
    enum container container;
    uint64_t container_line;
    size_t container_indent;
    struct record record;
    uint64_t bad_line; /* Where the latest bad record ended. */
    bool has_objects;  /* Some have come in no container. */
    bool one_a_line;   /* The input is JSON Lines, as far as has been seen. */
    bool is_named_lines;
    struct excerpt wrapped; /* The key of a list of objects, while it is in the only event. */
    uint64_t wrapper_line;
};

struct json_reader *json_reader_new(struct intake *intake, bool one_a_line)
{
    struct json_reader *reader = calloc(1, sizeof *reader);
    if (reader != NULL) {
        reader->intake = intake;
        reader->line = 1;
        reader->line_is_blank = true;
        reader->one_a_line = reader->is_named_lines = one_a_line;
    }
    return reader;
}

void json_reader_free(struct json_reader *reader)
{
    if (reader != NULL) {
        json_parser_release(&reader->parser);
        buffer_release(&reader->text);
        free(reader);
    }
}

static struct bytes record_text(const struct json_reader *reader)
{
    return bytes_of(reader->text.data + reader->start, reader->at - reader->start);
}

static enum status parse_record(struct json_reader *reader, struct event *event)
{
    struct intake *intake = reader->intake;
    return json_parser_read(&reader->parser, record_text(reader), &intake->limits, intake->builder,
                            event, &intake->fault);
}

static enum status reject_record(struct json_reader *reader, uint64_t lines_down)
{
    reader->record.is_dropped = reader->record.is_reported = true;
    reader->bad_line = reader->line;
    return intake_reject(reader->intake, reader->record.line + lines_down);
}

static enum status reject_as_parsed(struct json_reader *reader)
{
    bool has_place = reader->intake->fault.status == STATUS_INVALID;
    struct bytes before = record_text(reader);
    before.size = has_place ? reader->parser.fault_offset : 0;
    return reject_record(reader, text_count_line_ends(before));
}

/* Web services wrap their rows, as in {"count": 2, "results": [{...}, {...}]}. */
static struct excerpt find_wrapped_list(const struct event *event)
{
    uint32_t key;
    struct value list;
    for (struct bytes members = event->members; event_next_member(&members, &key, &list);) {
        struct value first;
        if (list.type == VALUE_LIST && event_next_element(&list.bytes, &first) &&
            first.type == VALUE_OBJECT && list.bytes.size > 0) {
            return excerpt_of(names_get(event->names, key));
        }
    }
    return (struct excerpt){0};
}

static enum status end_record(struct json_reader *reader)
{
    reader->state = BETWEEN_RECORDS;
    if (reader->record.is_dropped) {
        return STATUS_OK;
    }
    bool is_first = !reader->has_objects && reader->container_line == 0;
    reader->wrapper_line = 0;
    if (reader->container == IN_NOTHING) {
        reader->has_objects = true;
        reader->one_a_line = reader->record.line == reader->line;
    }
    if (!utf8_is_valid(record_text(reader))) {
        return reject_record(reader, intake_blame_encoding(reader->intake, record_text(reader)));
    }
    struct event event;
    if (parse_record(reader, &event) != STATUS_OK) {
        return reject_as_parsed(reader);
    }
    if (is_first && !reader->is_named_lines) {
        reader->wrapped = find_wrapped_list(&event);
        reader->wrapper_line = reader->wrapped.text[0] == '\0' ? 0 : reader->record.line;
    }
    return intake_event(reader->intake, &event, reader->record.line);
}

/* Gives up on a record before its end. The parser then finds the first thing that is wrong. */
static enum status abandon_record(struct json_reader *reader)
{
    struct event event;
    if (reader->record.is_reported) {
        return STATUS_OK;
    }
    if (reader->record.is_dropped || parse_record(reader, &event) == STATUS_OK) {
        error_set(&reader->intake->fault, STATUS_INVALID,
                  "the FeatureCollection is cut short: it has no closing }");
        return reject_record(reader, 0);
    }
    return reject_as_parsed(reader);
}

static void begin_record(struct json_reader *reader, enum state state)
{
    reader->start = reader->at;
    reader->record = (struct record){.line = reader->line, .indent = reader->indent};
    reader->state = state;
}

static void enter(struct json_reader *reader, enum container container)
{
    reader->container = container;
    reader->container_line = reader->record.line;
    reader->container_indent = reader->record.indent;
    reader->state = BETWEEN_RECORDS;
}

static void enter_features(struct json_reader *reader)
{
    reader->at = reader->start + reader->record.clues.features_offset;
    reader->line = reader->record.clues.features_line;
    enter(reader, IN_FEATURES);
}

static void leave_container(struct json_reader *reader)
{
    if (reader->container == IN_FEATURES) { /* The collection's other members remain. */
        reader->record = (struct record){.line = reader->container_line,
                                         .indent = reader->container_indent,
                                         .depth = 1,
                                         .objects = 1,
                                         .last = ']',
                                         .is_dropped = true};
        reader->state = IN_RECORD;
    }
    reader->container = IN_NOTHING;
}

static bool may_be_collection(const struct json_reader *reader)
{
    return reader->record.depth == 1 && reader->container == IN_NOTHING &&
           !reader->record.is_dropped;
}

/* Takes the line end at `at`. */
static void take_line_end(struct json_reader *reader)
{
    const uint8_t *end = reader->text.data + reader->at++;
    reader->line += *end == '\r' || reader->at == 1 || end[-1] != '\r';
    reader->indent = 0;
    reader->line_is_blank = true;
}

static inline enum status end_string(struct json_reader *reader)
{
    struct record *record = &reader->record;
    if (may_be_collection(reader)) {
        struct bytes string = bytes_after(record_text(reader), record->string_offset);
        string.size--;
        if (geojson_note_string(&record->clues, string, record->last == ':')) {
            enter_features(reader);
        }
    }
    record->last = '"';
    return record->depth == 0 ? end_record(reader) : STATUS_OK;
}

static inline enum status scan_string(struct json_reader *reader, size_t end)
{
    const uint8_t *text = reader->text.data;
    size_t at = reader->at + text_count_unescaped(bytes_of(text + reader->at, end - reader->at));
    reader->at = at;
    if (at == end) {
        return STATUS_OK;
    }
    if (text[at] == '"') {
        reader->at++;
        reader->state = IN_RECORD;
        return end_string(reader);
    }
    if (text_is_line_end(text[at])) { /* No string holds one. */
        reader->state = IN_RECORD;
        reader->record.last = '"';
        return abandon_record(reader);
    }
    reader->at++;
    reader->state = text[at] == '\\' ? AFTER_BACKSLASH : IN_STRING;
    return STATUS_OK;
}

static enum status open_bracket(struct json_reader *reader, uint8_t bracket)
{
    enum {
        LEVELS_ABOVE_FEATURES = 2
    };
    struct record *record = &reader->record;
    if (bracket == '[' && may_be_collection(reader) &&
        geojson_note_list(&record->clues, reader->at - reader->start, reader->line)) {
        enter_features(reader);
        return STATUS_OK;
    }
    record->objects = record->objects << 1 | (bracket == '{');
    return ++record->depth > reader->intake->limits.event_depth + LEVELS_ABOVE_FEATURES
               ? abandon_record(reader)
               : STATUS_OK;
}

/* Passes over numbers, words and punctuation. False if they go on to `end`. */
static bool find_structure(struct json_reader *reader, size_t end)
{
    static const bool stops[256] = {['"'] = true, ['{'] = true,  ['}'] = true, ['['] = true,
                                    [']'] = true, ['\n'] = true, ['\r'] = true};
    const uint8_t *text = reader->text.data;
    uint8_t last = reader->record.last;
    size_t at = reader->at;
    for (; at < end && !stops[text[at]]; at++) {
        last = text[at] > ' ' ? text[at] : last;
    }
    reader->record.last = last;
    reader->at = at;
    return at < end;
}

/* Goes as far as the next bracket or line end. */
static enum status scan_record(struct json_reader *reader, size_t end)
{
    struct record *record = &reader->record;
    while (reader->state == IN_RECORD && find_structure(reader, end)) {
        uint8_t byte = reader->text.data[reader->at];
        if (text_is_line_end(byte)) {
            /* A { alone on its line is pretty-printing. */
            reader->one_a_line &= record->last != '{' || record->depth > 1;
            reader->state = IN_INDENT;
            break;
        }
        reader->at++;
        if (byte == '"') {
            record->string_offset = reader->at - reader->start;
            reader->state = IN_STRING;
            enum status status = scan_string(reader, end);
            if (status != STATUS_OK) {
                return status;
            }
            continue;
        }
        record->last = byte;
        if (byte == '{' || byte == '[') {
            return open_bracket(reader, byte);
        }
        if (record->depth > 0) {
            record->objects >>= 1;
            return --record->depth == 0 ? end_record(reader) : STATUS_OK;
        }
    }
    return STATUS_OK;
}

/* Whether a { that starts a line is the next record, and so this one was cut short. */
static bool is_next_record(const struct json_reader *reader)
{
    const struct record *record = &reader->record;
    bool wants_value = record->last == ':' || record->last == '[' ||
                       (record->last == ',' && (record->objects & 1) == 0);
    bool is_line =
        reader->one_a_line && reader->container == IN_NOTHING && record->clues.features_offset == 0;
    return reader->indent <= record->indent && (!wants_value || is_line || record->is_reported);
}

/* Takes the byte at `at` if it is white space. */
static inline bool take_space(struct json_reader *reader)
{
    uint8_t byte = reader->text.data[reader->at];
    if (text_is_line_end(byte)) {
        take_line_end(reader);
    } else if (byte == ' ' || byte == '\t') {
        reader->indent += reader->line_is_blank;
        reader->at++;
    } else {
        reader->line_is_blank = false;
        return false;
    }
    return true;
}

static enum status scan_indent(struct json_reader *reader, size_t end)
{
    while (take_space(reader)) {
        if (reader->at == end) {
            return STATUS_OK;
        }
    }
    bool is_cut = reader->record.depth == 0 ||
                  (reader->text.data[reader->at] == '{' && is_next_record(reader));
    reader->state = is_cut ? BETWEEN_RECORDS : IN_RECORD;
    return is_cut ? abandon_record(reader) : STATUS_OK;
}

static void scan_between_records(struct json_reader *reader)
{
    enum {
        RECORD_SEPARATOR = 0x1e /* Of JSON text sequences. */
    };
    if (take_space(reader)) {
        return;
    }
    uint8_t byte = reader->text.data[reader->at];
    bool is_contained = reader->container != IN_NOTHING;
    if (byte == ',' || byte == RECORD_SEPARATOR) {
        reader->at++;
    } else if (byte == ']' && is_contained) {
        reader->at++;
        leave_container(reader);
    } else if (byte == '[' && !is_contained && !reader->has_objects) {
        begin_record(reader, BETWEEN_RECORDS);
        enter(reader, IN_ARRAY);
        reader->at++;
    } else if (byte == '{' || byte == '[' || (byte == '"' && is_contained)) {
        begin_record(reader, IN_RECORD);
    } else {
        begin_record(reader, AT_STRAY_TEXT);
        reader->record.is_comment = byte == '#' || byte == '/';
    }
}

static enum status judge_stray_text(struct json_reader *reader)
{
    struct bytes text = record_text(reader);
    bool is_rest_of_bad_line = reader->container == IN_NOTHING && reader->bad_line == reader->line;
    if (reader->record.is_dropped || is_rest_of_bad_line || text_starts_comment(text)) {
        reader->record.is_dropped = true;
        return STATUS_OK;
    }
    bool is_first = reader->container_line == 0 && !reader->has_objects;
    error_set(&reader->intake->fault, STATUS_INVALID,
              "an event must be a JSON object, in { }, but here is `%s`%s", excerpt_of(text).text,
              is_first ? "; if this is a table, use --format csv" : "");
    return reject_record(reader, 0);
}

static enum status scan_stray_text(struct json_reader *reader)
{
    uint8_t byte = reader->text.data[reader->at];
    bool is_element = reader->container != IN_NOTHING && !reader->record.is_comment;
    if (text_is_line_end(byte) || (is_element && (byte == ',' || byte == ']'))) {
        reader->state = BETWEEN_RECORDS;
        return judge_stray_text(reader);
    }
    reader->at++;
    if (reader->record.is_dropped) {
        return STATUS_OK;
    }
    if (bytes_equal(record_text(reader), bytes_from_text(TEXT_BOM))) { /* Files were joined. */
        reader->state = BETWEEN_RECORDS;
    }
    return record_text(reader).size < sizeof(struct excerpt) ? STATUS_OK : judge_stray_text(reader);
}

/* How much of the record may be held. */
static size_t size_allowed(const struct json_reader *reader)
{
    const struct geojson_clues *clues = &reader->record.clues;
    size_t limit = intake_text_limit(reader->intake);
    return geojson_awaits_type(clues)
               ? MIN(limit, clues->features_offset + reader->intake->limits.event_bytes)
               : limit;
}

static enum status handle_long_record(struct json_reader *reader)
{
    struct intake *intake = reader->intake;
    struct geojson_clues *clues = &reader->record.clues;
    if (geojson_awaits_type(clues)) {
        if (geojson_weigh(clues, record_text(reader))) {
            enter_features(reader);
        }
        return STATUS_OK;
    }
    struct event event;
    if (parse_record(reader, &event) != STATUS_LIMIT) {
        event_refuse_size(&intake->limits, &intake->fault);
    }
    return reject_record(reader, 0);
}

static bool is_holding_text(const struct json_reader *reader)
{
    return reader->state != BETWEEN_RECORDS && !reader->record.is_dropped;
}

static enum status step(struct json_reader *reader)
{
    size_t end = reader->text.size;
    if (is_holding_text(reader)) {
        end = MIN(end, reader->start + size_allowed(reader));
        if (reader->at >= end) {
            return handle_long_record(reader);
        }
    }
    switch (reader->state) {
    case BETWEEN_RECORDS:
        scan_between_records(reader);
        return STATUS_OK;
    case AT_STRAY_TEXT:
        return scan_stray_text(reader);
    case IN_STRING:
        return scan_string(reader, end);
    case AFTER_BACKSLASH:
        reader->at += !text_is_line_end(reader->text.data[reader->at]);
        reader->state = IN_STRING;
        return STATUS_OK;
    case IN_INDENT:
        return scan_indent(reader, end);
    default:
        return scan_record(reader, end);
    }
}

enum status json_reader_push(struct json_reader *reader, struct bytes text)
{
    struct buffer *held = &reader->text;
    buffer_append(held, text);
    enum status status = held->failed ? FAIL_NO_MEMORY(reader->intake->error) : STATUS_OK;
    while (status == STATUS_OK && reader->at < held->size) {
        status = step(reader);
    }
    if (!is_holding_text(reader)) { /* One byte stays, in case it is the CR of a CRLF. */
        reader->start = reader->at - (reader->at > 0);
    }
    reader->at -= reader->start;
    text_drop_start(held, reader->start);
    reader->start = 0;
    return status;
}

enum status json_reader_finish(struct json_reader *reader)
{
    if (reader->state != BETWEEN_RECORDS) {
        enum status status =
            reader->state == AT_STRAY_TEXT ? judge_stray_text(reader) : abandon_record(reader);
        if (status != STATUS_OK || reader->record.is_reported) {
            return status;
        }
    }
    if (reader->wrapper_line != 0) {
        intake_warn(
            reader->intake, reader->wrapper_line,
            "the whole input is read as one event; if the objects in \"%s\" are the events, give "
            "that list alone, as jq can, or else confirm it with --format jsonl",
            reader->wrapped.text);
    }
    if (reader->container == IN_NOTHING) {
        return STATUS_OK;
    }
    return INTAKE_REJECT(reader->intake, reader->line,
                         "the input is cut short: the list from line %" PRIu64 " has no closing ]",
                         reader->container_line);
}
