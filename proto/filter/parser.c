/* Recursive descent over this grammar. Each rule leaves one expression on the tree's stack, or
 * fails the source and returns false.
 *
 *     any      = all {OR all}
 *     all      = negation {AND negation}
 *     negation = NOT negation | test
 *     test     = sum [comparison sum | IS [NOT] NULL | [NOT] BETWEEN sum AND sum
 *                     | [NOT] IN ("(" any {"," any} ")" | path) | [NOT] LIKE text [ESCAPE text]]
 *     sum      = product {("+" | "-") product}
 *     product  = signed {("*" | "/" | "%") signed}
 *     signed   = {"+" | "-"} (number | text | TRUE | FALSE | path | "(" any ")")
 */
#include <inttypes.h>

#include "proto/base/utf8.h"
#include "proto/filter/arithmetic.h"
#include "proto/filter/hints.h"
#include "proto/filter/like.h"
#include "proto/filter/syntax.h"

struct parser {
    struct lexer lexer;
    uint64_t depth;
    uint64_t depth_max;
    struct syntax syntax;
};

static bool parse_any(struct parser *parser);

static bool is_at(const struct parser *parser, enum token_kind kind)
{
    return parser->lexer.token.kind == kind;
}

static uint32_t here(const struct parser *parser)
{
    return parser->lexer.token.span.start;
}

static char symbol_here(const struct parser *parser)
{
    return (char)parser->lexer.source.text.data[here(parser)];
}

static bool take(struct parser *parser, enum token_kind kind)
{
    if (!is_at(parser, kind)) {
        return false;
    }
    lexer_advance(&parser->lexer);
    return true;
}

static bool require(struct parser *parser, enum token_kind kind, const char *expected,
                    const char *hint)
{
    if (!is_at(parser, kind)) {
        hints_refuse_token(&parser->lexer, expected, hint);
    }
    return is_at(parser, kind);
}

static bool reduce(struct parser *parser, enum expression_kind kind, uint32_t count, uint32_t start)
{
    return syntax_reduce(&parser->syntax, kind, count,
                         (struct span){start, parser->lexer.previous.end});
}

static bool descend(struct parser *parser)
{
    struct source *source = &parser->lexer.source;
    if (++parser->depth > parser->depth_max && source->status == STATUS_OK) {
        source->status = FAIL(source->error, STATUS_LIMIT,
                              "the filter is nested more than %" PRIu64
                              " deep, which is the limit max-filter-depth",
                              parser->depth_max);
    }
    return source->status == STATUS_OK;
}

static bool close_parenthesis(struct parser *parser, const char *expected)
{
    parser->depth--;
    if (take(parser, TOKEN_CLOSE)) {
        return true;
    }
    hints_refuse_after_expression(&parser->lexer, expected);
    return false;
}

/* Refuses the top expression if no event could make it a boolean. */
static bool check_condition(struct parser *parser)
{
    const struct expression *top = syntax_top(&parser->syntax);
    bool is_literal = top->kind == EXPRESSION_LITERAL;
    if (is_literal ? top->literal.type == VALUE_BOOLEAN
                   : top->kind != EXPRESSION_SIGN && top->kind != EXPRESSION_ARITHMETIC) {
        return true;
    }
    bool is_text = is_literal && top->literal.type == VALUE_STRING;
    const char *hint = "compare it with something, as in mag + 1 > 5; a name with - in it goes in "
                       "\"double quotes\"";
    if (is_literal && parser->syntax.height > 1) {
        hint = "each condition names its attribute, as in x = 1 OR x = 2, or x IN (1, 2)";
    } else if (is_literal) {
        hint = is_text ? "compare it, as in net = 'us', and put no quotes around the whole filter"
                       : "compare it, as in mag > 4; TRUE or an empty filter matches everything";
    }
    source_refuse(&parser->lexer.source, top->start, "%s is %s, not a condition\n%s",
                  lexer_snippet(&parser->lexer, (struct span){top->start, top->end}).text,
                  is_text ? "text" : "a number", hint);
    return false;
}

