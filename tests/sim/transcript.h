/* Frames in words, for somebody who is following a replay. */
#pragma once

#include "proto/base/buffer.h"

/* Appends one line, with no line end. */
void transcribe_frame(struct buffer *text, struct bytes encoded);
