#include "proto/filter/arithmetic.h"

#include <math.h>

static struct value real_or_null(double real)
{
    return isnan(real) ? value_null() : value_double(real);
}

static double as_double(const struct value *number)
{
    return number->type == VALUE_INTEGER ? (double)number->integer : number->real;
}

struct value arithmetic_sign(bool minus, const struct value *operand)
{
    if (!value_is_number(operand)) {
        return value_null();
    }
    if (operand->type == VALUE_INTEGER && !(minus && operand->integer == INT64_MIN)) {
        return value_integer(minus ? -operand->integer : operand->integer);
    }
    return real_or_null(minus ? -as_double(operand) : as_double(operand));
}

/* False if the result is not an int64. */
static bool apply_to_integers(char symbol, int64_t left, int64_t right, int64_t *result)
{
    switch (symbol) {
    case '+':
        return !__builtin_add_overflow(left, right, result);
    case '-':
        return !__builtin_sub_overflow(left, right, result);
    case '*':
        return !__builtin_mul_overflow(left, right, result);
    default:
        break;
    }
    if (right == 0) {
        return false;
    }
    if (right == -1) { /* The processor traps on the lowest int64 over -1. */
        return !__builtin_mul_overflow(left, symbol == '/' ? -1 : 0, result);
    }
    *result = symbol == '/' ? left / right : left % right;
    return symbol == '%' || left % right == 0;
}

static double apply_to_doubles(char symbol, double left, double right)
{
    switch (symbol) {
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    case '/':
        return right == 0 ? NAN : left / right;
    default:
        return fmod(left, right);
    }
}

struct value arithmetic_apply(char symbol, const struct value *left, const struct value *right)
{
    if (!value_is_number(left) || !value_is_number(right)) {
        return value_null();
    }
    int64_t exact;
    if (left->type == VALUE_INTEGER && right->type == VALUE_INTEGER &&
        apply_to_integers(symbol, left->integer, right->integer, &exact)) {
        return value_integer(exact);
    }
    return real_or_null(apply_to_doubles(symbol, as_double(left), as_double(right)));
}

bool is_division_by_zero(char symbol, const struct value *right)
{
    return (symbol == '/' || symbol == '%') && value_is_number(right) && as_double(right) == 0;
}
