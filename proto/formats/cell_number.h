/* Numbers as people and spreadsheets write them in a cell. */
#pragma once

#include "proto/base/bytes.h"

enum {
    CELL_NUMBER_BYTES_MAX = 80 /* A longer cell is text. */
};

/* A number, spelt as JSON would. */
struct spelling {
    uint8_t text[CELL_NUMBER_BYTES_MAX + 4];
    size_t size;
    bool has_mark;        /* The cell has the decimal mark. */
    bool depends_on_mark; /* It has a point or a comma, in either role. */
};

/* Reads a trimmed cell with `mark`, '.' or ',', before its decimals. The other of the two, a space
 * or an apostrophe may separate thousands. False for what is not a number, and for codes that only
 * look like one: 00123, +4930123456, 192.168.100.200. */
bool cell_number_spell(struct bytes cell, char mark, struct spelling *spelling);

/* With either mark. */
bool cell_is_number(struct bytes cell);

/* Whether it is a number but for a currency, a percent sign, an accountant's minus, or digits
 * grouped in twos. */
bool cell_is_dressed_number(struct bytes cell);
