/* The phrases that explanations and warnings are made of. Users' text in them is a snippet. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/filter/filter.h"

static inline struct bytes expression_text(const struct filter *filter,
                                           const struct expression *expression)
{
    return bytes_of(filter->text.data + expression->start, expression->end - expression->start);
}

/* As it was written. */
void wording_expression(struct buffer *out, const struct filter *filter,
                        const struct expression *expression);

/* As a filter would have to write it: mag, or "Wind speed (kt)". */
void wording_path(struct buffer *out, struct bytes path);

/* As a filter would have to write it: 'it''s'. */
void wording_text(struct buffer *out, struct bytes text);

/* 4.5, 'us', TRUE, or the start of a list. */
void wording_value(struct buffer *out, const struct value *value);

/* A set of enum value_kind: "a number or text". */
void wording_kinds(struct buffer *out, unsigned kinds);
