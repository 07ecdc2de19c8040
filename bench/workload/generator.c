#include "bench/workload/generator.h"

#include <math.h>
#include <stdio.h>

#include "bench/workload/draw.h"
#include "proto/base/must.h"
#include "proto/event/builder.h"

enum {
    DOMAIN_SIZE = 1000000,
    BOX_WIDTH = DOMAIN_SIZE / 20,
    BOX_ATTRIBUTES = 8,
    BOX_SIDES = 4,
    SPARSE_IN_EVENT = 30,
    SPARSE_VALUES = 50
};

#define SPREAD_DEFAULT 0.15

struct generator {
    const struct kind *kind;
    struct random of_filters;
    struct random of_events;
    struct random *random; /* The one in use. */
    double spread;         /* 0 is uniform. */
    struct zipf symbols, tenants, countries, attributes;
    struct buffer text;
    struct event_builder *builder;
};

/* Such as "S17". */
struct word {
    char text[16];
};

static struct word word_of(const char *prefix, int number)
{
    struct word word;
    snprintf(word.text, sizeof word.text, "%s%d", prefix, number);
    return word;
}

static int compare_words(const void *left, const void *right)
{
    return strcmp(left, right);
}

/* Adds a word to a sorted set. */
static void add_word(struct word *words, size_t *count, struct word word)
{
    if (bsearch(&word, words, *count, sizeof word, compare_words) == NULL) {
        words[(*count)++] = word;
        qsort(words, *count, sizeof word, compare_words);
    }
}

static int below(struct generator *generator, int bound)
{
    return draw_integer(generator->random, 0, bound);
}

static bool by_chance(struct generator *generator, double chance)
{
    return random_fraction(generator->random) < chance;
}

static void begin_clause(struct generator *generator)
{
    buffer_append_text(&generator->text, generator->text.size > 0 ? " AND " : "");
}

static void put(struct generator *generator, const char *name, struct value value)
{
    event_builder_key(generator->builder, bytes_from_text(name));
    event_builder_put(generator->builder, value);
}

static void put_text(struct generator *generator, const char *name, const char *text)
{
    put(generator, name, value_string(bytes_from_text(text)));
}

static struct value in_cents(double amount)
{
    return value_double(round(100 * amount) / 100);
}

/* ranges, skewed and longtail */

static void write_sides(struct generator *generator, void (*write_bounds)(struct generator *))
{
    int order[BOX_ATTRIBUTES];
    draw_order(generator->random, order, BOX_ATTRIBUTES);
    for (int i = 0; i < BOX_ATTRIBUTES; i++) {
        if (order[i] < BOX_SIDES) {
            begin_clause(generator);
            buffer_print(&generator->text, "a%d BETWEEN ", i);
            write_bounds(generator);
        }
    }
}

static int box_point(struct generator *generator)
{
    if (generator->spread == 0) {
        return below(generator, DOMAIN_SIZE);
    }
    double share = draw_normal(generator->random, 0.5, generator->spread);
    return (int)fmin(fmax(share * DOMAIN_SIZE, 0), DOMAIN_SIZE - 1);
}

static void box_bounds(struct generator *generator)
{
    int point = box_point(generator);
    int low = MIN(point, DOMAIN_SIZE - BOX_WIDTH);
    buffer_print(&generator->text, "%d AND %d", low, low + BOX_WIDTH);
}

static void box_filter(struct generator *generator)
{
    write_sides(generator, box_bounds);
}

static void box_event(struct generator *generator)
{
    for (int i = 0; i < BOX_ATTRIBUTES; i++) {
        put(generator, word_of("a", i).text, value_integer(box_point(generator)));
    }
}

static double longtail_point(struct generator *generator)
{
    return exp(draw_normal(generator->random, 8, 2));
}

static void longtail_bounds(struct generator *generator)
{
    double low = longtail_point(generator);
    double width = pow(10, draw_uniform(generator->random, -1.5, 0));
    buffer_print(&generator->text, "%.2f AND %.2f", low, low * (1 + width));
}

static void longtail_filter(struct generator *generator)
{
    write_sides(generator, longtail_bounds);
}

static void longtail_event(struct generator *generator)
{
    for (int i = 0; i < BOX_ATTRIBUTES; i++) {
        put(generator, word_of("a", i).text, in_cents(longtail_point(generator)));
    }
}

/* ticker */

static const char *draw_venue(struct generator *generator)
{
    static const char *const venues[] = {"XNYS", "XNAS", "BATS", "IEXG"};
    return venues[below(generator, COUNT_OF(venues))];
}

