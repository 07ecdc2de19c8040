#include "proto/filter/hints.h"

#include "proto/base/utf8.h"

#define QUOTING "text goes in 'single quotes', and a name with spaces or signs in \"double quotes\""
#define NULL_TEST "write IS NULL or IS NOT NULL to test for a missing value"
#define PATTERNS "match text with LIKE, as in place LIKE '%Alaska%'; letter case counts"
#define DATES "a date or a time is text, and goes in single quotes, as in time >= '2023-04-01'"

/* Spellings from other languages and from word processors, apart by spaces. The first that fits
 * counts, so the longer come first. */
static const struct {
    const char *spellings;
    const char *fault;
    const char *hint;
} foreign_symbols[] = {
    {"=== == ＝", "is not an operator", "write = to test equality"},
    {"!== =! >< ≠ ^= ~=", "is not an operator", "write <> or != to test inequality"},
    {"=> ≥ ≧ !<", "is not an operator", "write >="},
    {"=< ≤ ≦ !>", "is not an operator", "write <="},
    {"<=> <<", "is not an operator", "the comparisons are = <> != < <= > >="},
    {">>", "is not an operator", "write > to compare; a path such as meta.id reaches inside"},
    {"&& &", "is not an operator", "write AND"},
    {"|| |", "is not an operator", "write OR"},
    {"!~ ~", "is not an operator", PATTERNS},
    {"! ¬", "is not an operator", "write NOT, or <> to test inequality"},
    {"‘ ’ ‚ ′ ´", "is a curly quote", "retype it as a straight one: '"},
    {"“ ” „ « » ″", "is a curly quote", "retype it as a straight one: " QUOTING},
    {"`", "is not a quote", QUOTING},
    {"− – — ‐ ‑", "is not a minus sign", "retype it as -"},
    {"× ÷ ^", "is not an operator", "the arithmetic operators are + - * / %"},
    {"（ ） ， ＜ ＞ ＇ ＂", "is a full-width sign", "retype it as the plain ASCII one"},
    {"[ {", "does not open a list",
     "a list goes in parentheses, as in net IN ('us', 'ak'); " QUOTING},
    {";", "is not part of a filter", "leave it out, and join conditions with AND or OR"},
    {":", "is not an operator", "compare with =, as in net = 'us'; " QUOTING},
    {"\\", "is not an escape", "write a quote inside text twice, as in 'it''s'"},
};

static const struct {
    const char *word;
    const char *hint;
} foreign_words[] = {
    {"ILIKE", PATTERNS},
    {"RLIKE", PATTERNS},
    {"REGEXP", PATTERNS},
    {"MATCHES", PATTERNS},
    {"SIMILAR", PATTERNS},
    {"GLOB", PATTERNS},
    {"STARTSWITH", PATTERNS},
    {"CONTAINS", "write place LIKE '%Alaska%' for text, or 'x' IN tags for a list"},
    {"EXISTS", NULL_TEST},
    {"ISNULL", NULL_TEST},
    {"NOTNULL", NULL_TEST},
    {"XOR", "write (a) <> (b) for one condition or the other but not both"},
    {"WHERE", "a filter is only the condition: leave out WHERE and all before it"},
    {"SELECT", "a filter is only the condition: leave out WHERE and all before it"},
};

/* The size of the spelling that `text` starts with, or 0. */
static size_t spelling_at(struct bytes text, const char *spellings)
{
    while (*spellings != '\0') {
        size_t size = strcspn(spellings, " ");
        if (bytes_starts_with(text, bytes_of(spellings, size))) {
            return size;
        }
        spellings += size + (spellings[size] == ' ');
    }
    return 0;
}

static const char *foreign_word_hint(const struct lexer *lexer, struct span span)
{
    for (size_t i = 0; i < COUNT_OF(foreign_words); i++) {
        if (text_is_word(source_slice(&lexer->source, span.start, span.end),
                         foreign_words[i].word)) {
            return foreign_words[i].hint;
        }
    }
    return NULL;
}

