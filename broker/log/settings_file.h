/* The file that keeps the settings of a stream that was made on purpose, not by first use.
 *
 *     "SEULASET"  u32 version  a wire.Settings  u64 XXH3 of the bytes before it */
#pragma once

#include "proto/wire/wire.h"

#define SETTINGS_FILE_NAME "settings"

void settings_file_encode(const Wire__Settings *settings, struct buffer *out);

/* STATUS_DAMAGED unless it is whole and of this version. */
MUST_USE enum status settings_file_decode(struct bytes file, Wire__Settings *settings,
                                          struct error *error);
