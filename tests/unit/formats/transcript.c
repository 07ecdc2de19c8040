#include "tests/unit/formats/transcript.h"

#include <inttypes.h>

#include "proto/base/must.h"
#include "proto/base/random.h"
#include "proto/base/utf8.h"
#include "proto/event/validate.h"
#include "proto/formats/json.h"

static enum status keep_event(void *context, const struct event *event, uint64_t line,
                              struct error *error)
{
    struct transcript *transcript = context;
    struct bytes encoded = event->encoded;
    struct event checked;
    MUST(event_validate(&encoded, event->names, &transcript->limits, &checked, error) == STATUS_OK);
    MUST(encoded.size == 0);
    json_write_event(&transcript->events, event);
    buffer_append_u8(&transcript->events, '\n');
    buffer_print(&transcript->history, "%" PRIu64, line);
    buffer_append(&transcript->history, names_encoded(event->names));
    buffer_append(&transcript->history, event->encoded);
    return STATUS_OK;
}

static void keep_message(void *context, const char *message)
{
    struct transcript *transcript = context;
    MUST(utf8_is_valid(bytes_from_text(message)) && strpbrk(message, "\n\x1b") == NULL);
    buffer_print(&transcript->messages, "%s\n", message);
    buffer_append_text(&transcript->history, message);
}

struct reader_sink transcript_sink(struct transcript *transcript)
{
    return (struct reader_sink){transcript, keep_event, keep_message, keep_message};
}

struct transcript transcript_of(struct bytes input, const struct reader_options *options,
                                const struct limits *limits, size_t chunk_max, uint64_t seed)
{
    struct transcript transcript = {.limits = *limits};
    struct reader_sink sink = transcript_sink(&transcript);
    struct random random = {seed};
    struct reader *reader;
    enum status status = reader_new(options, limits, &sink, &reader, &transcript.error);
    while (status == STATUS_OK && input.size > 0) {
        size_t size = chunk_max == 0 ? input.size : 1 + random_below(&random, chunk_max);
        size = MIN(size, input.size);
        status = reader_push(reader, bytes_of(input.data, size), &transcript.error);
        input = bytes_after(input, size);
    }
    transcript.status = status == STATUS_OK ? reader_finish(reader, &transcript.error) : status;
    if (transcript.status != STATUS_OK) {
        MUST(transcript.error.status == transcript.status);
        keep_message(&transcript, transcript.error.message);
    }
    transcript.skipped = reader == NULL ? 0 : reader_skipped(reader);
    reader_free(reader);
    return transcript;
}

bool transcript_equal(const struct transcript *left, const struct transcript *right)
{
    return left->status == right->status && left->skipped == right->skipped &&
           bytes_equal(buffer_bytes(&left->history), buffer_bytes(&right->history));
}

void transcript_release(struct transcript *transcript)
{
    buffer_release(&transcript->events);
    buffer_release(&transcript->messages);
    buffer_release(&transcript->history);
}