static void ticker_filter(struct generator *generator)
{
    int symbol = draw_zipf(generator->random, &generator->symbols);
    double low = draw_uniform(generator->random, 1, 495);
    buffer_print(&generator->text, "symbol = 'S%d' AND price >= %.2f AND price < %.2f", symbol, low,
                 low + draw_uniform(generator->random, 0.5, 5));
    if (by_chance(generator, 0.5)) {
        buffer_print(&generator->text, " AND size > %d", below(generator, 1000));
    }
    if (by_chance(generator, 0.3)) {
        buffer_print(&generator->text, " AND venue = '%s'", draw_venue(generator));
    }
}

static void ticker_event(struct generator *generator)
{
    struct random *random = generator->random;
    put_text(generator, "symbol", word_of("S", draw_zipf(random, &generator->symbols)).text);
    put(generator, "price", in_cents(draw_uniform(random, 1, 500)));
    put(generator, "size", value_integer(draw_integer(random, 1, 1000)));
    put_text(generator, "venue", draw_venue(generator));
}

/* rules */

static const char *draw_subject(struct generator *generator)
{
    static const char *const subjects[] = {"order", "user", "stock", "ship", "pay"};
    return subjects[below(generator, COUNT_OF(subjects))];
}

static struct word draw_kind(struct generator *generator)
{
    static const char *const verbs[] = {"new", "edit", "drop", "fail"};
    const char *verb = verbs[below(generator, COUNT_OF(verbs))];
    struct word word;
    snprintf(word.text, sizeof word.text, "%s.%s", draw_subject(generator), verb);
    return word;
}

static void write_list(struct generator *generator, const char *test, const char *prefix,
                       const struct zipf *zipf, int most)
{
    struct word words[8];
    size_t count = 0;
    for (int draws = 1 + below(generator, most); draws > 0; draws--) {
        add_word(words, &count, word_of(prefix, draw_zipf(generator->random, zipf)));
    }
    for (size_t i = 0; i < count; i++) {
        buffer_print(&generator->text, "%s'%s'", i == 0 ? test : ", ", words[i].text);
    }
    buffer_append_text(&generator->text, ")");
}

enum {
    RULE_CLAUSES = 7
};

/* At most one argument of a call draws, since C leaves their order open. */
static void write_rule_clause(struct generator *generator, int number)
{
    struct buffer *text = &generator->text;
    switch (number) {
    case 0:
        write_list(generator, "country IN (", "c", &generator->countries, 6);
        break;
    case 1:
        write_list(generator, "country NOT IN (", "c", &generator->countries, 3);
        break;
    case 2:
        buffer_print(text, "kind LIKE '%s.%%'", draw_subject(generator));
        break;
    case 3:
        buffer_print(text, "(amount > %d", 500 + below(generator, 500));
        buffer_print(text, " OR priority >= %d)", 6 + below(generator, 4));
        break;
    case 4:
        buffer_print(text, "(kind = '%s'", draw_kind(generator).text);
        buffer_print(text, " OR (trial = FALSE AND amount < %d))", below(generator, 300));
        break;
    case 5:
        buffer_print(text, "NOT (priority BETWEEN %d", below(generator, 3));
        buffer_print(text, " AND %d)", 5 + below(generator, 4));
        break;
    default:
        buffer_append_text(text, "coupon IS NOT NULL");
    }
}

static void rules_filter(struct generator *generator)
{
    write_list(generator, "tenant IN (", "t", &generator->tenants, 3);
    int order[RULE_CLAUSES];
    draw_order(generator->random, order, RULE_CLAUSES);
    for (int left = 2 + below(generator, 3); left > 0; left--) {
        begin_clause(generator);
        write_rule_clause(generator, order[left]);
    }
}

static void rules_event(struct generator *generator)
{
    struct random *random = generator->random;
    put_text(generator, "tenant", word_of("t", draw_zipf(random, &generator->tenants)).text);
    put_text(generator, "country", word_of("c", draw_zipf(random, &generator->countries)).text);
    put_text(generator, "kind", draw_kind(generator).text);
    put(generator, "amount", in_cents(draw_uniform(random, 0, 1000)));
    put(generator, "trial", value_boolean(by_chance(generator, 0.2)));
    if (by_chance(generator, 0.8)) {
        put(generator, "priority", value_integer(below(generator, 10)));
    }
    if (by_chance(generator, 0.3)) {
        put_text(generator, "coupon", word_of("k", below(generator, 100)).text);
    }
}

/* sparse */

static void draw_attributes(struct generator *generator, struct word *names, size_t wanted)
{
    for (size_t count = 0; count < wanted;) {
        add_word(names, &count, word_of("b", draw_zipf(generator->random, &generator->attributes)));
    }
}

