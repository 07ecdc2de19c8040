/* LIKE patterns, in the form that filter.h describes. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/base/status.h"

/* Resolves the wildcards and escapes of `written` into `pattern`, which has room for as many bytes.
 * `escape` is one character or empty. False if `written` ends in the middle of an escape. */
MUST_USE bool like_compile(struct bytes written, struct bytes escape, uint8_t *pattern,
                           size_t *size);

/* The time is linear in the text, except where a stretch between two % has a _ in it. That costs
 * one more pass over the text for every 64 bytes of the stretch. */
bool like_matches(struct bytes pattern, struct bytes text);