/* Whether `place` is in a run such as 2023-04-01 or 12:30. */
static bool is_in_date(struct bytes text, uint32_t place)
{
    while (place > 0 && (is_digit(text.data[place - 1]) || text.data[place - 1] == '-' ||
                         text.data[place - 1] == '/' || text.data[place - 1] == ':')) {
        place--;
    }
    const char *run = (const char *)text.data + place;
    size_t digits = strspn(run, "0123456789");
    return digits > 0 && strspn(run + digits, "-/:") == 1 && is_digit((uint8_t)run[digits + 1]);
}

void hints_refuse_character(struct lexer *lexer, uint32_t place)
{
    struct source *source = &lexer->source;
    struct bytes rest = bytes_after(source->text, place);
    if (rest.data[0] == '\'') {
        source_refuse(source, place,
                      "this text has no closing quote\n"
                      "end it with a straight ', and write a quote inside it twice, as in 'it''s'");
        return;
    }
    if (rest.data[0] == '"') {
        source_refuse(source, place, "this name has no closing quote\nend it with \"; " QUOTING);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(foreign_symbols); i++) {
        size_t size = spelling_at(rest, foreign_symbols[i].spellings);
        if (size > 0) {
            bool is_time = rest.data[0] == ':' && is_in_date(source->text, place);
            source_refuse(source, place, "%.*s %s\n%s", (int)size, (const char *)rest.data,
                          foreign_symbols[i].fault, is_time ? DATES : foreign_symbols[i].hint);
            return;
        }
    }
    uint32_t character = 0;
    struct bytes written = bytes_of(rest.data, utf8_decode(rest, &character));
    source_refuse(source, place, "the character %s (U+%04X) is not expected here\n" QUOTING,
                  snippet_of(written).text, character);
}

void hints_refuse_path_step(struct lexer *lexer, uint32_t place)
{
    struct source *source = &lexer->source;
    if (source->text.data[place] == '[') {
        source_refuse(source, place,
                      "[ must hold a position in a list\n"
                      "write tags[0] for the first element, with no leading zeros or spaces, "
                      "'x' IN tags for any, or meta.\"a key\" for a member");
    } else if (source->text.data[place + 1] == '"') {
        hints_refuse_character(lexer, place + 1);
    } else {
        source_refuse(source, place,
                      "a name must follow the dot\n"
                      "write meta.id for a member, tags[0] for an element, or \"pm2.5\" for a name "
                      "as it is");
    }
}

void hints_refuse_number(struct lexer *lexer, struct span number)
{
    struct source *source = &lexer->source;
    const uint8_t *digits = source->text.data + number.start;
    struct span word = number;
    while (is_ascii_name_part(source->text.data[word.end]) || source->text.data[word.end] == '.') {
        word.end++;
    }
    struct snippet written = lexer_snippet(lexer, word);
    bool has_leading_zero = digits[0] == '0' && is_digit(digits[1]);
    const char *fault = has_leading_zero ? "has a leading zero" : "is not a number";
    if (is_in_date(source->text, number.start)) {
        source_refuse(source, number.start, "%s %s\n" DATES, written.text, fault);
    } else if (number.start > 1 && digits[-1] == ',' && is_digit(digits[-2]) && has_leading_zero) {
        source_refuse(source, number.start, "%s %s\nwrite numbers as 1000 or 4.05, with no comma",
                      written.text, fault);
    } else if (has_leading_zero) {
        source_refuse(source, number.start,
                      "%s %s\nleave it out for a number, or write '%s' for text", written.text,
                      fault, written.text);
    } else {
        source_refuse(source, number.start,
                      "%s %s\nnumbers are written as 12, 4.5 or 1e6, with no unit; text goes in "
                      "'single quotes', and a name that starts with a digit in \"double quotes\"",
                      written.text, fault);
    }
}

void hints_refuse_wide_integer(struct lexer *lexer, struct span number)
{
    source_refuse(&lexer->source, number.start,
                  "%s is beyond the range of a 64-bit integer\n"
                  "add .0 to compare with the nearest double, or put it in single quotes for text",
                  lexer_snippet(lexer, number).text);
}

void hints_refuse_token(struct lexer *lexer, const char *expected, const char *hint)
{
    struct span span = lexer->token.span;
    source_refuse(&lexer->source, span.start, "expected %s but found %s\n%s", expected,
                  lexer->token.kind == TOKEN_END ? "the end" : lexer_snippet(lexer, span).text,
                  hint);
}

