#include "proto/filter/lexer.h"

#include "proto/base/number.h"
#include "proto/base/utf8.h"
#include "proto/filter/hints.h"

static uint32_t skip_beyond_ascii(struct bytes text, uint32_t at, bool (*is_wanted)(uint32_t))
{
    uint32_t character = 0;
    size_t size = utf8_decode(bytes_after(text, at), &character);
    return size > 0 && is_wanted(character) ? at + (uint32_t)size : at;
}

static uint32_t skip_spaces(struct bytes text, uint32_t at)
{
    for (uint32_t before = UINT32_MAX; at != before;) {
        while (text.data[at] == ' ' || (text.data[at] >= '\t' && text.data[at] <= '\r')) {
            at++;
        }
        before = at;
        at = text.data[at] < 0x80 ? at : skip_beyond_ascii(text, at, character_is_space);
    }
    return at;
}

static inline uint32_t skip_name_parts(struct bytes text, uint32_t at)
{
    for (uint32_t before = UINT32_MAX; at != before;) {
        while (at < text.size && is_ascii_name_part(text.data[at])) {
            at++;
        }
        before = at;
        if (at < text.size && text.data[at] >= 0x80) {
            at = skip_beyond_ascii(text, at, character_is_name_part);
        }
    }
    return at;
}

static uint32_t skip_digits(struct bytes text, uint32_t at)
{
    while (at < text.size && is_digit(text.data[at])) {
        at++;
    }
    return at;
}

/* Each of these returns `at` if what it skips is not there. */

static uint32_t skip_name(struct bytes text, uint32_t at)
{
    return at < text.size && !is_digit(text.data[at]) ? skip_name_parts(text, at) : at;
}

static uint32_t skip_subscript(struct bytes text, uint32_t at)
{
    uint32_t close = skip_digits(text, at + 1);
    bool is_sound = close > at + 1 && close < text.size && text.data[at] == '[' &&
                    text.data[close] == ']' && (close == at + 2 || text.data[at + 1] != '0');
    return is_sound ? close + 1 : at;
}

static uint32_t skip_quoted(struct bytes text, uint32_t at)
{
    for (uint32_t i = at + 1; i < text.size; i++) {
        if (text.data[i] == text.data[at] && text.data[++i] != text.data[at]) {
            return i;
        }
    }
    return at;
}

static uint32_t skip_key(struct bytes text, uint32_t at, bool *is_quoted)
{
    if (at < text.size && text.data[at] == '"' && is_quoted != NULL) {
        *is_quoted = true;
        return skip_quoted(text, at);
    }
    return skip_name(text, at);
}

/* Takes no quoted keys if `is_quoted` is NULL. */
static uint32_t skip_path(struct bytes text, uint32_t at, bool *is_quoted)
{
    uint32_t end = skip_key(text, at, is_quoted);
    while (end > at && end < text.size && (text.data[end] == '.' || text.data[end] == '[')) {
        at = end;
        end = text.data[at] == '.' ? skip_key(text, at + 1, is_quoted) : skip_subscript(text, at);
        if (end == at + 1) {
            return at;
        }
    }
    return end;
}

static enum token_kind keyword_or_path(struct bytes word)
{
    static const struct {
        char word[sizeof "BETWEEN"];
        uint8_t size;
        uint8_t kind;
    } keywords[] = {
        {"AND", 3, TOKEN_AND},     {"BETWEEN", 7, TOKEN_BETWEEN}, {"OR", 2, TOKEN_OR},
        {"IN", 2, TOKEN_IN},       {"NOT", 3, TOKEN_NOT},         {"LIKE", 4, TOKEN_LIKE},
        {"IS", 2, TOKEN_IS},       {"NULL", 4, TOKEN_NULL},       {"TRUE", 4, TOKEN_TRUE},
        {"FALSE", 5, TOKEN_FALSE}, {"ESCAPE", 6, TOKEN_ESCAPE}};
    int initial = word.data[0] & ~0x20;
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (keywords[i].word[0] == initial && keywords[i].size == word.size &&
            text_is_word(word, keywords[i].word)) {
            return keywords[i].kind;
        }
    }
    return TOKEN_PATH;
}