static bool parse_primary(struct parser *parser, bool follows_minus)
{
    struct token *token = &parser->lexer.token;
    if (take(parser, TOKEN_OPEN)) {
        return descend(parser) && parse_any(parser) && close_parenthesis(parser, ")");
    }
    if (token->kind == TOKEN_TRUE || token->kind == TOKEN_FALSE) {
        token->value = value_boolean(token->kind == TOKEN_TRUE);
    } else if (token->kind == TOKEN_LOWEST_MAGNITUDE && follows_minus) {
        token->value = value_integer(INT64_MIN);
    } else if (token->kind != TOKEN_NUMBER && token->kind != TOKEN_STRING &&
               token->kind != TOKEN_PATH) {
        hints_refuse_as_value(&parser->lexer);
        return false;
    }
    bool is_pushed = token->kind == TOKEN_PATH
                         ? syntax_push_attribute(&parser->syntax, token->value.bytes, token->span)
                         : syntax_push_literal(&parser->syntax, &token->value, token->span);
    lexer_advance(&parser->lexer);
    return is_pushed;
}

static bool parse_signed(struct parser *parser)
{
    if (!is_at(parser, TOKEN_SUM)) {
        return parse_primary(parser, false);
    }
    uint32_t start = here(parser);
    bool minus = false;
    bool follows_minus = false;
    for (; is_at(parser, TOKEN_SUM); lexer_advance(&parser->lexer)) {
        follows_minus = symbol_here(parser) == '-';
        minus ^= follows_minus;
    }
    minus ^= is_at(parser, TOKEN_LOWEST_MAGNITUDE); /* That literal uses up one minus itself. */
    if (!parse_primary(parser, follows_minus)) {
        return false;
    }
    struct expression *top = syntax_top(&parser->syntax);
    if (top->kind == EXPRESSION_LITERAL && value_is_number(&top->literal)) {
        top->literal = arithmetic_sign(minus, &top->literal);
        top->start = start;
        top->end = parser->lexer.previous.end;
        return true;
    }
    if (!reduce(parser, EXPRESSION_SIGN, 1, start)) {
        return false;
    }
    syntax_top(&parser->syntax)->minus = minus;
    return true;
}

static inline bool parse_arithmetic(struct parser *parser, enum token_kind operator_kind,
                                    bool (*parse_operand)(struct parser *))
{
    uint32_t start = here(parser);
    uint32_t count = 1;
    if (!parse_operand(parser)) {
        return false;
    }
    for (; is_at(parser, operator_kind); count++) {
        char symbol = symbol_here(parser);
        lexer_advance(&parser->lexer);
        if (!parse_operand(parser)) {
            return false;
        }
        parser->syntax.stack[parser->syntax.height - 1].operator_before = symbol;
    }
    return count == 1 || reduce(parser, EXPRESSION_ARITHMETIC, count, start);
}

static bool parse_product(struct parser *parser)
{
    return parse_arithmetic(parser, TOKEN_PRODUCT, parse_signed);
}

static bool parse_sum(struct parser *parser)
{
    return parse_arithmetic(parser, TOKEN_SUM, parse_product);
}

static bool parse_between(struct parser *parser, uint32_t start)
{
    return parse_sum(parser) &&
           require(parser, TOKEN_AND, "AND", "write both ends, as in mag BETWEEN 4 AND 6") &&
           take(parser, TOKEN_AND) && parse_sum(parser) &&
           reduce(parser, EXPRESSION_BETWEEN, 3, start);
}

