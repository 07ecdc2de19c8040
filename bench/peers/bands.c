#include "bench/peers/bands.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "proto/base/hash.h"
#include "proto/base/map.h"
#include "proto/base/must.h"
#include "proto/filter/filter.h"

/* That of the widest filter, so none needs more than two topics. */
#define BAND_WIDTH 5.0

/* An event, or what a filter compares one with. Text is held as its hash, and 0 is none. */
struct quote {
    struct bytes symbol;
    double price;
    double size;
    uint64_t venue;
};

/* A filter, but for its symbol. Walking its tree would make our client the bottleneck. */
struct test {
    uint64_t number;
    double price_least;
    double price_below;
    double size_above;
    uint64_t venue;
};

typedef ARRAY(struct test) tests;

struct bands {
    struct map topics; /* From a key to its tests. */
    ARRAY(uint64_t) matched;
};

static double number_of(const struct value *value)
{
    return value->type == VALUE_DOUBLE ? value->real : (double)value->integer;
}

static void set_field(struct quote *quote, struct bytes name, const struct value *value)
{
    if (bytes_equal(name, bytes_from_text("symbol"))) {
        quote->symbol = value->bytes;
    } else if (bytes_equal(name, bytes_from_text("price"))) {
        quote->price = number_of(value);
    } else if (bytes_equal(name, bytes_from_text("size"))) {
        quote->size = number_of(value);
    } else {
        MUST(bytes_equal(name, bytes_from_text("venue")));
        quote->venue = hash_bytes(value->bytes, 0);
    }
}

static struct quote quote_of(const struct event *event)
{
    struct quote quote = {0};
    uint32_t key;
    struct value value;
    for (struct bytes rest = event->members; event_next_member(&rest, &key, &value);) {
        set_field(&quote, names_get(event->names, key), &value);
    }
    return quote;
}

static uint64_t band_of(double price)
{
    return (uint64_t)(price / BAND_WIDTH);
}

static uint64_t key_of(struct bytes symbol, uint64_t band)
{
    return hash_bytes(symbol, 0) + band;
}

/* It is one word, since every further level costs NATS and Mosquitto another look-up. */
static struct topic topic_of(struct bytes symbol, uint64_t band)
{
    struct topic topic;
    snprintf(topic.text, sizeof topic.text, "%.*s-%" PRIu64, BYTES_PRINT(symbol), band);
    return topic;
}

struct topic bands_topic(const struct event *event)
{
    struct quote quote = quote_of(event);
    return topic_of(quote.symbol, band_of(quote.price));
}

static void add_filter(struct bands *bands, const struct filter *filter, size_t number,
                       topic_taker *take, void *context)
{
    struct quote lower = {.size = -INFINITY};
    struct quote upper = {0};
    MUST(filter->root->kind == EXPRESSION_AND);
    for (uint32_t i = 0; i < filter->root->operand_count; i++) {
        const struct expression *clause = filter->root->operands[i];
        MUST(clause->kind == EXPRESSION_COMPARE);
        set_field(clause->orders == ORDER_LESS ? &upper : &lower,
                  filter->paths[clause->operands[0]->attribute], &clause->operands[1]->literal);
    }
    struct test test = {number, lower.price, upper.price, lower.size, lower.venue};
    for (uint64_t band = band_of(lower.price); band <= band_of(upper.price); band++) {
        tests *others = map_get(&bands->topics, key_of(lower.symbol, band));
        if (others == NULL) {
            others = must_allocate(sizeof *others);
            MUST(map_put(&bands->topics, key_of(lower.symbol, band), others));
            take(context, topic_of(lower.symbol, band).text);
        }
        MUST(ARRAY_PUSH(others, test));
    }
}

struct bands *bands_new(const char *const *filters, size_t count, topic_taker *take, void *context)
{
    struct bands *bands = must_allocate(sizeof *bands);
    for (size_t i = 0; i < count; i++) {
        struct filter *filter = NULL;
        MUST(filter_parse(bytes_from_text(filters[i]), &LIMITS_DEFAULT, &filter, NULL) ==
             STATUS_OK);
        add_filter(bands, filter, i, take, context);
        filter_free(filter);
    }
    return bands;
}

void bands_free(struct bands *bands)
{
    if (bands == NULL) {
        return;
    }
    size_t place = 0;
    for (tests *topic; (topic = map_next(&bands->topics, &place)) != NULL;) {
        ARRAY_RELEASE(topic);
        free(topic);
    }
    map_release(&bands->topics);
    ARRAY_RELEASE(&bands->matched);
    free(bands);
}

size_t bands_match(struct bands *bands, const struct event *event, const uint64_t **matched)
{
    struct quote quote = quote_of(event);
    const tests *topic = map_get(&bands->topics, key_of(quote.symbol, band_of(quote.price)));
    bands->matched.count = 0;
    for (size_t i = 0; topic != NULL && i < topic->count; i++) {
        const struct test *test = &topic->items[i];
        if (quote.price >= test->price_least && quote.price < test->price_below &&
            quote.size > test->size_above && (test->venue == 0 || test->venue == quote.venue)) {
            MUST(ARRAY_PUSH(&bands->matched, test->number));
        }
    }
    *matched = bands->matched.items;
    return bands->matched.count;
}
