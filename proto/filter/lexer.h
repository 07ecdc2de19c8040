/* Cuts a filter's text, which is valid UTF-8, into tokens. */
#pragma once

#include "proto/base/arena.h"
#include "proto/event/value.h"
#include "proto/filter/source.h"

enum token_kind {
    TOKEN_END,
    TOKEN_FAILED, /* The source has the fault. No rule of the grammar takes this token. */
    TOKEN_NUMBER,
    TOKEN_LOWEST_MAGNITUDE, /* 2^63, which is an integer only after a minus sign. */
    TOKEN_STRING,
    TOKEN_PATH,
    TOKEN_COMPARE,
    TOKEN_SUM,     /* + or - */
    TOKEN_PRODUCT, /* *, / or % */
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_COMMA,
    TOKEN_AND, /* This and the rest are keywords. */
    TOKEN_OR,
    TOKEN_NOT,
    TOKEN_BETWEEN,
    TOKEN_IN,
    TOKEN_IS,
    TOKEN_LIKE,
    TOKEN_ESCAPE,
    TOKEN_NULL,
    TOKEN_TRUE,
    TOKEN_FALSE,
};

struct span {
    uint32_t start;
    uint32_t end;
};

struct token {
    enum token_kind kind;
    struct span span;
    unsigned orders;    /* Of a comparison. */
    struct value value; /* A number; or a string or a path as text, without its quotes. */
};

struct lexer {
    struct source source;
    struct arena *arena; /* For text that differs from how it is written. */
    struct token token;
    enum token_kind previous_kind;
    struct span previous;
};

/* Moves to the next token. A zeroed `token` comes before the first. */
void lexer_advance(struct lexer *lexer);

/* Whether `path` can be written with no quotes. */
bool path_is_plain(struct bytes path);

static inline struct snippet lexer_snippet(const struct lexer *lexer, struct span span)
{
    return snippet_of(source_slice(&lexer->source, span.start, span.end));
}