static const char *value_hint(const struct lexer *lexer)
{
    enum token_kind kind = lexer->token.kind;
    enum token_kind previous = lexer->previous_kind;
    bool is_test = kind == TOKEN_COMPARE || (kind >= TOKEN_BETWEEN && kind <= TOKEN_LIKE);
    if (is_test && (previous == TOKEN_AND || previous == TOKEN_OR)) {
        return "each condition names its attribute, as in mag > 4 AND mag < 6; a name that is a "
               "keyword goes in \"double quotes\"";
    }
    if (kind == TOKEN_COMPARE && previous == TOKEN_COMPARE) {
        return "write <= >= and <> with no space inside";
    }
    if (kind == TOKEN_NOT) {
        return "put NOT before the whole condition, as in NOT mag = 4, or write mag <> 4";
    }
    if (kind >= TOKEN_AND) {
        return "put a name or a value before it; a name that is a keyword goes in "
               "\"double quotes\"";
    }
    if (kind == TOKEN_PRODUCT) {
        return previous == TOKEN_END ? "an empty filter matches everything"
                                     : "there are no comments or powers, and " QUOTING;
    }
    if (previous == TOKEN_AND || previous == TOKEN_OR || previous == TOKEN_COMMA) {
        return "add what is missing, or remove the AND, OR or comma before it";
    }
    return "a value is a name, a number, 'text', TRUE or FALSE, as in mag >= 4.5";
}

void hints_refuse_as_value(struct lexer *lexer)
{
    if (lexer->token.kind == TOKEN_NULL) {
        source_refuse(&lexer->source, lexer->token.span.start,
                      "NULL is not a value, and nothing equals it\n" NULL_TEST);
    } else if (lexer->token.kind == TOKEN_LOWEST_MAGNITUDE) {
        hints_refuse_wide_integer(lexer, lexer->token.span);
    } else {
        hints_refuse_token(lexer, "a value", value_hint(lexer));
    }
}

static const char *word_hint(const struct lexer *lexer)
{
    const char *hint = foreign_word_hint(lexer, lexer->token.span);
    if (hint != NULL) {
        return hint;
    }
    if (lexer->previous_kind == TOKEN_STRING && lexer->previous.end == lexer->token.span.start) {
        return "close each text with ', and write a quote inside it twice, as in 'it''s'";
    }
    if (lexer->previous_kind != TOKEN_PATH) {
        return "join conditions with AND or OR, and the items of a list with commas";
    }
    hint = foreign_word_hint(lexer, lexer->previous);
    return hint != NULL ? hint : "an operator such as = or AND may be missing; " QUOTING;
}

static const char *continuation_hint(const struct lexer *lexer)
{
    switch (lexer->token.kind) {
    case TOKEN_END:
        return "each ( needs its )";
    case TOKEN_CLOSE:
        return "this ) has no ( before it";
    case TOKEN_COMMA:
        return lexer->previous_kind == TOKEN_NUMBER &&
                       is_digit(lexer->source.text.data[lexer->token.span.end])
                   ? "write numbers as 1000 or 4.5, with no comma"
                   : "join conditions with AND or OR; for one of several values write x IN (1, 2)";
    case TOKEN_OPEN:
        return lexer->previous_kind == TOKEN_PATH
                   ? "there are no functions; a name with parentheses goes in \"double quotes\""
                   : "join conditions with AND or OR";
    case TOKEN_COMPARE:
    case TOKEN_BETWEEN:
    case TOKEN_IN:
    case TOKEN_IS:
    case TOKEN_LIKE:
        return "comparisons do not chain: for a < x < b write a < x AND x < b, or x BETWEEN a AND "
               "b to include both ends";
    case TOKEN_ESCAPE:
        return "ESCAPE follows a pattern, as in id LIKE 'a!_%' ESCAPE '!'";
    case TOKEN_NULL:
        return NULL_TEST;
    default:
        return word_hint(lexer);
    }
}

void hints_refuse_after_expression(struct lexer *lexer, const char *expected)
{
    hints_refuse_token(lexer, expected, continuation_hint(lexer));
}
