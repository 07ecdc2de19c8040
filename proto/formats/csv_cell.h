/* Text as one cell of CSV, which a spreadsheet will not run as a formula. */
#pragma once

#include "proto/base/buffer.h"

void csv_cell_write(struct buffer *out, struct bytes text);
