/* Words the refusals that depend on a guess at what the writer meant. Each fails the source. */
#pragma once

#include "proto/filter/lexer.h"

/* No token starts at `place`. */
void hints_refuse_character(struct lexer *lexer, uint32_t place);

/* The . or [ at `place` does not continue a path. */
void hints_refuse_path_step(struct lexer *lexer, uint32_t place);

/* The number has a leading zero, or runs into a letter or a second point. */
void hints_refuse_number(struct lexer *lexer, struct span number);

void hints_refuse_wide_integer(struct lexer *lexer, struct span number);

/* The token is not the start of a value. */
void hints_refuse_as_value(struct lexer *lexer);

/* The token follows a whole expression, where `expected` should. */
void hints_refuse_after_expression(struct lexer *lexer, const char *expected);

/* The token is not `expected`. */
void hints_refuse_token(struct lexer *lexer, const char *expected, const char *hint);
