/* What the commands of administration share: asking the server, and showing its answer. */
#pragma once

#include "client/cli/remote.h"
#include "proto/base/buffer.h"

extern const struct flag json_flags[];

struct inquiry {
    const char *request; /* About the stream that the first word names, if there is one. */
    /* Takes the place of that one request, unless it is NULL. */
    enum status (*ask)(struct remote *remote, const struct arguments *arguments, json_t **answer,
                       struct error *error);
    /* Writes the answer for a person. NULL if it has nothing to say to one. */
    void (*show)(struct buffer *out, json_t *answer);
};

/* Connects, asks, and writes the answer as text or, with --json, as JSON. Returns the exit code. */
int answer_inquiry(const struct arguments *arguments, struct inquiry inquiry);