bool path_is_plain(struct bytes path)
{
    return path.size > 0 && skip_path(path, 0, NULL) == path.size &&
           keyword_or_path(path) == TOKEN_PATH;
}

/* Field by field: a struct that is built and then copied stalls the processor, for half of the time
 * that a token takes. */
static void set_value(struct token *token, enum value_type type, struct bytes bytes)
{
    token->value.type = type;
    token->value.integer = 0;
    token->value.bytes = bytes;
}

/* Makes the token's value its text, less the quotes, and with doubled ones made single. */
static bool unquote(struct lexer *lexer, uint8_t quote)
{
    struct span span = lexer->token.span;
    struct bytes written = source_slice(&lexer->source, span.start, span.end);
    struct bytes inside = bytes_of(written.data + 1, written.size - 2);
    if (written.data[0] == quote && memchr(inside.data, quote, inside.size) == NULL) {
        set_value(&lexer->token, VALUE_STRING, inside);
        return true;
    }
    uint8_t *text = source_require(&lexer->source, arena_allocate(lexer->arena, written.size));
    size_t size = 0;
    bool is_inside = false;
    for (size_t i = 0; text != NULL && i < written.size; i++) {
        if (written.data[i] != quote) {
            text[size++] = written.data[i];
        } else if (is_inside && written.data[i + 1] == quote) {
            text[size++] = written.data[i++];
        } else {
            is_inside = !is_inside;
        }
    }
    set_value(&lexer->token, VALUE_STRING, bytes_of(text, size));
    return text != NULL;
}

static enum token_kind scan_string(struct lexer *lexer, struct span *span)
{
    span->end = skip_quoted(lexer->source.text, span->start);
    if (span->end == span->start) {
        hints_refuse_character(lexer, span->start);
        return TOKEN_FAILED;
    }
    return unquote(lexer, '\'') ? TOKEN_STRING : TOKEN_FAILED;
}

static enum token_kind scan_path(struct lexer *lexer, struct span *span)
{
    bool is_quoted = false;
    span->end = skip_path(lexer->source.text, span->start, &is_quoted);
    if (span->end == span->start) {
        hints_refuse_character(lexer, span->start);
        return TOKEN_FAILED;
    }
    struct bytes written = source_slice(&lexer->source, span->start, span->end);
    enum token_kind kind = keyword_or_path(written);
    uint8_t next = lexer->source.text.data[span->end];
    if (kind == TOKEN_PATH && (next == '.' || next == '[')) {
        hints_refuse_path_step(lexer, span->end);
        return TOKEN_FAILED;
    }
    set_value(&lexer->token, VALUE_STRING, written);
    return !is_quoted || unquote(lexer, '"') ? kind : TOKEN_FAILED;
}

static uint32_t skip_fraction_and_exponent(struct bytes text, uint32_t at)
{
    if (text.data[at] == '.') {
        at = skip_digits(text, at + 1);
    }
    if ((text.data[at] | 0x20) != 'e') {
        return at;
    }
    uint32_t digits = at + 1 + (text.data[at + 1] == '+' || text.data[at + 1] == '-');
    return is_digit(text.data[digits]) ? skip_digits(text, digits) : at;
}

/* 10km does, but the 1 of x=1AND y=2 does not. */
static bool runs_into_name(const struct lexer *lexer, uint32_t at)
{
    struct bytes word = source_slice(&lexer->source, at, skip_name_parts(lexer->source.text, at));
    return word.size > 0 && !text_is_word(word, "AND") && !text_is_word(word, "OR");
}

