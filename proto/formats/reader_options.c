#include "proto/base/units.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/reader.h"
#include "proto/formats/text.h"

struct choice {
    const char *word;
    int meaning;
};

/* 0 for a word that is not among `choices`, which end with a zeroed one. */
static int meaning_of(const struct choice *choices, const char *word)
{
    while (choices->word != NULL && !text_equals_any_case(bytes_from_text(word), choices->word)) {
        choices++;
    }
    return choices->meaning;
}

static bool set_format(struct reader_options *options, const char *value)
{
    static const struct choice formats[] = {{"csv", FORMAT_CSV},
                                            {"tsv", FORMAT_TSV},
                                            {"json", FORMAT_JSON},
                                            {"jsonl", FORMAT_JSONL},
                                            {"ndjson", FORMAT_JSONL},
                                            {"geojson", FORMAT_JSON},
                                            {0}};
    options->format = (enum reader_format)meaning_of(formats, value);
    return options->format != FORMAT_AUTO;
}

static bool set_encoding(struct reader_options *options, const char *value)
{
    options->encoding = value;
    return value[0] != '\0';
}

static bool set_delimiter(struct reader_options *options, const char *value)
{
    static const struct choice names[] = {{"tab", '\t'},
                                          {"\\t", '\t'},
                                          {"comma", ','},
                                          {"pipe", '|'},
                                          {"semicolon", ';'},
                                          {"space", ' '},
                                          {0}};
    uint8_t delimiter = (uint8_t)(strlen(value) == 1 ? value[0] : meaning_of(names, value));
    options->delimiter = (char)delimiter;
    return delimiter != 0 && delimiter < 0x80 && delimiter != '"' && !text_is_line_end(delimiter);
}

static bool set_decimal(struct reader_options *options, const char *value)
{
    static const struct choice marks[] = {{".", '.'}, {"point", '.'}, {"dot", '.'},
                                          {",", ','}, {"comma", ','}, {0}};
    options->decimal = (char)meaning_of(marks, value);
    return options->decimal != 0;
}

static bool set_header_row(struct reader_options *options, const char *value)
{
    uint64_t line = 0;
    bool is_valid =
        strcmp(value, "none") == 0 || units_parse_count(value, &line, NULL) == STATUS_OK;
    options->header_row = line == 0 ? READER_NO_HEADER : line;
    return is_valid;
}

enum status reader_options_set(struct reader_options *options, const char *name, const char *value,
                               struct error *error)
{
    static const struct {
        const char *name;
        bool (*set)(struct reader_options *options, const char *value);
        const char *wanted;
    } setters[] = {
        {"format", set_format, "csv, tsv, json, jsonl or geojson"},
        {"encoding", set_encoding, "a name such as windows-1252 or utf-16"},
        {"delimiter", set_delimiter, "one ASCII character other than a quote, or tab or space"},
        {"decimal", set_decimal, "point or comma"},
        {"header-row", set_header_row, "a line's number, or 0 if there is no header"},
    };
    if (strcmp(name, "null") == 0) {
        return ARRAY_PUSH(&options->null_words, value) ? STATUS_OK : FAIL_NO_MEMORY(error);
    }
    if (strcmp(name, "text") == 0) {
        return ARRAY_PUSH(&options->text_columns, value) ? STATUS_OK : FAIL_NO_MEMORY(error);
    }
    for (size_t i = 0; i < COUNT_OF(setters); i++) {
        if (strcmp(name, setters[i].name) != 0) {
            continue;
        }
        struct reader_options changed = *options;
        if (!setters[i].set(&changed, value)) {
            return FAIL(error, STATUS_INVALID, "--%s is \"%s\"; use %s", name,
                        excerpt_of(bytes_from_text(value)).text, setters[i].wanted);
        }
        *options = changed;
        return STATUS_OK;
    }
    return FAIL(error, STATUS_NOT_FOUND, "there is no option --%s",
                excerpt_of(bytes_from_text(name)).text);
}

void reader_options_release(struct reader_options *options)
{
    ARRAY_RELEASE(&options->null_words);
    ARRAY_RELEASE(&options->text_columns);
}
