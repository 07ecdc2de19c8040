/* Turns the body of a call into events, as its headers and its query say. */
#pragma once

#include "node/http/call.h"
#include "node/http/media.h"
#include "proto/formats/reader.h"

#define BODY_PARAMETERS "format encoding skip-bad null text delimiter decimal header-row"

enum body_mode {
    BODY_PLAIN,
    BODY_STRUCTURED, /* These three are the modes of CloudEvents. */
    BODY_BATCHED,
    BODY_BINARY,
};

struct body {
    /* The owner sets these, and zeroes the rest. */
    struct call *call;
    /* STATUS_INVALID is a fault of that one event. */
    enum status (*take_event)(void *owner, const struct event *event, struct error *error);
    void *owner;

    struct media media;
    enum body_mode mode;
    struct reader_options options;
    struct reader *reader;
    uint8_t opening; /* The first printable ASCII character, or 0. */
    bool has_line_end;
    uint64_t skipped_count;
    json_t *warnings; /* Lists of the first few messages. */
    json_t *bad_rows;
};

/* If false, the call has been answered. */
bool body_open(struct body *body);
void body_release(struct body *body);

/* A failure's message names the line, and the query's parameters rather than flags. Nothing more
 * may be pushed after one. */
MUST_USE enum status body_push(struct body *body, struct bytes piece, struct error *error);
MUST_USE enum status body_finish(struct body *body, struct error *error);
