#include "proto/formats/cell_number.h"

#include "proto/base/status.h"
#include "proto/formats/text.h"

enum {
    GROUP_DIGITS = 3,
    ADDRESS_GROUPS = 4,
    PHONE_DIGITS_MIN = 8
};

static void put(struct spelling *spelling, char byte)
{
    spelling->text[spelling->size++] = (uint8_t)byte;
}

static size_t copy_digits(struct bytes *cell, struct spelling *spelling)
{
    size_t count = 0;
    uint8_t *to = spelling->text + spelling->size;
    for (struct bytes from = *cell; count < from.size && text_is_digit(from.data[count]); count++) {
        to[count] = from.data[count];
    }
    spelling->size += count;
    *cell = bytes_after(*cell, count);
    return count;
}

static const char *group_separator_at(struct bytes rest, char mark)
{
    static const char *const separators[] = {",",      ".",      " ",     "'", TEXT_NO_BREAK_SPACE,
                                             "\u202f", "\u2009", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        if (rest.data[0] == (uint8_t)separators[i][0] && separators[i][0] != mark &&
            text_starts_with(rest, separators[i])) {
            return separators[i];
        }
    }
    return NULL;
}

static bool last_group_fits_byte(const struct spelling *spelling, size_t digits)
{
    return digits < GROUP_DIGITS ||
           memcmp(spelling->text + spelling->size - digits, "255", digits) <= 0;
}

/* The groups of three that follow the first digits, if there are any. */
static bool copy_groups(struct bytes *cell, char mark, size_t first_digits,
                        struct spelling *spelling)
{
    const char *separator = group_separator_at(*cell, mark);
    if (separator == NULL) {
        return true;
    }
    bool may_be_address = separator[0] == '.' && last_group_fits_byte(spelling, first_digits);
    size_t groups = 1;
    for (; text_take(cell, separator); groups++) {
        if (copy_digits(cell, spelling) != GROUP_DIGITS) {
            return false;
        }
        may_be_address &= last_group_fits_byte(spelling, GROUP_DIGITS);
    }
    spelling->depends_on_mark = separator[0] == '.' || separator[0] == ',';
    return !may_be_address || groups != ADDRESS_GROUPS || cell->size > 0;
}

static bool copy_fraction(struct bytes *cell, char mark, size_t whole_digits,
                          struct spelling *spelling)
{
    *cell = bytes_after(*cell, 1);
    spelling->has_mark = spelling->depends_on_mark = true;
    if (whole_digits == 0) {
        put(spelling, '0');
    }
    put(spelling, '.');
    size_t digits = copy_digits(cell, spelling);
    if (digits == 0) {
        put(spelling, '0');
    }
    return mark == '.' ? whole_digits + digits > 0 : whole_digits > 0 && digits > 0;
}

static bool copy_exponent(struct bytes *cell, struct spelling *spelling)
{
    if (!text_take(cell, "e") && !text_take(cell, "E")) {
        return false;
    }
    put(spelling, 'e');
    if (!text_take(cell, "+") && text_take(cell, "-")) {
        put(spelling, '-');
    }
    return copy_digits(cell, spelling) > 0 && cell->size == 0;
}

bool cell_number_spell(struct bytes cell, char mark, struct spelling *spelling)
{
    spelling->size = 0;
    spelling->has_mark = spelling->depends_on_mark = false;
    if (cell.size > CELL_NUMBER_BYTES_MAX) {
        return false;
    }
    bool has_plus = text_take(&cell, "+");
    if (!has_plus && (text_take(&cell, "-") || text_take(&cell, "\u2212"))) {
        put(spelling, '-');
    }
    bool starts_with_zero = text_starts_with(cell, "0");
    size_t digits = copy_digits(&cell, spelling);
    if (starts_with_zero && digits > 1) {
        return false;
    }
    bool may_have_groups = digits > 0 && digits <= GROUP_DIGITS && !starts_with_zero &&
                           cell.size > GROUP_DIGITS && cell.data[0] != (uint8_t)mark;
    if (may_have_groups && !copy_groups(&cell, mark, digits, spelling)) {
        return false;
    }
    if (cell.size == 0) {
        return digits > 0 && (!has_plus || spelling->size < PHONE_DIGITS_MIN);
    }
    if (cell.data[0] == (uint8_t)mark ? !copy_fraction(&cell, mark, digits, spelling)
                                      : digits == 0) {
        return false;
    }
    return cell.size == 0 || copy_exponent(&cell, spelling);
}

bool cell_is_number(struct bytes cell)
{
    struct spelling spelling;
    return cell_number_spell(cell, '.', &spelling) || cell_number_spell(cell, ',', &spelling);
}

/* As in 12,34,567.5, which spreadsheets in India write. */
static bool has_lakh_groups(struct bytes cell)
{
    size_t digits = text_take_digits(&cell).size;
    size_t groups = 1;
    for (; (digits == 2 || (digits == 1 && groups == 1)) && text_take(&cell, ","); groups++) {
        digits = text_take_digits(&cell).size;
    }
    if (text_take(&cell, ".")) {
        text_take_digits(&cell);
    }
    return groups > 2 && digits == GROUP_DIGITS && cell.size == 0;
}

bool cell_is_dressed_number(struct bytes cell)
{
    static const char *const dress[] = {"$", "\u20ac", "\u00a3", "\u00a5", "\u20b9",           "%",
                                        "(", ")",      "-",      " ",      TEXT_NO_BREAK_SPACE};
    size_t size = cell.size;
    for (size_t before = 0; before != cell.size && size <= CELL_NUMBER_BYTES_MAX;) {
        before = cell.size;
        for (size_t i = 0; i < COUNT_OF(dress); i++) {
            text_take(&cell, dress[i]);
            text_take_last(&cell, dress[i]);
        }
    }
    return (cell.size < size && cell_is_number(cell)) || has_lakh_groups(cell);
}