static bool parse_in(struct parser *parser, uint32_t start)
{
    if (is_at(parser, TOKEN_PATH)) {
        return parse_primary(parser, false) && reduce(parser, EXPRESSION_IN_LIST, 2, start);
    }
    if (!require(parser, TOKEN_OPEN, "( or the name of a list",
                 "write net IN ('us', 'ak') for one of several values, or 'x' IN tags")) {
        return false;
    }
    lexer_advance(&parser->lexer);
    if (is_at(parser, TOKEN_CLOSE)) {
        source_refuse(&parser->lexer.source, here(parser),
                      "the list after IN is empty\n"
                      "give it at least one value, or write FALSE to match nothing");
    }
    if (!descend(parser)) {
        return false;
    }
    uint32_t count = 1;
    do {
        if (!parse_any(parser)) {
            return false;
        }
        count++;
    } while (take(parser, TOKEN_COMMA));
    return close_parenthesis(parser, "a comma or )") && reduce(parser, EXPRESSION_IN, count, start);
}

static bool parse_escape(struct parser *parser, struct bytes *escape)
{
    if (!require(parser, TOKEN_STRING, "a character in single quotes", "write ESCAPE '!'")) {
        return false;
    }
    *escape = parser->lexer.token.value.bytes;
    uint32_t character;
    if (escape->size == 0 || utf8_decode(*escape, &character) != escape->size) {
        source_refuse(&parser->lexer.source, here(parser),
                      "ESCAPE takes exactly one character\n"
                      "write ESCAPE '!' or ESCAPE '\\'; a backslash is not doubled");
        return false;
    }
    return take(parser, TOKEN_STRING);
}

static bool parse_like(struct parser *parser, uint32_t start)
{
    struct lexer *lexer = &parser->lexer;
    if (!require(parser, TOKEN_STRING, "a pattern",
                 "a pattern goes in single quotes, as in place LIKE '%Alaska%'")) {
        return false;
    }
    struct token written = lexer->token;
    struct bytes escape = {0};
    lexer_advance(lexer);
    if (take(parser, TOKEN_ESCAPE) && !parse_escape(parser, &escape)) {
        return false;
    }
    size_t size = 0;
    uint8_t *pattern =
        source_require(&lexer->source, arena_allocate(lexer->arena, written.value.bytes.size));
    if (pattern == NULL || !reduce(parser, EXPRESSION_LIKE, 1, start)) {
        return false;
    }
    if (!like_compile(written.value.bytes, escape, pattern, &size)) {
        source_refuse(&lexer->source, written.span.end - 1 - (uint32_t)escape.size,
                      "the pattern ends with its escape character\n"
                      "write that character twice to match it");
        return false;
    }
    syntax_top(&parser->syntax)->pattern = bytes_of(pattern, size);
    return true;
}

static bool parse_comparison(struct parser *parser, uint32_t start)
{
    unsigned orders = parser->lexer.token.orders;
    lexer_advance(&parser->lexer);
    if (!parse_sum(parser) || !reduce(parser, EXPRESSION_COMPARE, 2, start)) {
        return false;
    }
    syntax_top(&parser->syntax)->orders = orders;
    return true;
}

static bool parse_test(struct parser *parser)
{
    uint32_t start = here(parser);
    if (!parse_sum(parser)) {
        return false;
    }
    if (is_at(parser, TOKEN_COMPARE)) {
        return parse_comparison(parser, start);
    }
    bool is_null_test = take(parser, TOKEN_IS);
    bool is_negated = take(parser, TOKEN_NOT);
    bool is_parsed = true;
    if (is_null_test) {
        is_parsed = require(parser, TOKEN_NULL, "NULL",
                            "IS goes only with NULL; compare other values with = or <>") &&
                    take(parser, TOKEN_NULL) && reduce(parser, EXPRESSION_IS_NULL, 1, start);
    } else if (take(parser, TOKEN_BETWEEN)) {
        is_parsed = parse_between(parser, start);
    } else if (take(parser, TOKEN_IN)) {
        is_parsed = parse_in(parser, start);
    } else if (take(parser, TOKEN_LIKE)) {
        is_parsed = parse_like(parser, start);
    } else if (is_negated) {
        hints_refuse_token(&parser->lexer, "BETWEEN, IN or LIKE",
                           "write x <> 1, x IS NOT NULL, or a AND NOT b");
        return false;
    }
    return is_parsed && (!is_negated || reduce(parser, EXPRESSION_NOT, 1, start));
}