static enum token_kind scan_number(struct lexer *lexer, struct span *span)
{
    struct bytes text = lexer->source.text;
    uint32_t whole_end = skip_digits(text, span->start);
    span->end = skip_fraction_and_exponent(text, whole_end);
    struct bytes written = source_slice(&lexer->source, span->start, span->end);
    struct value *value = &lexer->token.value;
    if ((written.data[0] == '0' && whole_end > span->start + 1) || text.data[span->end] == '.' ||
        runs_into_name(lexer, span->end)) {
        hints_refuse_number(lexer, *span);
        return TOKEN_FAILED;
    }
    set_value(&lexer->token, span->end > whole_end ? VALUE_DOUBLE : VALUE_INTEGER,
              bytes_of(NULL, 0));
    if (span->end > whole_end) {
        /* The spelling is sound, so only memory can fail. */
        bool is_read = number_parse_double(written, &value->real);
        return source_require(&lexer->source, is_read ? value : NULL) ? TOKEN_NUMBER : TOKEN_FAILED;
    }
    if (number_parse_integer(written, &value->integer)) {
        return TOKEN_NUMBER;
    }
    if (bytes_equal(written, bytes_from_text("9223372036854775808"))) {
        return TOKEN_LOWEST_MAGNITUDE;
    }
    hints_refuse_wide_integer(lexer, *span);
    return TOKEN_FAILED;
}

static enum token_kind scan_comparison(struct lexer *lexer, struct span *span)
{
    static const struct {
        uint8_t symbol[sizeof "<="];
        uint8_t orders;
    } comparisons[] = {{"=", ORDER_EQUAL},
                       {">=", ORDER_GREATER | ORDER_EQUAL},
                       {"<=", ORDER_LESS | ORDER_EQUAL},
                       {">", ORDER_GREATER},
                       {"<", ORDER_LESS},
                       {"<>", ORDER_LESS | ORDER_GREATER},
                       {"!=", ORDER_LESS | ORDER_GREATER}};
    const uint8_t *text = lexer->source.text.data;
    while (text[span->end] >= '<' && text[span->end] <= '>') {
        span->end++;
    }
    uint32_t size = span->end - span->start;
    uint8_t second = size == 2 ? text[span->start + 1] : 0;
    for (size_t i = 0; size <= 2 && i < COUNT_OF(comparisons); i++) {
        if (comparisons[i].symbol[0] == text[span->start] && comparisons[i].symbol[1] == second) {
            lexer->token.orders = comparisons[i].orders;
            return TOKEN_COMPARE;
        }
    }
    hints_refuse_character(lexer, span->start);
    return TOKEN_FAILED;
}

static enum token_kind scan(struct lexer *lexer, struct span *span)
{
    const uint8_t *at = lexer->source.text.data + span->start;
    span->end = span->start + 1;
    switch (at[0]) {
    case '(':
        return TOKEN_OPEN;
    case ')':
        return TOKEN_CLOSE;
    case ',':
        return TOKEN_COMMA;
    case '+':
    case '-':
        return TOKEN_SUM;
    case '*':
    case '/':
    case '%':
        return TOKEN_PRODUCT;
    case '<':
    case '=':
    case '>':
    case '!':
        return scan_comparison(lexer, span);
    case '\'':
        return scan_string(lexer, span);
    default:
        return is_digit(at[at[0] == '.']) ? scan_number(lexer, span) : scan_path(lexer, span);
    }
}

void lexer_advance(struct lexer *lexer)
{
    struct token *token = &lexer->token;
    lexer->previous_kind = token->kind;
    lexer->previous = token->span;
    token->span.start = skip_spaces(lexer->source.text, token->span.end);
    if (token->span.start < lexer->source.text.size) {
        token->kind = scan(lexer, &token->span);
    } else {
        /* The end is placed at the last token, so that a caret does not land on a blank line. */
        token->kind = TOKEN_END;
        token->span.start = token->span.end;
    }
}
