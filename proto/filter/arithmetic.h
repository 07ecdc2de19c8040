/* The arithmetic of filters. Integers stay exact for as long as the result is an int64, and then go
 * on as doubles. The result is null if an operand is not a number, for NaN, and for division by
 * zero. */
#pragma once

#include "proto/event/value.h"

struct value arithmetic_sign(bool minus, const struct value *operand);

/* `symbol` is one of + - * / %. A remainder has the sign of `left`. */
struct value arithmetic_apply(char symbol, const struct value *left, const struct value *right);

bool is_division_by_zero(char symbol, const struct value *right);
