/* Answers that may need the disk, and so take a while: where a stream was at a time, and how far
 * its named subscribers lag. */
#pragma once

#include "broker/subscriber.h"

MUST_USE enum status survey_seek(struct broker *broker, struct link *link, const Wire__Seek *seek,
                                 struct error *error);

/* Answers with one subscriber in full, or with all the named ones if `only` is NULL. */
void survey_subscribers(struct stream *stream, struct link *link, const struct subscriber *only);

/* Answers with the named subscribers that lag most, among those whose names contain `part`. The
 * answer is bounded, however many there are. */
void survey_laggards(struct stream *stream, struct link *link, struct bytes part);

/* Does a short piece of each. */
void surveys_advance(struct stream *stream);

void surveys_fail(struct stream *stream, const struct error *reason);