/* Those with odd numbers do. */
static bool holds_text(const struct word *name)
{
    return (name->text[strlen(name->text) - 1] - '0') % 2 == 1;
}

static void sparse_filter(struct generator *generator)
{
    struct word names[5];
    size_t count = 2 + (size_t)below(generator, 4);
    draw_attributes(generator, names, count);
    for (const struct word *name = names; name < names + count; name++) {
        begin_clause(generator);
        if (holds_text(name)) {
            buffer_print(&generator->text, "%s = 'v%d'", name->text,
                         below(generator, SPARSE_VALUES));
        } else {
            int low = below(generator, DOMAIN_SIZE);
            buffer_print(&generator->text, "%s BETWEEN %d AND %d", name->text, low,
                         low + (int)pow(10, draw_uniform(generator->random, 4, 5.5)));
        }
    }
}

static void sparse_event(struct generator *generator)
{
    struct word names[SPARSE_IN_EVENT];
    draw_attributes(generator, names, SPARSE_IN_EVENT);
    for (const struct word *name = names; name < names + SPARSE_IN_EVENT; name++) {
        if (holds_text(name)) {
            put_text(generator, name->text, word_of("v", below(generator, SPARSE_VALUES)).text);
        } else {
            put(generator, name->text, value_integer(below(generator, DOMAIN_SIZE)));
        }
    }
}

static const struct kind {
    const char *name;
    void (*write_filter)(struct generator *generator);
    void (*build_event)(struct generator *generator);
    const char *help;
} kinds[] = {
    {"ranges", box_filter, box_event,
     "8 uniform integers; a filter bounds 4, each to 5% of the domain"},
    {"skewed", box_filter, box_event, "The same, crowded around a hot spot (normal, sigma 15%)"},
    {"ticker", ticker_filter, ticker_event,
     "A Zipf-popular symbol, a price band, sometimes a size or a venue"},
    {"rules", rules_filter, rules_event,
     "IN lists, OR, NOT, LIKE, and attributes that events may lack"},
    {"longtail", longtail_filter, longtail_event,
     "8 log-normal numbers; ranges of very different widths on 4"},
    {"sparse", sparse_filter, sparse_event,
     "200 attributes, of which an event has 30 and a filter tests 2 to 5"},
};

static const struct kind *find_kind(const char *name)
{
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (strcmp(kind->name, name) == 0) {
            return kind;
        }
    }
    return NULL;
}

bool generator_knows(const char *name)
{
    return find_kind(name) != NULL;
}

void generator_describe(struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        buffer_print(out, "%s  %-10s%s\n", i == 0 ? "\n" : "", kinds[i].name, kinds[i].help);
    }
}

enum status generator_new(const struct recipe *recipe, struct generator **generator,
                          struct error *error)
{
    if (!generator_knows(recipe->name)) {
        return FAIL(error, STATUS_INVALID,
                    "there is no workload \"%s\"; use ranges, skewed, ticker, rules, longtail or "
                    "sparse",
                    recipe->name);
    }
    double spread = recipe->spread > 0 ? recipe->spread : SPREAD_DEFAULT;
    *generator = must_allocate(sizeof **generator);
    **generator = (struct generator){.kind = find_kind(recipe->name),
                                     .of_filters = {random_mix(2 * recipe->seed)},
                                     .of_events = {random_mix(2 * recipe->seed + 1)},
                                     .spread = strcmp(recipe->name, "skewed") == 0 ? spread : 0,
                                     .symbols = zipf_of(5000, 0.8),
                                     .tenants = zipf_of(20000, 0.5),
                                     .countries = zipf_of(60, 1),
                                     .attributes = zipf_of(200, 0.8),
                                     .builder = must_have(event_builder_new())};
    return STATUS_OK;
}

void generator_free(struct generator *generator)
{
    if (generator == NULL) {
        return;
    }
    zipf_release(&generator->symbols);
    zipf_release(&generator->tenants);
    zipf_release(&generator->countries);
    zipf_release(&generator->attributes);
    buffer_release(&generator->text);
    event_builder_free(generator->builder);
    free(generator);
}

const char *generator_filter(struct generator *generator)
{
    generator->random = &generator->of_filters;
    buffer_clear(&generator->text);
    generator->kind->write_filter(generator);
    MUST(!generator->text.failed);
    return buffer_text(&generator->text);
}

struct event generator_event(struct generator *generator)
{
    generator->random = &generator->of_events;
    event_builder_clear(generator->builder);
    generator->kind->build_event(generator);
    struct event event;
    MUST(event_builder_finish(generator->builder, &event, NULL) == STATUS_OK);
    return event;
}
