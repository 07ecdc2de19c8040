/* The first two bytes choose the options. Whatever follows must give valid events, the same ones
 * however it is chunked, and events that survive being written and read again. */
#include "proto/base/must.h"
#include "proto/formats/csv_writer.h"
#include "proto/formats/json.h"
#include "tests/unit/formats/transcript.h"

static struct reader_options options_from(uint8_t first, uint8_t second)
{
    static const enum reader_format formats[] = {FORMAT_AUTO, FORMAT_CSV, FORMAT_TSV, FORMAT_JSONL};
    static const char *const encodings[] = {NULL, NULL, "cp1252", "utf-16le"};
    static const uint64_t header_rows[] = {0, 0, 2, READER_NO_HEADER};
    return (struct reader_options){
        .format = formats[first & 3],
        .skip_bad = (first & 4) != 0,
        .may_look_ahead = (first & 8) != 0,
        .encoding = encodings[first >> 4 & 3],
        .header_row = header_rows[first >> 6],
        .decimal = "\0\0.,"[second & 3],
        .delimiter = "\0\0; "[second >> 2 & 3],
    };
}

static void check_json_is_stable(const struct transcript *first)
{
    struct transcript again = transcript_of(buffer_bytes(&first->events),
                                            &(struct reader_options){0}, &LIMITS_DEFAULT, 0, 0);
    MUST(again.status == STATUS_OK);
    /* A collection inside an array is an event, but on a line of its own it is its features. */
    static const char collection[] = "\"FeatureCollection\"";
    MUST(bytes_equal(buffer_bytes(&first->events), buffer_bytes(&again.events)) ||
         memmem(first->events.data, first->events.size, collection, strlen(collection)) != NULL);
    transcript_release(&again);
}

static void write_as_csv(struct bytes json)
{
    struct event_builder *builder = event_builder_new();
    struct csv_writer *writer = csv_writer_new(&(struct csv_writer_options){0});
    struct buffer out = {0};
    struct event event;
    if (json_read_event(json, &LIMITS_DEFAULT, builder, NULL) == STATUS_OK) {
        MUST(event_builder_finish(builder, &event, NULL) == STATUS_OK);
        MUST(csv_writer_add(writer, &out, &event, NULL, NULL) == STATUS_OK);
        MUST(csv_writer_flush(writer, &out, NULL) == STATUS_OK);
    }
    buffer_release(&out);
    csv_writer_free(writer);
    event_builder_free(builder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct limits small = {.event_bytes = 24, .event_attributes = 3, .event_depth = 3};
    if (size < 2) {
        return 0;
    }
    struct reader_options options = options_from(data[0], data[1]);
    struct limits limits = (data[1] & 16) != 0 ? small : LIMITS_DEFAULT;
    struct bytes input = bytes_of(data + 2, size - 2);
    struct transcript whole = transcript_of(input, &options, &limits, 0, 0);
    struct transcript cut = transcript_of(input, &options, &limits, 1 + 4 * (data[1] >> 5), size);
    MUST(transcript_equal(&whole, &cut));
    check_json_is_stable(&whole);
    write_as_csv(input);
    transcript_release(&whole);
    transcript_release(&cut);
    return 0;
}