static bool parse_negation(struct parser *parser)
{
    uint32_t start = here(parser);
    if (!take(parser, TOKEN_NOT)) {
        return parse_test(parser);
    }
    /* NOT (...) is one level, which its parenthesis counts. */
    uint64_t depth = parser->depth;
    bool is_parsed = (is_at(parser, TOKEN_OPEN) || descend(parser)) && parse_negation(parser);
    parser->depth = depth;
    return is_parsed && check_condition(parser) && reduce(parser, EXPRESSION_NOT, 1, start);
}

static inline bool parse_logic(struct parser *parser, enum token_kind joiner,
                               enum expression_kind kind, bool (*parse_operand)(struct parser *))
{
    uint32_t start = here(parser);
    uint32_t count = 1;
    if (!parse_operand(parser)) {
        return false;
    }
    for (; is_at(parser, joiner); count++) {
        if (!check_condition(parser) || !take(parser, joiner) || !parse_operand(parser)) {
            return false;
        }
    }
    return count == 1 || (check_condition(parser) && reduce(parser, kind, count, start));
}

static bool parse_all(struct parser *parser)
{
    return parse_logic(parser, TOKEN_AND, EXPRESSION_AND, parse_negation);
}

static bool parse_any(struct parser *parser)
{
    return parse_logic(parser, TOKEN_OR, EXPRESSION_OR, parse_all);
}

static bool check_encoding(struct source *source)
{
    if (utf8_is_valid(source->text)) {
        return true;
    }
    uint32_t place = 0;
    uint32_t character;
    for (size_t size; (size = utf8_decode(bytes_after(source->text, place), &character)) > 0;) {
        place += (uint32_t)size;
    }
    source_refuse(source, place, "the byte 0x%02X is not UTF-8\nsave or send the filter as UTF-8",
                  source->text.data[place]);
    return false;
}

static bool parse_filter(struct parser *parser)
{
    lexer_advance(&parser->lexer);
    if (is_at(parser, TOKEN_END)) {
        struct value always = value_boolean(true);
        return syntax_push_literal(&parser->syntax, &always, parser->lexer.token.span);
    }
    if (!parse_any(parser)) {
        return false;
    }
    if (!is_at(parser, TOKEN_END)) {
        hints_refuse_after_expression(&parser->lexer, "AND, OR or the end");
        return false;
    }
    return check_condition(parser);
}

enum status filter_parse(struct bytes text, const struct limits *limits, struct filter **filter,
                         struct error *error)
{
    *filter = NULL;
    uint64_t size_max = MIN(limits->filter_bytes, LIMITS_CEILING.filter_bytes);
    if (text.size > size_max) {
        return FAIL(error, STATUS_LIMIT,
                    "the filter has %zu bytes, and the limit max-filter-size is %" PRIu64,
                    text.size, size_max);
    }
    struct arena arena = {0};
    uint8_t *copy = arena_allocate(&arena, text.size + 1);
    if (copy == NULL) {
        return FAIL_NO_MEMORY(error);
    }
    if (text.size > 0) {
        memcpy(copy, text.data, text.size);
    }
    copy[text.size] = '\0';

    struct parser parser;
    parser.lexer = (struct lexer){.source = {.text = bytes_of(copy, text.size), .error = error},
                                  .arena = &arena};
    parser.depth = 0;
    parser.depth_max = MIN(limits->filter_depth, FILTER_DEPTH_CEILING);
    syntax_start(&parser.syntax, &parser.lexer.source, &arena);
    if (!check_encoding(&parser.lexer.source) || !parse_filter(&parser) ||
        !syntax_finish(&parser.syntax, filter)) {
        arena_release(&arena);
    }
    syntax_release(&parser.syntax);
    return parser.lexer.source.status;
}
