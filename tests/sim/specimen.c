#include "tests/sim/specimen.h"

#include "proto/base/must.h"
#include "proto/base/random.h"

static uint8_t filler_of(uint64_t n)
{
    return (uint8_t)(n % 255 + 1);
}

static void set_number(struct event_builder *builder, const char *name, uint64_t number)
{
    event_builder_set(builder, bytes_from_text(name), value_integer((int64_t)number));
}

static void set_text(struct event_builder *builder, const char *name, const char *text)
{
    event_builder_set(builder, bytes_from_text(name), value_string(bytes_from_text(text)));
}

struct event specimen_build(struct event_builder *builder, const char *by, uint64_t index,
                            struct specimen specimen)
{
    static const char *const words[] = {"ash", "alder", "birch", "fir", "larch"};
    struct random random = {specimen.n};
    event_builder_clear(builder);
    set_text(builder, "by", by);
    set_number(builder, "i", index);
    set_number(builder, "n", specimen.n);
    set_number(builder, "v", specimen.n % 10);
    set_number(builder, "h", random_below(&random, 100));
    set_text(builder, "word", words[random_below(&random, COUNT_OF(words))]);
    if (random_below(&random, 8) != 0) {
        set_number(builder, "k", random_below(&random, 4));
    }
    set_number(builder, "size", specimen.payload_bytes);
    uint8_t *payload = must_allocate(specimen.payload_bytes);
    memset(payload, filler_of(specimen.n), specimen.payload_bytes);
    event_builder_set_payload(builder, bytes_of(payload, specimen.payload_bytes));
    free(payload);
    struct event event;
    MUST(event_builder_finish(builder, &event, NULL) == STATUS_OK);
    return event;
}

uint64_t specimen_number(const struct event *event, const char *name)
{
    return (uint64_t)event_find(event, bytes_from_text(name)).integer;
}

bool specimen_has_its_payload(const struct event *event)
{
    struct bytes payload = event->payload;
    return payload.size == specimen_number(event, "size") &&
           (payload.size == 0 || (payload.data[0] == filler_of(specimen_number(event, "n")) &&
                                  memcmp(payload.data, payload.data + 1, payload.size - 1) == 0));
}
